import { sql } from 'drizzle-orm'
import { bigint, index, integer, jsonb, text, timestamp, uuid } from 'drizzle-orm/pg-core'
import type { Purpose, RailName, SourceOfFunds } from '../../../rails/index.ts'
import { idColumn } from '../../platform/ids.ts'
import type { Metadata } from '../accounts.ts'
import { priceColumns } from '../price-columns.ts'
import { gateway } from '../schema.ts'
import { payoutStateKinds } from './payout.ts'
import { type StepName, stepCodes } from './timeline.ts'
import { type ProgressDetails, type Recipient, statuses } from './transfer.ts'

export const transferStatus = gateway.enum('transfer_status', statuses)
export const stepName = gateway.enum('step_name', Object.keys(stepCodes) as [StepName])
export const payoutState = gateway.enum('payout_state', payoutStateKinds)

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
    provider: text().notNull(),
    recipient: jsonb().$type<Recipient>().notNull(),
    reference: text(),
    externalId: text('external_id'),
    metadata: jsonb().$type<Metadata>(),
    /** A key's number. */
    createdBy: integer('created_by'),
    senderRevision: integer('sender_revision').notNull().default(0),
    purpose: text().$type<Purpose>(),
    sourceOfFunds: text('source_of_funds').$type<SourceOfFunds>(),
  },
  (table) => [
    index().on(table.account, table.sequence),
    index().on(table.rail, table.sequence),
    // A duplicate is found at once, however many transfers share its external id.
    index('transfer_duplicate')
      .on(table.externalId, sql`jsonb_hash(recipient -> 'account')`, table.createdAt)
      .where(sql`${table.externalId} is not null`),
    index('transfer_saved_recipient')
      .on(sql`(recipient ->> 'savedId')`, table.sequence)
      .where(sql`recipient ? 'savedId'`),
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
    settlement: bigint({ mode: 'number' }),
    logIndex: integer('log_index'),
    listVersion: integer('list_version'),
    payout: payoutState().notNull(),
    receipt: text(),
    details: jsonb().$type<ProgressDetails>(),
    /** See timeline.ts. */
    timeline: text().notNull(),
  },
  (table) => [index().on(table.status, table.sequence).where(sql`${table.status} <> 'completed'`)],
)
