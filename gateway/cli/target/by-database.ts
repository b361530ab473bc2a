import type { Actor } from '../../access/audit.ts'
import { createKey, listKeys, revokeKey } from '../../access/keys.ts'
import { keyJson } from '../../api/routes/keys.ts'
import { listJson } from '../../api/routes/screenings.ts'
import { importList } from '../../compliance/lists.ts'
import type { Database } from '../../database/connect.ts'
import { userName } from '../user-name.ts'
import type { Admin } from './admin.ts'

export function adminByDatabase(db: Database, now: Date): Admin {
  const actor: Actor = { keyId: null, name: userName(), role: 'operator' }
  return {
    async createKey({ name, role, account_id: accountId, requests_per_second: requestsPerSecond }) {
      const { secret, ...key } = await createKey(db, { name, role, accountId, requestsPerSecond }, actor, now)
      return { ...keyJson(key), secret }
    },
    listKeys: async () => (await listKeys(db)).map(keyJson),
    revokeKey: async (id, reason) => keyJson(await revokeKey(db, id, actor, now, reason)),
    async importList(entries, shrinkReason) {
      const { unchanged, ...list } = await importList(db, { entries, source: 'ofac', actor, shrinkReason }, now)
      return { ...listJson(list), unchanged }
    },
  }
}
