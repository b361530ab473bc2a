import { sql } from 'drizzle-orm'
import { bigint, date, index, integer, jsonb, text, timestamp } from 'drizzle-orm/pg-core'
import type { SendCurrency } from '../chart.ts'
import { gateway } from '../database/namespace.ts'
import { idColumn } from '../ids.ts'

export type PartyType = 'person' | 'organization'
export type Metadata = Record<string, string | number | boolean | null>

/** Who a sender is. Their money is in the ledger account `number`. */
export const accounts = gateway.table(
  'account',
  {
    number: integer().primaryKey(),
    id: idColumn('acct')().notNull().unique(),
    name: text().notNull(),
    country: text().notNull(),
    currency: text().$type<SendCurrency>().notNull(),
    type: text().$type<PartyType>(),
    birthDate: date('birth_date'),
    externalId: text('external_id'),
    metadata: jsonb().$type<Metadata>(),
    /** A transfer past either limit goes to review. */
    perTransferMax: bigint('per_transfer_max', { mode: 'bigint' }),
    perDayMax: bigint('per_day_max', { mode: 'bigint' }),
    createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
  },
  (table) => [index().on(table.externalId).where(sql`${table.externalId} is not null`)],
)

/** Deposits and withdrawals, each with the journal that booked it. */
export const fundings = gateway.table('funding', {
  id: text().primaryKey(),
  journal: bigint({ mode: 'number' }).notNull(),
  createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
})
