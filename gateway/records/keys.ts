import { hash } from 'node:crypto'
import { and, desc, eq, isNull } from 'drizzle-orm'
import { integer, text, timestamp } from 'drizzle-orm/pg-core'
import type { Database } from '../platform/database.ts'
import { idColumn, isId } from '../platform/ids.ts'
import { gateway } from './schema.ts'

export const roles = ['client', 'auditor', 'operator'] as const
export type Role = (typeof roles)[number]

export const apiKeys = gateway.table('api_key', {
  id: idColumn('key')().primaryKey(),
  /** SHA-256. A key is 256 random bits, so a slow hash would add nothing. */
  hash: text().notNull().unique(),
  name: text().notNull(),
  role: text().$type<Role>().notNull(),
  /** A client key with an account can act for that account alone. */
  accountId: idColumn('acct')('account_id'),
  requestsPerSecond: integer('requests_per_second').notNull(),
  createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
  revokedAt: timestamp('revoked_at', { withTimezone: true }),
})

export type ApiKey = typeof apiKeys.$inferSelect

export const hashOf = (secret: string): string => hash('sha256', secret)

export const listKeys = (db: Database): Promise<ApiKey[]> => db.select().from(apiKeys).orderBy(desc(apiKeys.createdAt))

export async function findLiveKey(db: Database, secret: string): Promise<ApiKey | undefined> {
  const [key] = await db
    .select()
    .from(apiKeys)
    .where(and(eq(apiKeys.hash, hashOf(secret)), isNull(apiKeys.revokedAt)))
  return key
}

export async function insertKey(tx: Database, key: ApiKey): Promise<void> {
  await tx.insert(apiKeys).values(key)
}

export async function lockKey(tx: Database, id: string): Promise<ApiKey | undefined> {
  return isId('key', id) ? (await tx.select().from(apiKeys).where(eq(apiKeys.id, id)).for('update'))[0] : undefined
}

export async function markRevoked(tx: Database, id: string, now: Date): Promise<void> {
  await tx.update(apiKeys).set({ revokedAt: now }).where(eq(apiKeys.id, id))
}
