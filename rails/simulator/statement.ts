import { sql } from 'drizzle-orm'
import { money } from '../../ledger/money.ts'
import type { StatementLine, StatementPage } from '../rail.ts'
import type { RailRules } from '../rules.ts'
import type { RailSnapshot } from './database.ts'
import { reasonOf, receiptOf } from './record.ts'

const pageSizeMax = 2_000

/** `returns_at_ms` and `native_code` are null on a line that pays. */
type Row = Record<'line' | 'key' | 'amount' | 'paid_line' | 'pays_at_ms', string> &
  Record<'returns_at_ms' | 'native_code', string | null>

function lineOf(rules: RailRules, row: Row): StatementLine {
  const { key } = row
  const amount = money(BigInt(row.amount), rules.currency)
  const receipt = receiptOf(rules, { paidLine: Number(row.paid_line), paysAtMs: Number(row.pays_at_ms) })
  const at = new Date(Number(row.returns_at_ms ?? row.pays_at_ms))
  if (row.returns_at_ms === null) return { kind: 'paid', key, amount, receipt, at }
  return { kind: 'returned', key, amount, receipt, at, ...reasonOf(rules, row.native_code) }
}

/** Both kinds of line are read in one snapshot: a second query could see a later line and skip an earlier one. */
export async function readStatement({ db, id, rules }: RailSnapshot, cursor: string | null): Promise<StatementPage> {
  if (cursor !== null && !/^\d{1,18}$/.test(cursor)) {
    throw new RangeError('That is not a cursor of this statement. Pass the one from the last page, or null.')
  }
  const returned = sql`
    select returned_line as line, key, amount, paid_line, pays_at_ms, returns_at_ms, native_code
    from simulator.payouts
    where rail = ${id} and returned_line > ${cursor ?? 0}
    order by returned_line limit ${pageSizeMax}`
  const paid = sql`
    select paid_line as line, key, amount, paid_line, pays_at_ms, null::bigint, null::text
    from simulator.payouts
    where rail = ${id} and paid_line > ${cursor ?? 0}
    order by paid_line limit ${pageSizeMax}`
  const rows = await db.execute<Row>(sql`(${returned}) union all (${paid}) order by line limit ${pageSizeMax}`)
  return { lines: rows.map((row) => lineOf(rules, row)), cursor: rows.at(-1)?.line ?? cursor }
}
