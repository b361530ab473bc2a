import { desc, eq, lt, sql } from 'drizzle-orm'
import { bigint, jsonb, text, timestamp } from 'drizzle-orm/pg-core'
import type { Database } from '../platform/database.ts'
import { idColumn, isId } from '../platform/ids.ts'
import { gateway } from './schema.ts'
import type { Status } from './transfers/transfer.ts'

/** `gone`: the endpoint answered 410. */
export const disabledReasons = ['requested', 'gone'] as const

/** A secret that has been rotated out, and signs beside the new one until `expiresAt`. */
export interface OldSecret {
  secret: string
  expiresAt: string
}

export const endpoints = gateway.table('webhook', {
  id: idColumn('wh')().primaryKey(),
  number: bigint({ mode: 'number' }).notNull().generatedAlwaysAsIdentity(),
  url: text().notNull(),
  description: text(),
  /** Null for every type, those added later included. */
  eventTypes: jsonb('event_types').$type<`transfer.${Status}`[]>(),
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

/** Nobody else can add an endpoint until `tx` ends. */
export async function lockAndCountEndpoints(tx: Database): Promise<number> {
  await tx.execute(sql`select pg_advisory_xact_lock('gateway.webhook'::regclass::int, 0)`)
  return tx.$count(endpoints)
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
