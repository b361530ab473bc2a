import { and, gt, inArray, type SQL, sql } from 'drizzle-orm'
import { type Money, money } from '../../ledger/money.ts'
import type { Payout, RailName } from '../rail.ts'
import type { RailRules } from '../rules.ts'
import { catchUp } from './catch-up.ts'
import type { Database, Provider } from './database.ts'
import { readDetails, receiptOf } from './record.ts'
import { type PayoutStatus, payouts } from './schema.ts'

/** A rail's own record of one key. The name and the reference are spelled as the rail received them. */
export interface PayoutRecord extends Pick<Payout, 'key' | 'transferId' | 'attempt' | 'recipient' | 'reference'> {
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

function describe(rules: RailRules, row: typeof payouts.$inferSelect): PayoutRecord {
  const { key, transferId, attempt, status, paidLine, paysAtMs } = row
  const wasPaid = paidLine !== null && paysAtMs !== null
  return {
    key,
    transferId,
    attempt,
    rail: rules.name,
    amount: money(row.amount, row.currency),
    status,
    receipt: wasPaid ? receiptOf(rules, row) : null,
    ...readDetails(rules, row),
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
export async function listPayouts(
  db: Database,
  providers: Provider[],
  nowMs: number,
  query: PayoutQuery,
): Promise<PayoutPage> {
  const { cursor, limit, transferId, rail } = query
  if (cursor && !/^\d{1,15}$/.test(cursor)) {
    throw new RangeError('That is not a cursor of this list. Pass the one from the last page, or none.')
  }
  const asked = providers.filter(({ rules }) => !rail || rules.name === rail)
  for (const { id } of asked) await catchUp(db, id, nowMs)
  const wanted = and(
    gt(payouts.id, Number(cursor ?? 0)),
    inArray(
      payouts.rail,
      asked.map(({ id }) => id),
    ),
    transferId === undefined ? undefined : isOfTransfer(transferId),
  )
  const rows = await db
    .select()
    .from(payouts)
    .where(wanted)
    .orderBy(payouts.id)
    .limit(limit + 1)
  const page = rows.slice(0, limit)
  const records = page.flatMap((row) =>
    asked.filter(({ id }) => id === row.rail).map(({ rules }) => describe(rules, row)),
  )
  return { records, nextCursor: rows.length > limit ? String(page.at(-1)?.id) : null }
}
