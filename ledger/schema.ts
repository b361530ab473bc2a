import { sql } from 'drizzle-orm'
import {
  bigint,
  boolean,
  check,
  index,
  integer,
  numeric,
  type PgDatabase,
  pgSchema,
  primaryKey,
  smallint,
  text,
  timestamp,
  unique,
  uniqueIndex,
} from 'drizzle-orm/pg-core'
import type { PostgresJsQueryResultHKT } from 'drizzle-orm/postgres-js'
import type { Currency } from './money.ts'

// Amounts are minor units, debits positive. The triggers that keep these tables honest are in migrations/.

export type Database = PgDatabase<PostgresJsQueryResultHKT>

export const ledger = pgSchema('ledger')

/**
 * `customer`: we owe it, and it cannot be overdrawn.
 * `treasury`: we own it, and a new hold cannot exceed it.
 * `house`: no floor, so it is never locked and its balance lives in shards.
 */
export const accountKind = ledger.enum('account_kind', ['customer', 'treasury', 'house'])

export const accounts = ledger.table(
  'account',
  {
    id: integer().primaryKey().generatedAlwaysAsIdentity(),
    name: text().notNull(),
    currency: text().$type<Currency>().notNull(),
    kind: accountKind().notNull(),
    frozen: boolean().notNull().default(false),
    balance: numeric({ mode: 'bigint' }).notNull().default(sql`0`),
    held: numeric({ mode: 'bigint' }).notNull().default(sql`0`),
  },
  (table) => [
    unique().on(table.name, table.currency),
    index('account_of_ours').on(table.id).where(sql`${table.kind} <> 'customer'`),
    check('no_overdraft', sql`${table.kind} <> 'customer' or -${table.balance} >= ${table.held}`),
  ],
)

export const balanceShards = ledger.table(
  'balance_shard',
  { account: integer().notNull(), shard: smallint().notNull(), balance: numeric({ mode: 'bigint' }).notNull() },
  (table) => [primaryKey({ columns: [table.account, table.shard] })],
)

/** Each statement takes a block of ids, so the journals that it posts are never interleaved with another's. */
export const journalsPerStatementMax = 8_192
export const journalIds = ledger.sequence('journal_ids', {
  increment: journalsPerStatementMax,
  startWith: journalsPerStatementMax,
})

/**
 * A journal is one row, so it cannot be half written or added to. Each amount is in its account's currency.
 * The view `ledger.entry` shows its lines.
 */
export const journals = ledger.table(
  'journal',
  {
    id: bigint({ mode: 'number' }).primaryKey().default(sql`nextval('ledger.journal_ids')`),
    postedAt: timestamp('posted_at', { withTimezone: true }).notNull(),
    subject: bigint({ mode: 'number' }),
    reverses: bigint({ mode: 'number' }),
    kind: text().notNull(),
    memo: text(),
    accounts: integer().array().notNull(),
    amounts: numeric().array().notNull(),
  },
  (table) => [
    uniqueIndex('journal_posted_once')
      .on(table.subject, sql`coalesce(${table.reverses}::text, ${table.kind})`)
      .where(sql`${table.subject} is not null`),
    uniqueIndex('journal_reversed_once').on(table.reverses).where(sql`${table.reverses} is not null`),
    index('journal_by_hash').on(table.memo).where(sql`starts_with(${table.memo}, '0x')`),
    check(
      'whole_entries',
      sql`cardinality(${table.amounts}) >= 2 and cardinality(${table.accounts}) = cardinality(${table.amounts})`,
    ),
  ],
)

/** What one statement's journals did to one account. It indexes statements and gives balances in the past. */
export const movements = ledger.table(
  'movement',
  {
    firstJournal: bigint('first_journal', { mode: 'number' }).notNull(),
    lastJournal: bigint('last_journal', { mode: 'number' }).notNull(),
    postedAt: timestamp('posted_at', { withTimezone: true }).notNull(),
    account: integer().notNull(),
    amount: numeric({ mode: 'bigint' }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.account, table.firstJournal] })],
)

/** An account's balance before a journal. Journals may be dated out of order, but both of these times rise with `journal`. */
export const checkpoints = ledger.table(
  'checkpoint',
  {
    journal: bigint({ mode: 'number' }).notNull(),
    /** The latest date of the account's movements before it. */
    latest: timestamp({ withTimezone: true }).notNull(),
    /** The earliest date of the account's movements from here up to its last checkpoint. */
    earliest: timestamp({ withTimezone: true }).notNull(),
    account: integer().notNull(),
    balance: numeric({ mode: 'bigint' }).notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.account, table.journal] }),
    index().on(table.account, table.latest, table.journal),
    index().on(table.account, table.earliest, table.journal),
  ],
)

/** Open holds. Ending one deletes its row, which can happen only once. */
export const holds = ledger.table(
  'hold',
  {
    subject: bigint({ mode: 'number' }).notNull(),
    account: integer().notNull(),
    amount: numeric({ mode: 'bigint' }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.subject, table.account] }), check('positive', sql`${table.amount} > 0`)],
)

/** Each account's entries and movements, added up apart from its balance, once and then a second time. See recount.ts. */
export const recounts = ledger.table('recount', {
  account: integer().primaryKey(),
  entered: numeric({ mode: 'bigint' }).notNull(),
  moved: numeric({ mode: 'bigint' }).notNull(),
  enteredAgain: numeric('entered_again', { mode: 'bigint' }).notNull(),
  movedAgain: numeric('moved_again', { mode: 'bigint' }).notNull(),
})

/** One row. The first count has the journals below `until`. The second has those from `againFrom` up to `until`. */
export const recountWatermark = ledger.table('recount_mark', {
  singleton: boolean().primaryKey().default(true),
  until: bigint({ mode: 'number' }).notNull(),
  againFrom: bigint('again_end', { mode: 'number' }).notNull(),
})

/** No journal can be dated before the latest of these. */
export const closes = ledger.table('close', { until: timestamp({ withTimezone: true }).primaryKey() })
