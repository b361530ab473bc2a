import { sql } from 'drizzle-orm'
import { bigint, boolean, index, integer, jsonb, text, timestamp, uuid } from 'drizzle-orm/pg-core'
import type { RailName } from '../../rails/index.ts'
import type { Metadata } from '../accounts/schema.ts'
import { gateway } from '../database/namespace.ts'
import { idColumn } from '../ids.ts'
import { priceColumns } from '../quotes/price-columns.ts'
import { type Recipient, type Remarks, statuses, stepNames } from './transfer.ts'

export const transferStatus = gateway.enum('transfer_status', statuses)
export const stepName = gateway.enum('step_name', stepNames)

/** Written once. What changes is in the narrow `progress`, because Postgres rewrites a whole row on each update. */
export const transfers = gateway.table(
  'transfer',
  {
    sequence: bigint({ mode: 'number' }).primaryKey(),
    createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
    ...priceColumns,
    id: idColumn('tr')().notNull().unique(),
    /** The hash of the request's body. A batch keeps it for all its rows. */
    fingerprint: uuid(),
    batchId: idColumn('batch')('batch_id'),
    account: integer().notNull(),
    rail: text().$type<RailName>().notNull(),
    partner: text().notNull(),
    recipient: jsonb().$type<Recipient>().notNull(),
    reference: text(),
    externalId: text('external_id'),
    metadata: jsonb().$type<Metadata>(),
  },
  (table) => [
    index().on(table.account, table.sequence),
    index().on(table.externalId).where(sql`${table.externalId} is not null`),
    index().using('brin', table.createdAt),
  ],
)

export const progress = gateway.table(
  'progress',
  {
    sequence: bigint({ mode: 'number' }).primaryKey(),
    /** Epoch milliseconds on the gateway's clock. */
    dueAt: bigint('due_at', { mode: 'number' }),
    gasShareWei: bigint('gas_share_wei', { mode: 'bigint' }),
    revision: integer().notNull(),
    version: integer().notNull(),
    status: transferStatus().notNull(),
    step: stepName().notNull(),
    settlement: integer(),
    logIndex: integer('log_index'),
    payoutIntent: boolean('payout_intent').notNull(),
    receipt: text(),
    remarks: jsonb().$type<Remarks>(),
    /** See timeline.ts. */
    timeline: text().notNull(),
  },
  (table) => [index().on(table.status, table.sequence).where(sql`${table.status} <> 'completed'`)],
)

/** A batch's transfers have consecutive sequence numbers, in row order. */
export const batches = gateway.table('batch', {
  id: idColumn('batch')().primaryKey(),
  fingerprint: uuid().notNull(),
  account: integer().notNull(),
  firstSequence: bigint('first_sequence', { mode: 'number' }).notNull(),
  size: integer().notNull(),
  totalSend: bigint('total_send', { mode: 'bigint' }).notNull(),
  createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
})
