import { and, desc, eq, isNotNull, isNull, lt, sql } from 'drizzle-orm'
import { bigint, jsonb, text, timestamp } from 'drizzle-orm/pg-core'
import type { Database } from '../platform/database.ts'
import { idColumn, idDigits, isId } from '../platform/ids.ts'
import { gateway } from './schema.ts'
import type { Status } from './transfers/transfer.ts'

/** `gone`: the endpoint answered 410. */
export const disabledReasons = ['requested', 'gone', 'key_revoked', 'key_expired'] as const

/** A secret that has been rotated out, and signs beside the new one until `expiresAt`. */
export interface OldSecret {
  secret: string
  expiresAt: string
}

/** The URL, which may hold a password, and the secrets are stored sealed. */
export const endpoints = gateway.table('webhook', {
  id: idColumn('wh')().primaryKey(),
  number: bigint({ mode: 'number' }).notNull().generatedAlwaysAsIdentity(),
  url: text().notNull(),
  description: text(),
  /** Null for every account's events. */
  accountId: idColumn('acct')('account_id'),
  /** The key that last chose its URL or enabled it. Deliveries stop when that key does. */
  keyId: idColumn('key')('key_id'),
  /** The key that was given the current secret. */
  secretKeyId: idColumn('key')('secret_key_id'),
  /** Null for every type, those added later included. */
  eventTypes: jsonb('event_types').$type<(`transfer.${Status}` | 'batch.finished')[]>(),
  secret: text().notNull(),
  oldSecrets: jsonb('old_secrets').$type<OldSecret[]>().notNull().default([]),
  disabledReason: text('disabled_reason', { enum: disabledReasons }),
  /** The position in the event feed up to which deliveries have been written. */
  cursor: bigint({ mode: 'number' }).notNull(),
  createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
})

export type Endpoint = typeof endpoints.$inferSelect

export type EndpointChange = Partial<Pick<Endpoint, 'url' | 'description' | 'eventTypes' | 'disabledReason'>>

export async function findEndpoint(db: Database, id: string): Promise<Endpoint | undefined> {
  return isId('wh', id) ? (await db.select().from(endpoints).where(eq(endpoints.id, id)))[0] : undefined
}

/** Every write to an endpoint's deliveries takes this lock first, so that no two can deadlock. */
export async function lockEndpoint(tx: Database, id: string): Promise<Endpoint | undefined> {
  return isId('wh', id) ? (await tx.select().from(endpoints).where(eq(endpoints.id, id)).for('update'))[0] : undefined
}

export const listEndpoints = (db: Database, page: { before?: number; limit: number }): Promise<Endpoint[]> =>
  db
    .select()
    .from(endpoints)
    .where(page.before === undefined ? undefined : lt(endpoints.number, page.before))
    .orderBy(desc(endpoints.number))
    .limit(page.limit)

export const allEndpoints = (db: Database): Promise<Endpoint[]> => db.select().from(endpoints)

/** Counts those that are limited to an account, or those that are not. Nobody else can add one until `tx` ends. */
export async function lockAndCountEndpoints(tx: Database, limited: boolean): Promise<number> {
  await tx.execute(sql`select pg_advisory_xact_lock('gateway.webhook'::regclass::int, 0)`)
  return tx.$count(endpoints, (limited ? isNotNull : isNull)(endpoints.accountId))
}

/** The endpoint starts at the end of the feed. */
export async function insertEndpoint(
  tx: Database,
  endpoint: Omit<typeof endpoints.$inferInsert, 'cursor'>,
): Promise<void> {
  await tx
    .insert(endpoints)
    .values({ ...endpoint, cursor: sql`(select coalesce(max(position), 0) from gateway.event)` })
}

export async function changeEndpoint(
  tx: Database,
  id: string,
  change: Partial<Omit<Endpoint, 'id' | 'number'>>,
): Promise<void> {
  await tx.update(endpoints).set(change).where(eq(endpoints.id, id))
}

export async function removeEndpoint(tx: Database, id: string): Promise<void> {
  await tx.delete(endpoints).where(eq(endpoints.id, id))
}

/** Gives the ids of those that it disabled. */
export async function disableEndpointsOf(tx: Database, keyId: string): Promise<string[]> {
  const disabled = await tx
    .update(endpoints)
    .set({ disabledReason: 'key_revoked' })
    .where(and(eq(endpoints.keyId, keyId), isNull(endpoints.disabledReason)))
    .returning({ id: endpoints.id })
  return disabled.map(({ id }) => id)
}

/**
 * Disables an endpoint whose key has expired or been revoked. Revoking disables a key's endpoints itself, but other
 * processes accept the key for another second, in which it can make a new one.
 */
export async function disableIfKeyEnded(tx: Database, { id, keyId }: Endpoint, now: Date): Promise<boolean> {
  if (!keyId) return false
  const { count } = await tx.execute(sql`
    update gateway.webhook set disabled_reason = case when revoked_at is null then 'key_expired' else 'key_revoked' end
    from gateway.api_key key
    where webhook.id = ${idDigits(id)} and key.id = key_id
      and (revoked_at is not null or expires_at <= ${now.toISOString()})`)
  return count > 0
}
