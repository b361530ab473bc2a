import { hash, randomBytes } from 'node:crypto'
import { and, desc, eq, isNull } from 'drizzle-orm'
import { findAccount } from '../accounts/accounts.ts'
import type { Database } from '../database/connect.ts'
import { isId, randomId } from '../ids.ts'
import { fieldProblem, notFound } from '../problem.ts'
import { type Actor, audit } from './audit.ts'
import { apiKeys, type Role } from './schema.ts'

export type ApiKey = typeof apiKeys.$inferSelect

export interface NewKey {
  name: string
  role: Role
  accountId?: string
  requestsPerSecond?: number
}

export const requestsPerSecondDefault = 5_000

export const newSecret = (role: Role): string => `cw_${role}_${randomBytes(32).toString('base64url')}`

const hashOf = (secret: string): string => hash('sha256', secret)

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
    await tx.insert(apiKeys).values(row)
    await audit(tx, [{ actor, action: 'key.create', subject: row.id, detail: { name: row.name, role: row.role } }], now)
    return { ...row, secret }
  })
}

export const listKeys = (db: Database): Promise<ApiKey[]> => db.select().from(apiKeys).orderBy(desc(apiKeys.createdAt))

export function revokeKey(db: Database, id: string, actor: Actor, now: Date, reason?: string): Promise<ApiKey> {
  return db.transaction(async (tx) => {
    const [key] = isId('key', id) ? await tx.select().from(apiKeys).where(eq(apiKeys.id, id)).for('update') : []
    if (!key) throw notFound('key')
    if (key.revokedAt) return key
    await tx.update(apiKeys).set({ revokedAt: now }).where(eq(apiKeys.id, id))
    await audit(tx, [{ actor, action: 'key.revoke', subject: id, reason }], now)
    return { ...key, revokedAt: now }
  })
}

export async function findLiveKey(db: Database, secret: string): Promise<ApiKey | undefined> {
  const [key] = await db
    .select()
    .from(apiKeys)
    .where(and(eq(apiKeys.hash, hashOf(secret)), isNull(apiKeys.revokedAt)))
  return key
}
