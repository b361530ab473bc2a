import { sql } from 'drizzle-orm'
import { anyOf } from '../../ledger/index.ts'
import type { Database } from '../database/connect.ts'
import type { Transfer } from '../transfers/transfer.ts'

const dayMs = 86_400_000

/**
 * What each transfer's account had sent that day, in UTC, up to and including that transfer. Refunded ones do not count.
 * Transfers are numbered as they are accepted, so cohorts that are screened at the same time agree without a lock.
 */
export async function sentThatDay(db: Database, cohort: Transfer[]): Promise<Map<number, bigint>> {
  if (cohort.length === 0) return new Map()
  const sequences = cohort.map((transfer) => transfer.sequence)
  const accounts = [...new Set(cohort.map((transfer) => transfer.account))]
  const firstDay = new Date(
    Math.floor(Math.min(...cohort.map((transfer) => transfer.createdAt.getTime())) / dayMs) * dayMs,
  )
  const rows = await db.execute<{ sequence: string; sent: string }>(sql`
    select * from (
      select sequence, sum(send) over (partition by account, (created_at at time zone 'UTC')::date order by sequence) as sent
      from gateway.transfer join gateway.progress using (sequence)
      where account = ${anyOf(accounts, 'int')} and created_at >= ${firstDay.toISOString()}
        and status not in ('rejected', 'compensating', 'compensated')
    ) running where sequence = ${anyOf(sequences, 'bigint')}`)
  return new Map(rows.map((row) => [Number(row.sequence), BigInt(row.sent)]))
}
