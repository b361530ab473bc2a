import { sql } from 'drizzle-orm'
import { unnest } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'

/** Transfers by sequence, both ends included. */
export interface Span {
  first: number
  last: number
}

/** Those in which no transfer is processing or compensating. */
export async function spansAtRest<Given extends Span>(db: Database, spans: Given[]): Promise<Given[]> {
  const rows = await db.execute<{ place: number }>(sql`
    select place from ${unnest('span', [...spans.entries()], {
      place: ['int', ([place]) => place],
      low: ['bigint', ([, span]) => span.first],
      high: ['bigint', ([, span]) => span.last],
    })}
    where (
      select 1 from gateway.progress
      where status in ('processing', 'compensating') and sequence between low and high limit 1
    ) is null`)
  return rows.map(({ place }) => spans[place] as Given)
}
