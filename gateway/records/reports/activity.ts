import { sql } from 'drizzle-orm'
import type { Database } from '../../platform/database.ts'
import { selectRecords, type TransferRecord } from '../transfers/read.ts'
import { minuteTotalsNow } from '../transfers/sums.ts'
import { openStatuses } from './figures.ts'

export const outcomes = ['completed', 'open', 'refunded', 'rejected'] as const
export type Outcome = (typeof outcomes)[number]

const openTransfers = sql`
  select sequence from gateway.progress where status <> 'completed' and status in ${openStatuses} offset 0`

export interface Period {
  buckets: number
  bucketMs: number
}

/** The transfers accepted in one stretch of time, by how they stand now. */
export interface Bucket {
  from: Date
  counts: Record<Outcome, number>
  /** Of the completed ones, in millionths. */
  usdc: bigint
}

/** A bucket is a whole number of minutes. */
export async function readActivity(db: Database, { buckets, bucketMs }: Period, now: Date): Promise<Bucket[]> {
  const startMs = (Math.floor(now.getTime() / bucketMs) - buckets + 1) * bucketMs
  const rows = await db.execute<Record<'bucket' | Outcome | 'usdc', string>>(sql`
    select floor((extract(epoch from minute) * 1000 - ${startMs}) / ${bucketMs}) as bucket, sum(usdc) as usdc,
      sum(accepted - rejected - refunded - open) as completed, sum(open) as open,
      sum(refunded) as refunded, sum(rejected) as rejected
    from (
      select *, 0 as open from ${minuteTotalsNow} totals
      union all
      select created_at, 0, 0, 0, -usdc, 1 from (${openTransfers}) p,
        lateral (select created_at, usdc from gateway.transfer where sequence = p.sequence limit 1) t
    ) counted
    where minute >= ${new Date(startMs).toISOString()} group by 1`)
  return Array.from({ length: buckets }, (_, index) => {
    const row = rows.find(({ bucket }) => Number(bucket) === index)
    const counts = Object.fromEntries(outcomes.map((outcome) => [outcome, Number(row?.[outcome] ?? 0)]))
    return {
      from: new Date(startMs + index * bucketMs),
      counts: counts as Bucket['counts'],
      usdc: BigInt(row?.usdc ?? 0),
    }
  })
}

export async function oldestOpenTransfer(db: Database): Promise<TransferRecord | undefined> {
  const [oldest] = await selectRecords(db, sql`where sequence = (select min(sequence) from (${openTransfers}) open)`)
  return oldest
}
