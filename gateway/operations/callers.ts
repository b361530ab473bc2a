import { LRUCache } from 'lru-cache'
import type { Database } from '../platform/database.ts'
import { Problem } from '../platform/problem.ts'
import { type Account, findAccount } from '../records/accounts.ts'
import type { Actor } from '../records/audit.ts'
import { findLiveKey } from '../records/keys.ts'

export interface Caller extends Actor {
  keyId: string
  requestsPerSecond: number
  /** Set for a client key that can act for one account only. */
  boundTo: Pick<Account, 'id' | 'number'> | null
}

export interface Callers {
  /** Undefined for a key that is unknown or revoked. */
  identify(secret: string): Promise<Caller | undefined>
  /** Counts one request against the key's rate, in this process, and throws once it is past that. */
  spend(caller: Caller): void
  /** Makes this process look every key up again. */
  forget(): void
}

/** So a revoked key stops working in other processes within this time. */
const keysRememberedMs = 1_000

export function createCallers(db: Database): Callers {
  const known = new LRUCache<string, Caller>({
    max: 10_000,
    ttl: keysRememberedMs,
    ignoreFetchAbort: true,
    async fetchMethod(secret): Promise<Caller | undefined> {
      const key = await findLiveKey(db, secret)
      if (!key) return undefined
      const boundTo = key.accountId ? await findAccount(db, key.accountId) : null
      if (boundTo === undefined) return undefined
      return { keyId: key.id, name: key.name, role: key.role, requestsPerSecond: key.requestsPerSecond, boundTo }
    },
  })
  const spentThisSecond = new LRUCache<string, number>({ max: 10_000, ttl: 1_000, noUpdateTTL: true })

  return {
    identify: (secret) => known.fetch(secret),
    forget: () => known.clear(),
    spend({ keyId, requestsPerSecond }) {
      const spent = (spentThisSecond.get(keyId) ?? 0) + 1
      spentThisSecond.set(keyId, spent)
      if (spent <= requestsPerSecond) return
      throw new Problem(
        'rate_limited',
        `This key may make ${requestsPerSecond} requests a second. Slow down, or use a batch.`,
      )
    },
  }
}
