import { sql } from 'drizzle-orm'
import type { Hash } from 'viem'
import type { SettledEvent } from '../../../chain/index.ts'
import { unnest } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { idDigits } from '../../platform/ids.ts'

export interface Blocks {
  fromBlock: number
  toBlock: number
}

/** The blocks of the first settlements in a range, in order: as many as the limits allow, and at least one. */
export async function blocksWithSettlements(
  db: Database,
  { fromBlock, toBlock }: Blocks,
  limits: { settlements: number; transfers: number },
): Promise<number[]> {
  const rows = await db.execute<{ block: string }>(sql`
    select distinct block from (
      select block_number as block, sum(size) over (order by block_number, id) - size as before from (
        select id, block_number, cardinality(sequences) as size from gateway.settlement
        where block_number between ${fromBlock} and ${toBlock} order by block_number limit ${limits.settlements}
      ) first
    ) counted where before < ${limits.transfers} order by block`)
  return rows.map(({ block }) => Number(block))
}

export type BookedPayment = { sequence: string; id: string; usdc: string; block: string; hash: Hash }

/** The transfers that are booked as settled in these blocks, but for `except`. */
export function bookedIn(db: Database, { fromBlock, toBlock }: Blocks, except: string[]): Promise<BookedPayment[]> {
  return db.execute<BookedPayment>(sql`
    with mined as materialized (
      select id, status, sequences, block_number, tx_hash from gateway.settlement
      where block_number between ${fromBlock} and ${toBlock}
    ), named as (
      select id, unnest(sequences) as sequence from mined where status = 'confirmed'
      union all
      select mined.id, t.sequence from mined
      join gateway.foreign_payment f on f.settlement = mined.id join gateway.transfer t on t.id = f.transfer_id
      where status = 'foreign'
    )
    select t.sequence, t.id, t.usdc, block_number as block, tx_hash as hash
    from (select * from named where sequence not in (select unnest(${`{${except.join()}}`}::bigint[]))) named
    join mined using (id), lateral (
      select t.* from gateway.transfer t join gateway.progress p using (sequence)
      where sequence = named.sequence and p.settlement = named.id limit 1
    ) t`)
}

export type EventMatch = {
  index: number
  sequence: string
  usdc: string
  /** It is booked as settled by this very event. */
  booked: boolean
  /** It has yet to be settled, and will take over a payment that this database did not send. */
  awaited: boolean
}

export async function matchEvents(db: Database, events: SettledEvent[]): Promise<Map<number, EventMatch>> {
  if (events.length === 0) return new Map()
  const rows = await db.execute<EventMatch>(sql`
    select e.index, found.* from ${unnest('e', [...events.entries()], {
      index: ['int', ([index]) => index],
      id: ['uuid', ([, event]) => idDigits(event.transferId)],
      tx_hash: ['text', ([, event]) => event.txHash],
      log_index: ['int', ([, event]) => event.logIndex],
    })}, lateral (
      select sequence, coalesce(adopted.usdc, t.usdc) as usdc,
        (s.tx_hash = e.tx_hash and p.log_index = e.log_index) is true as booked,
        p.log_index is null and p.status in ('processing', 'in_review') as awaited
      from gateway.transfer t join gateway.progress p using (sequence)
      left join gateway.settlement s on s.id = p.settlement
      left join gateway.foreign_payment adopted
        on adopted.transfer_id = t.id and adopted.settlement = s.id and adopted.log_index = p.log_index
      where t.id = e.id limit 1
    ) found`)
  return new Map(rows.map((row) => [row.index, row]))
}
