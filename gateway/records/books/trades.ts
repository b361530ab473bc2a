import { and, desc, eq, gte, isNull, lt, or, type SQL, sql } from 'drizzle-orm'
import { bigint, index, numeric, text, timestamp, uniqueIndex } from 'drizzle-orm/pg-core'
import { type Currency, type Money, money } from '../../../ledger/index.ts'
import type { Span } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import { idColumn, isId } from '../../platform/ids.ts'
import { dustBelow, funding } from '../chart.ts'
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
    movement: bigint({ mode: 'number' }),
    asset: text().$type<Currency>(),
    quantity: numeric({ mode: 'bigint' }),
    currency: text().$type<Currency>().notNull(),
    amount: numeric({ mode: 'bigint' }).notNull(),
    bankReference: text('bank_reference'),
    createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
    /** The journal that undid it. */
    reversal: bigint({ mode: 'number' }),
    reversedAt: timestamp('reversed_at', { withTimezone: true }),
  },
  (table) => [
    index().on(table.createdAt),
    index().on(table.reversedAt).where(sql`${table.reversedAt} is not null`),
    uniqueIndex().on(table.movement).where(sql`${table.reversal} is null`),
  ],
)

export type Trade = typeof trades.$inferSelect

export async function insertTrade(tx: Database, trade: typeof trades.$inferInsert): Promise<void> {
  await tx.insert(trades).values(trade)
}

export const findTrade = async (db: Database, id: string): Promise<Trade | undefined> =>
  isId('trade', id) ? (await db.select().from(trades).where(eq(trades.id, id)))[0] : undefined

const stands = isNull(trades.reversal)

export const tradeOfMovement = async (db: Database, movement: number): Promise<Trade | undefined> =>
  (
    await db
      .select()
      .from(trades)
      .where(and(eq(trades.movement, movement), stands))
  )[0]

export async function markReversed(
  tx: Database,
  id: string,
  change: Pick<Trade, 'reversal' | 'reversedAt'>,
): Promise<void> {
  await tx.update(trades).set(change).where(eq(trades.id, id))
}

export const listTrades = (db: Database, { before, limit }: { before?: number; limit: number }): Promise<Trade[]> =>
  db
    .select()
    .from(trades)
    .where(before === undefined ? undefined : lt(trades.journal, before))
    .orderBy(desc(trades.journal))
    .limit(limit)

/** The trades that were posted in a span, and with `isUndone` those that were reversed in it. One that was both is left out. */
export async function tradesIn(
  db: Database,
  asset: Currency,
  { from, until }: Span,
): Promise<(Trade & { isUndone: boolean })[]> {
  const isInSpan = (journal: SQL): SQL<boolean> => sql`exists (
    select from ledger.journal posted where posted.id = ${journal}
      and posted_at >= ${from?.toISOString() ?? '-infinity'}::text::timestamptz
      and posted_at < ${until?.toISOString() ?? 'infinity'}::text::timestamptz)`
  const [isMade, isUndone] = [isInSpan(sql`trade.journal`), isInSpan(sql`trade.reversal`)]
  const rows = await db
    .select({ trade: trades, isUndone })
    .from(trades)
    // A journal is never dated later than it was made, so a trade made before `from` cannot be in the span.
    .where(
      and(
        eq(trades.asset, asset),
        from && or(gte(trades.createdAt, from), gte(trades.reversedAt, from)),
        sql`${isMade} <> ${isUndone}`,
      ),
    )
  return rows.map(({ trade, isUndone }) => ({ ...trade, isUndone }))
}

export async function sweptSoFar(db: Database): Promise<Money[]> {
  const rows = await db
    .select()
    .from(trades)
    .where(and(eq(trades.kind, 'sweep'), stands))
  return rows.map(({ amount, currency }) => money(amount, currency))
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

const isDust = sql.raw(
  `-movement.amount between 1 and case currency when 'ETH' then ${dustBelow.ETH} else ${dustBelow.USDC} end - 1`,
)

/** Those that no trade explains, newest first, without dust. */
export const listUntiedMovements = (
  db: Database,
  { before = Number.MAX_SAFE_INTEGER, limit }: { before?: number; limit: number },
): Promise<FundingMovement[]> =>
  movementsWhere(
    db,
    sql`first_journal < ${before} and not ${isDust} and not exists (select from gateway.trade where trade.movement = first_journal and reversal is null)`,
    limit,
  )
