import { and, eq, gt, type SQL, sql } from 'drizzle-orm'
import { type Money, money } from '../../ledger/money.ts'
import { type Payout, type RailName, railNames } from '../rail.ts'
import { railRules } from '../rules/all.ts'
import { catchUp } from './catch-up.ts'
import type { Database } from './database.ts'
import { readDetails, receiptOf } from './record.ts'
import { type PayoutStatus, payouts } from './schema.ts'

/** A rail's own record of one key. The name and the reference are spelled as the rail received them. */
export interface PayoutRecord extends Pick<Payout, 'key' | 'transferId' | 'recipient' | 'reference'> {
  rail: RailName
  amount: Money
  status: PayoutStatus
  receipt: string | null
  submittedAt: Date
  paidAt: Date | null
}

export interface PayoutQuery {
  cursor?: string | null | undefined
  limit: number
  transferId?: string | undefined
  rail?: RailName | undefined
}

export interface PayoutPage {
  records: PayoutRecord[]
  /** Null on the last page. */
  nextCursor: string | null
}

function describe(row: typeof payouts.$inferSelect): PayoutRecord {
  const { key, transferId, rail, status, paidLine, paysAtMs } = row
  const wasPaid = paidLine !== null && paysAtMs !== null
  return {
    key,
    transferId,
    rail,
    amount: money(row.amount, row.currency),
    status,
    receipt: wasPaid ? receiptOf(railRules[rail], row) : null,
    ...readDetails(railRules[rail], row),
    submittedAt: new Date(row.submittedAtMs),
    paidAt: wasPaid ? new Date(paysAtMs) : null,
  }
}

/** Each half has an index: the keys that start with the transfer's id, and the few that do not. */
const isOfTransfer = (transferId: string): SQL => sql`
  id = any(array(
    select id from simulator.payouts
    where key >= ${transferId} and key < ${`${transferId}\u{10ffff}`} and transfer_id = ${transferId}
    union all
    select id from simulator.payouts
    where not starts_with(key, transfer_id) and transfer_id = ${transferId}
  ))`

/** Records in the order that the rails first saw their keys. */
export async function listPayouts(db: Database, nowMs: number, query: PayoutQuery): Promise<PayoutPage> {
  const { cursor, limit, transferId, rail } = query
  if (cursor && !/^\d{1,15}$/.test(cursor)) {
    throw new RangeError('That is not a cursor of this list. Pass the one from the last page, or none.')
  }
  for (const name of rail ? [rail] : railNames) await catchUp(db, name, nowMs)
  const wanted = and(
    gt(payouts.id, Number(cursor ?? 0)),
    rail && eq(payouts.rail, rail),
    transferId === undefined ? undefined : isOfTransfer(transferId),
  )
  const rows = await db
    .select()
    .from(payouts)
    .where(wanted)
    .orderBy(payouts.id)
    .limit(limit + 1)
  const page = rows.slice(0, limit)
  return { records: page.map(describe), nextCursor: rows.length > limit ? String(page.at(-1)?.id) : null }
}
