import type { z } from 'zod'
import { issueKey, keyJson, type keySchema, type newKeyBody } from '../../../http/api/keys.ts'
import { type ImportJson, importJson } from '../../../http/schemas/bank.ts'
import { type ImportedListJson, importedListJson } from '../../../http/schemas/screenings.ts'
import { importStatements } from '../../../operations/bank/import.ts'
import { revokeKey } from '../../../operations/keys.ts'
import { importList } from '../../../operations/sanctions-lists.ts'
import type { Database } from '../../../platform/database.ts'
import type { Actor } from '../../../records/audit.ts'
import { readSandboxState } from '../../../records/deployment.ts'
import { listKeys } from '../../../records/keys.ts'
import { createLists } from '../../../saga/lists.ts'
import { checkList } from '../../../screening/lists/check-list.ts'
import type { ListEntry } from '../../../screening/matching/entry.ts'
import { openRealDatabase } from '../../database.ts'
import { openPool } from '../../pool/open-pool.ts'
import { type TargetOptions, userName } from '../options.ts'
import { chooseTarget } from './choose.ts'
import { askSandbox, using, withSandboxDatabase } from './sandbox.ts'

type KeyJson = z.output<typeof keySchema>

/**
 * What an operator can do from the command line. It takes and gives the API's JSON, whichever way the gateway is
 * reached.
 */
interface Admin {
  createKey(key: z.output<typeof newKeyBody>): Promise<KeyJson & { secret: string }>
  listKeys(): Promise<KeyJson[]>
  revokeKey(id: string, reason?: string): Promise<KeyJson>
  importStatements(file: Buffer, dryRun: boolean): Promise<ImportJson>
  importList(list: string, entries: ListEntry[], shrinkReason?: string): Promise<ImportedListJson>
}

export async function withAdmin<Result>(
  options: TargetOptions,
  act: (admin: Admin) => Promise<Result>,
): Promise<Result> {
  async function directly(db: Database): Promise<Result> {
    const clockOffsetMs = (await readSandboxState(db))?.clockOffsetMs ?? 0
    return act(adminByDatabase(db, new Date(Date.now() + clockOffsetMs)))
  }
  const target = chooseTarget(options, process.env)
  if (target.kind === 'real') return using(await openRealDatabase(target.databaseUrl), directly)
  return withSandboxDatabase(target, directly, (dataDir) => act(adminByApi(dataDir)))
}

export function adminByDatabase(db: Database, now: Date): Admin {
  const actor: Actor = { keyId: null, name: userName() }
  const pool = openPool()
  return {
    createKey: (key) => issueKey({ db, now: () => now }, key, actor),
    listKeys: async () => (await listKeys(db)).map(keyJson),
    revokeKey: async (id, reason) => keyJson(await revokeKey(db, id, actor, now, reason)),
    importStatements: async (file, dryRun) =>
      importJson(await importStatements({ db, now: () => now, pool }, file, { actor, dryRun })),
    importList: async (list, entries, shrinkReason) =>
      importedListJson(
        await importList(db, { list, contents: checkList(entries), actor, shrinkReason }, now, createLists(pool)),
      ),
  }
}

const adminByApi = (dataDir: string): Admin => ({
  createKey: (key) => askSandbox(dataDir, 'POST', '/sandbox/keys', key),
  listKeys: async () => (await askSandbox<{ data: KeyJson[] }>(dataDir, 'GET', '/v1/keys')).data,
  revokeKey: (id, reason) => askSandbox(dataDir, 'POST', `/v1/keys/${encodeURIComponent(id)}/revoke`, { reason }),
  importStatements: (file, dryRun) => askSandbox(dataDir, 'POST', `/v1/bank-statements?dry_run=${dryRun}`, file),
  importList: (list, entries, reason) =>
    askSandbox(dataDir, 'PUT', '/v1/sanctions-list', { list, entries, allow_smaller: reason }),
})
