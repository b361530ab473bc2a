import { and, desc, eq, gte, lt, type SQL, sql } from 'drizzle-orm'
import { bigint, index, numeric, text, timestamp } from 'drizzle-orm/pg-core'
import { type Currency, type Money, money } from '../../../ledger/index.ts'
import type { Span } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import { idColumn } from '../../platform/ids.ts'
import { funding } from '../chart.ts'
import { gateway } from '../schema.ts'

export const tradeKinds = ['purchase', 'sale', 'sweep'] as const

/** What the treasury did with money at the bank. A sweep has no movement and no asset. */
export const trades = gateway.table(
  'trade',
  {
    id: idColumn('trade')('id').primaryKey(),
    kind: text().$type<(typeof tradeKinds)[number]>().notNull(),
    journal: bigint({ mode: 'number' }).notNull().unique(),
    /** The journal that booked the asset's arrival or departure on the chain. */
    movement: bigint({ mode: 'number' }).unique(),
    asset: text().$type<Currency>(),
    quantity: numeric({ mode: 'bigint' }),
    currency: text().$type<Currency>().notNull(),
    amount: numeric({ mode: 'bigint' }).notNull(),
    bankReference: text('bank_reference'),
    createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
  },
  (table) => [index().on(table.createdAt)],
)

export type Trade = typeof trades.$inferSelect

export async function insertTrade(tx: Database, trade: typeof trades.$inferInsert): Promise<void> {
  await tx.insert(trades).values(trade)
}

export const findTrade = async (
  db: Database,
  by: { id: string } | { movement: number },
): Promise<Trade | undefined> => {
  const which = 'id' in by ? eq(trades.id, by.id) : eq(trades.movement, by.movement)
  return (await db.select().from(trades).where(which))[0]
}

export const listTrades = (db: Database, { before, limit }: { before?: number; limit: number }): Promise<Trade[]> =>
  db
    .select()
    .from(trades)
    .where(before === undefined ? undefined : lt(trades.journal, before))
    .orderBy(desc(trades.journal))
    .limit(limit)

export const tradesIn = (db: Database, asset: Currency, { from, until }: Span): Promise<Trade[]> =>
  db
    .select()
    .from(trades)
    .where(and(eq(trades.asset, asset), from && gte(trades.createdAt, from), until && lt(trades.createdAt, until)))

export async function sweptSoFar(db: Database): Promise<Money[]> {
  const rows = await db.select().from(trades).where(eq(trades.kind, 'sweep'))
  return rows.map(({ amount, currency }) => money(amount, currency))
}

/** One trade is recorded at a time, so that none is checked against what another is about to change. */
export async function lockTrades(tx: Database): Promise<void> {
  await tx.execute(sql`lock table gateway.trade in exclusive mode`)
}

/** USDC or ETH that the chain shows arriving (above zero) or leaving, and that was booked as the owner's funding. */
export interface FundingMovement {
  journal: number
  /** The transaction's hash, or the block where the chain does not show one. */
  seenIn: string
  amount: Money
  postedAt: Date
}

async function movementsWhere(db: Database, which: SQL, limit: number): Promise<FundingMovement[]> {
  const rows = await db.execute<{ id: string; memo: string; amount: string; currency: Currency; at: string }>(sql`
    select journal.id, memo, movement.amount, currency, movement.posted_at as at
    from ledger.account join ledger.movement on movement.account = account.id, lateral (
      select id, memo from ledger.journal where id = first_journal and kind in ('inflow', 'outflow') offset 0
    ) journal
    where name = ${funding} and ${which} order by journal.id desc limit ${limit}`)
  return rows.map(({ id, memo, amount, currency, at }) => ({
    journal: Number(id),
    seenIn: memo,
    amount: money(-BigInt(amount), currency),
    postedAt: new Date(at),
  }))
}

export const findMovements = (db: Database, by: { journal: number } | { txHash: string }): Promise<FundingMovement[]> =>
  movementsWhere(db, 'journal' in by ? sql`first_journal = ${by.journal}` : sql`memo = ${by.txHash}`, 100)

/** Those that no trade explains, newest first. */
export const listUntiedMovements = (
  db: Database,
  { before = Number.MAX_SAFE_INTEGER, limit }: { before?: number; limit: number },
): Promise<FundingMovement[]> =>
  movementsWhere(
    db,
    sql`first_journal < ${before} and not exists (select from gateway.trade where trade.movement = first_journal)`,
    limit,
  )
