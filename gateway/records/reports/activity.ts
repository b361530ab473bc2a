import { sql } from 'drizzle-orm'
import type { Database } from '../../platform/database.ts'
import { selectRecords, type TransferRecord } from '../transfers/read.ts'
import type { Status } from '../transfers/transfer.ts'

export const outcomes = ['completed', 'open', 'refunded', 'rejected'] as const
export type Outcome = (typeof outcomes)[number]

const outcomeOf: Record<Status, Outcome> = {
  completed: 'completed',
  processing: 'open',
  in_review: 'open',
  compensating: 'open',
  compensation_failed: 'open',
  compensated: 'refunded',
  returned: 'refunded',
  rejected: 'rejected',
}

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

export async function readActivity(db: Database, { buckets, bucketMs }: Period, now: Date): Promise<Bucket[]> {
  const startMs = (Math.floor(now.getTime() / bucketMs) - buckets + 1) * bucketMs
  const start = new Date(startMs).toISOString()
  const bucket = sql`floor((date_part('epoch', created_at) * 1000 - ${startMs}::float8) / ${bucketMs}::float8)::int`
  // Nearly all transfers complete, so all count as that, and only the others are joined and taken off again.
  const rows = await db.execute<{ bucket: number; status: Status | null; count: number; usdc: string }>(sql`
    select ${bucket} as bucket, null as status, count(*)::int, sum(usdc) as usdc
    from gateway.transfer where created_at >= ${start} group by 1
    union all
    select ${bucket}, status::text, count(*)::int, sum(usdc)
    from gateway.progress join gateway.transfer using (sequence)
    where status <> 'completed' and created_at >= ${start} group by 1, 2`)

  return Array.from({ length: buckets }, (_, index) => {
    const counts = { completed: 0, open: 0, refunded: 0, rejected: 0 }
    let usdc = 0n
    for (const row of rows.filter((each) => each.bucket === index)) {
      if (row.status) counts[outcomeOf[row.status]] += row.count
      counts.completed += row.status ? -row.count : row.count
      usdc += row.status ? -BigInt(row.usdc) : BigInt(row.usdc)
    }
    return { from: new Date(startMs + index * bucketMs), counts, usdc }
  })
}

export async function oldestOpenTransfer(db: Database): Promise<TransferRecord | undefined> {
  const open = Object.entries(outcomeOf).flatMap(([status, outcome]) => (outcome === 'open' ? status : []))
  const [oldest] = await selectRecords(
    db,
    sql`where sequence = (
      select min(sequence) from (select sequence from gateway.progress where status <> 'completed' and status in ${open} offset 0) open
    )`,
  )
  return oldest
}
