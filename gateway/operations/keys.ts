import { randomBytes } from 'node:crypto'
import type { Database } from '../platform/database.ts'
import { randomId } from '../platform/ids.ts'
import { fieldProblem, notFound } from '../platform/problem.ts'
import { findAccount } from '../records/accounts.ts'
import { type Actor, audit } from '../records/audit.ts'
import { type ApiKey, hashOf, insertKey, lockKey, markRevoked } from '../records/keys.ts'
import { type Role, roles } from '../records/roles.ts'
import { disableEndpointsOf } from '../records/webhooks.ts'

interface NewKey {
  name: string
  roles: Role[]
  accountId?: string
  requestsPerSecond?: number
  expiresAt?: Date
}

const requestsPerSecondDefault = 5_000

/** The role is only a label for whoever sees the secret. It grants nothing. */
export const newSecret = (role: Role): string => `cw_${role}_${randomBytes(32).toString('base64url')}`

/** Only a hash of the secret is stored, so the result is the one chance to see it. */
export function createKey(
  db: Database,
  key: NewKey,
  actor: Actor,
  now: Date,
  givenSecret?: string,
): Promise<ApiKey & { secret: string }> {
  const { name, accountId, expiresAt, requestsPerSecond = requestsPerSecondDefault } = key
  const held = roles.filter((role) => key.roles.includes(role))
  const secret = givenSecret ?? newSecret(held.includes('operator') ? 'operator' : (held[0] as Role))
  return db.transaction(async (tx) => {
    const isClientOnly = held.every((role) => role === 'client')
    if (accountId !== undefined && !(isClientOnly && (await findAccount(tx, accountId)))) {
      const message = 'Only a client key can be bound, with no other role, and to an account that exists.'
      throw fieldProblem('invalid_request', 'account_id', message)
    }
    if (expiresAt && expiresAt <= now) throw fieldProblem('invalid_request', 'expires_at', 'Give a time in the future.')

    const stored = await insertKey(tx, {
      id: randomId('key'),
      hash: hashOf(secret),
      name,
      roles: held,
      accountId,
      requestsPerSecond,
      createdAt: now,
      createdBy: actor.keyId,
      expiresAt,
    })
    const detail = { name, roles: held, account_id: accountId, expires_at: expiresAt }
    await audit(tx, [{ actor, action: 'key.create', subject: stored.id, detail }], now)
    return { ...stored, secret }
  })
}

export function revokeKey(db: Database, id: string, actor: Actor, now: Date, reason?: string): Promise<ApiKey> {
  return db.transaction(async (tx) => {
    const key = await lockKey(tx, id)
    if (!key) throw notFound('key')
    if (key.revokedAt) return key
    await markRevoked(tx, id, now)
    const detail = { webhooks_disabled: await disableEndpointsOf(tx, id) }
    await audit(tx, [{ actor, action: 'key.revoke', subject: id, reason, detail }], now)
    return { ...key, revokedAt: now }
  })
}
