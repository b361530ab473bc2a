import { sql } from 'drizzle-orm'
import { bigint, index, integer, jsonb, primaryKey, text, timestamp } from 'drizzle-orm/pg-core'
import { gateway } from '../database/namespace.ts'
import { idColumn } from '../ids.ts'
import type { Status } from '../transfers/transfer.ts'

export const deliveryStatuses = ['pending', 'delivered', 'failed'] as const
export type DeliveryStatus = (typeof deliveryStatuses)[number]

/** `gone`: the endpoint answered 410. */
export const disabledReasons = ['requested', 'gone'] as const

/** A secret that has been rotated out, and signs beside the new one until `expiresAt`. */
export interface OldSecret {
  secret: string
  expiresAt: string
}

export interface Attempt {
  at: string
  durationMs: number
  statusCode: number | null
  error: string | null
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

/** One row for each endpoint and event. The body is not kept: the feed can always show the event again. */
export const deliveries = gateway.table(
  'webhook_delivery',
  {
    endpointId: idColumn('wh')('webhook_id')
      .notNull()
      .references(() => endpoints.id, { onDelete: 'cascade' }),
    position: bigint({ mode: 'number' }).notNull(),
    status: text({ enum: deliveryStatuses }).notNull().default('pending'),
    attempts: jsonb().$type<Attempt[]>().notNull().default([]),
    /** Since the last replay. It picks the next delay. */
    failures: integer().notNull().default(0),
    replays: integer().notNull().default(0),
    /** Set while it is pending, and `endedAt` once it is not. */
    dueAt: timestamp('due_at', { withTimezone: true }),
    endedAt: timestamp('ended_at', { withTimezone: true }),
  },
  (table) => [
    primaryKey({ columns: [table.endpointId, table.position] }),
    index('webhook_delivery_due').on(table.endpointId, table.dueAt, table.position).where(sql`due_at is not null`),
    index('webhook_delivery_ended').on(table.endedAt).where(sql`ended_at is not null`),
  ],
)

export type Endpoint = typeof endpoints.$inferSelect
export type Delivery = typeof deliveries.$inferSelect
