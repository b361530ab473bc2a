import { hash } from 'node:crypto'
import { and, desc, eq, gt, isNull, or, type SQL, sql } from 'drizzle-orm'
import { integer, text, timestamp } from 'drizzle-orm/pg-core'
import type { Database } from '../platform/database.ts'
import { idColumn, idDigits, isId } from '../platform/ids.ts'
import type { Role } from './roles.ts'
import { gateway } from './schema.ts'

export const apiKeys = gateway.table('api_key', {
  id: idColumn('key')().primaryKey(),
  /** A transfer refers to the key that made it by this number, which takes a quarter of the id's bytes. */
  number: integer().notNull().unique().generatedAlwaysAsIdentity(),
  /** SHA-256. A key is 256 random bits, so a slow hash would add nothing. */
  hash: text().notNull().unique(),
  name: text().notNull(),
  roles: text().array().$type<Role[]>().notNull(),
  /** A client key with an account can act for that account alone. */
  accountId: idColumn('acct')('account_id'),
  requestsPerSecond: integer('requests_per_second').notNull(),
  createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
  /** The key that made this one, and so saw its secret. Null for a key from the command line. */
  createdBy: idColumn('key')('created_by'),
  expiresAt: timestamp('expires_at', { withTimezone: true }),
  lastUsedAt: timestamp('last_used_at', { withTimezone: true }),
  revokedAt: timestamp('revoked_at', { withTimezone: true }),
})

export type ApiKey = typeof apiKeys.$inferSelect

/** The key that made something. */
export type Creator = Pick<ApiKey, 'id' | 'name'>

export const hashOf = (secret: string): string => hash('sha256', secret)

export const listKeys = (db: Database): Promise<ApiKey[]> => db.select().from(apiKeys).orderBy(desc(apiKeys.createdAt))

export const isLiveAt = (now: Date): SQL | undefined =>
  and(isNull(apiKeys.revokedAt), or(isNull(apiKeys.expiresAt), gt(apiKeys.expiresAt, now)))

export async function findLiveKey(db: Database, secret: string, now: Date): Promise<ApiKey | undefined> {
  const [key] = await db
    .select()
    .from(apiKeys)
    .where(and(eq(apiKeys.hash, hashOf(secret)), isLiveAt(now)))
  return key
}

export async function insertKey(tx: Database, key: typeof apiKeys.$inferInsert): Promise<ApiKey> {
  const [stored] = await tx.insert(apiKeys).values(key).returning()
  return stored as ApiKey
}

export async function lockKey(tx: Database, id: string): Promise<ApiKey | undefined> {
  return isId('key', id) ? (await tx.select().from(apiKeys).where(eq(apiKeys.id, id)).for('update'))[0] : undefined
}

export async function markRevoked(tx: Database, id: string, now: Date): Promise<void> {
  await tx.update(apiKeys).set({ revokedAt: now }).where(eq(apiKeys.id, id))
}

export async function markUsed(db: Database, id: string, now: Date): Promise<void> {
  await db.update(apiKeys).set({ lastUsedAt: now }).where(eq(apiKeys.id, id))
}

/** Whether two keys are the same, or go back through the keys that made them to the same one. */
export async function haveOneOrigin(db: Database, first: string, second: string): Promise<boolean> {
  const origins = await db.execute(sql`
    with recursive line as (
      select id, created_by from gateway.api_key where id in (${idDigits(first)}, ${idDigits(second)})
      union
      select maker.id, maker.created_by from gateway.api_key maker join line on maker.id = line.created_by
    )
    select id from line where created_by is null`)
  return origins.length === 1
}
