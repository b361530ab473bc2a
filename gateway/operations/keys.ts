import { randomBytes } from 'node:crypto'
import type { Database } from '../platform/database.ts'
import { randomId } from '../platform/ids.ts'
import { fieldProblem, notFound } from '../platform/problem.ts'
import { findAccount } from '../records/accounts.ts'
import { type Actor, audit } from '../records/audit.ts'
import { type ApiKey, hashOf, insertKey, lockKey, markRevoked, type Role } from '../records/keys.ts'

export interface NewKey {
  name: string
  role: Role
  accountId?: string
  requestsPerSecond?: number
}

export const requestsPerSecondDefault = 5_000

export const newSecret = (role: Role): string => `cw_${role}_${randomBytes(32).toString('base64url')}`

/** The secret is in the answer and nowhere else. */
export function createKey(
  db: Database,
  key: NewKey,
  actor: Actor,
  now: Date,
  secret = newSecret(key.role),
): Promise<ApiKey & { secret: string }> {
  return db.transaction(async (tx) => {
    if (key.accountId !== undefined && (key.role !== 'client' || !(await findAccount(tx, key.accountId)))) {
      throw fieldProblem(
        'invalid_request',
        'account_id',
        'Only a client key can be bound, and to an account that exists.',
      )
    }
    const row: ApiKey = {
      id: randomId('key'),
      hash: hashOf(secret),
      name: key.name,
      role: key.role,
      accountId: key.accountId ?? null,
      requestsPerSecond: key.requestsPerSecond ?? requestsPerSecondDefault,
      createdAt: now,
      revokedAt: null,
    }
    await insertKey(tx, row)
    await audit(tx, [{ actor, action: 'key.create', subject: row.id, detail: { name: row.name, role: row.role } }], now)
    return { ...row, secret }
  })
}

export function revokeKey(db: Database, id: string, actor: Actor, now: Date, reason?: string): Promise<ApiKey> {
  return db.transaction(async (tx) => {
    const key = await lockKey(tx, id)
    if (!key) throw notFound('key')
    if (key.revokedAt) return key
    await markRevoked(tx, id, now)
    await audit(tx, [{ actor, action: 'key.revoke', subject: id, reason }], now)
    return { ...key, revokedAt: now }
  })
}
