import { sql } from 'drizzle-orm'
import { bigint, boolean, customType, index, integer, pgSchema, text, uniqueIndex } from 'drizzle-orm/pg-core'
import type { Currency } from '../../ledger/money.ts'

export type PayoutStatus = 'pending' | 'paid' | 'rejected' | 'failed' | 'recalled' | 'returned'

/** Text compared byte by byte, which is faster than any locale and keeps keys with one prefix together. */
const identifier = customType<{ data: string }>({ dataType: () => 'text collate "C"' })

export const simulator = pgSchema('simulator')

/** One row for each rail. A transaction locks it before writing any of that rail's records. */
export const rails = simulator.table('rails', {
  rail: identifier('rail').primaryKey(),
  lastLine: bigint('last_line', { mode: 'number' }).notNull().default(0),
  outageUntilMs: bigint('outage_until_ms', { mode: 'number' }),
})

/** One row for each key that a rail has seen. Its statement is the rows that have a line number. */
export const payouts = simulator.table(
  'payouts',
  {
    id: bigint('id', { mode: 'number' }).primaryKey().generatedAlwaysAsIdentity(),
    amount: bigint('amount', { mode: 'bigint' }).notNull(),
    submittedAtMs: bigint('submitted_at_ms', { mode: 'number' }).notNull(),
    paysAtMs: bigint('pays_at_ms', { mode: 'number' }),
    returnsAtMs: bigint('returns_at_ms', { mode: 'number' }),
    /** When the status next changes by itself. */
    dueAtMs: bigint('due_at_ms', { mode: 'number' }),
    paidLine: bigint('paid_line', { mode: 'number' }),
    returnedLine: bigint('returned_line', { mode: 'number' }),
    recallable: boolean('recallable').notNull(),
    rail: identifier('rail').notNull(),
    key: identifier('key').notNull(),
    transferId: identifier('transfer_id').notNull(),
    currency: text('currency').$type<Currency>().notNull(),
    status: text('status').$type<PayoutStatus>().notNull(),
    /** Why it is not paid, or why it comes back. */
    nativeCode: text('native_code'),
    /** A JSON array: the name, the reference, and the rail's account fields in order. */
    details: text('details').notNull(),
    attempt: integer('attempt').notNull().default(1),
    /** The status that a pending payout will end with. Null if it will be paid. */
    endsUnpaid: text('ends_unpaid').$type<Exclude<PayoutStatus, 'pending' | 'paid' | 'returned'>>(),
    silent: boolean('silent').notNull().default(false),
    /** When its callback is due, until that is sent. */
    callbackAtMs: bigint('callback_at_ms', { mode: 'number' }),
  },
  (table) => [
    uniqueIndex('payouts_key').on(table.key, table.rail),
    index('payouts_paid').on(table.rail, table.paidLine).where(sql`paid_line is not null`),
    index('payouts_returned').on(table.rail, table.returnedLine).where(sql`returned_line is not null`),
    index('payouts_due').on(table.rail, table.dueAtMs).where(sql`due_at_ms is not null`),
    index('payouts_callback').on(table.rail, table.callbackAtMs).where(sql`callback_at_ms is not null`),
    // A key nearly always starts with its transfer's id, so payouts_key finds the transfer and this stays empty.
    index('payouts_transfer').on(table.transferId).where(sql`not starts_with(key, transfer_id)`),
  ],
)

/** What each account has received in a day, on the rails that cap it, and what each filling of a float has paid. */
export const dailyTotals = simulator.table('daily_totals', {
  amount: bigint('amount', { mode: 'bigint' }).notNull(),
  /** The rail, the day and the account, or the provider and the time of its next refill. */
  budget: identifier('allowance').primaryKey(),
})

/** Every call to a provider that has a limit. */
export const calls = simulator.table(
  'calls',
  {
    atMs: bigint('at_ms', { mode: 'number' }).notNull(),
    refused: boolean('refused').notNull(),
    rail: identifier('rail').notNull(),
    method: text('method').notNull(),
    key: identifier('key'),
  },
  (table) => [index('calls_at').on(table.rail, table.atMs)],
)
