import { LRUCache } from 'lru-cache'
import type { Database } from '../platform/database.ts'
import { type Account, findAccount } from '../records/accounts.ts'
import type { Actor } from '../records/audit.ts'
import { type ApiKey, findLiveKey, markUsed } from '../records/keys.ts'
import type { Role } from '../records/roles.ts'

export interface Caller extends Actor {
  keyId: string
  roles: Role[]
  requestsPerSecond: number
  /** Set for a client key that can act for one account only. */
  boundTo: Pick<Account, 'id' | 'number'> | null
}

export interface Callers {
  /** Undefined for a key that is unknown, expired or revoked. */
  identify(secret: string): Promise<Caller | undefined>
  /** Makes this process look every key up again. */
  forget(): void
}

/** Keys are cached this long, so a revoked key stops working in other processes within this time. */
const keysRememberedMs = 1_000

/** A key's last use is stored only to the minute, so that a busy key costs one write a minute. */
const lastUsePrecisionMs = 60_000

/** The caller who has just presented this live key. It also records that the key was used. */
export async function callerOf(db: Database, key: ApiKey, now: Date): Promise<Caller | undefined> {
  const boundTo = key.accountId ? await findAccount(db, key.accountId) : null
  if (boundTo === undefined) return undefined
  if (now.getTime() - (key.lastUsedAt?.getTime() ?? 0) >= lastUsePrecisionMs) await markUsed(db, key.id, now)
  const { id, name, roles, requestsPerSecond } = key
  return { keyId: id, name, roles, requestsPerSecond, boundTo }
}

export function createCallers(db: Database, now: () => Date): Callers {
  const known = new LRUCache<string, Caller>({
    max: 10_000,
    ttl: keysRememberedMs,
    ignoreFetchAbort: true,
    async fetchMethod(secret): Promise<Caller | undefined> {
      const key = await findLiveKey(db, secret, now())
      return key && callerOf(db, key, now())
    },
  })

  return {
    identify: (secret) => known.fetch(secret),
    forget: () => known.clear(),
  }
}
