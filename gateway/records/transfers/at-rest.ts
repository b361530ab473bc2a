import { sql } from 'drizzle-orm'
import { unnest } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'

/** Transfers by sequence, both ends included. */
export interface SequenceRange {
  first: number
  last: number
}

/** Gives those of the ranges in which no transfer is processing or compensating. */
export async function rangesAtRest<Given extends SequenceRange>(db: Database, ranges: Given[]): Promise<Given[]> {
  const rows = await db.execute<{ place: number }>(sql`
    select place from ${unnest('given', [...ranges.entries()], {
      place: ['int', ([place]) => place],
      low: ['bigint', ([, given]) => given.first],
      high: ['bigint', ([, given]) => given.last],
    })}
    where (
      select 1 from gateway.progress
      where status in ('processing', 'compensating') and sequence between low and high limit 1
    ) is null`)
  return rows.map(({ place }) => ranges[place] as Given)
}
