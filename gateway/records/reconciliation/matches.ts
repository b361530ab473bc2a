import type { SQL } from 'drizzle-orm'
import { sql } from 'drizzle-orm'
import type { SettledEvent } from '../../../chain/index.ts'
import type { Currency } from '../../../ledger/index.ts'
import { anyOf, unnest } from '../../../ledger/index.ts'
import type { RailName, StatementLine } from '../../../rails/index.ts'
import type { Database } from '../../platform/database.ts'
import { idDigits } from '../../platform/ids.ts'
import { transferIdOfKey } from '../transfers/payout.ts'
import type { Status } from '../transfers/transfer.ts'

export async function postedSince(
  db: Database,
  kind: string,
  sequences: number[],
  sinceMs: number,
): Promise<Set<number>> {
  const rows = await db.execute<{ subject: string }>(sql`
    select subject from ledger.journal
    where subject = ${anyOf(sequences, 'bigint')} and kind = ${kind} and posted_at > ${new Date(sinceMs).toISOString()}`)
  return new Set(rows.map(({ subject }) => Number(subject)))
}

export type LineMatch = { index: number; sequence: string; receive: string; currency: Currency; status: Status }

/** Pairs each line with the transfer on this rail that its key names. */
export async function matchLines(
  db: Database,
  rail: RailName,
  lines: StatementLine[],
): Promise<[StatementLine, LineMatch | undefined][]> {
  const ids = lines.map((line) => transferIdOfKey(line.key))
  const rows = await db.execute<LineMatch>(sql`
    select line.index, sequence, t.receive, t.receive_currency as currency, p.status
    from ${unnest('line', [...ids.entries()], {
      index: ['int', ([index]) => index],
      id: ['uuid', ([, id]) => (id ? idDigits(id) : null)],
    })}
    join gateway.transfer t on t.id = line.id and t.rail = ${rail}
    join gateway.progress p using (sequence)`)
  const matches = new Map(rows.map((row) => [row.index, row]))
  return lines.map((line, index) => [line, matches.get(index)])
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
  const rows = await db.execute<EventMatch>(sql`
    select e.index, sequence, coalesce(adopted.usdc, t.usdc) as usdc,
      (s.tx_hash = e.tx_hash and p.log_index = e.log_index) is true as booked,
      p.log_index is null and p.status in ('processing', 'in_review') as awaited
    from ${unnest('e', [...events.entries()], {
      index: ['int', ([index]) => index],
      id: ['uuid', ([, event]) => idDigits(event.transferId)],
      tx_hash: ['text', ([, event]) => event.txHash],
      log_index: ['int', ([, event]) => event.logIndex],
    })}
    join gateway.transfer t on t.id = e.id
    join gateway.progress p using (sequence)
    left join gateway.settlement s on s.id = p.settlement
    left join gateway.foreign_payment adopted
      on adopted.transfer_id = t.id and adopted.settlement = s.id and adopted.log_index = p.log_index`)
  return new Map(rows.map((row) => [row.index, row]))
}

// Conditions for `unseenTransfers`.

export const settledBy = (block: number): SQL => sql`(p.step = 'payout' or p.log_index is not null)
    and not exists (select from gateway.settlement s where s.id = p.settlement and s.block_number > ${block})`

export const endedOn = (rail: RailName, statuses: readonly Status[]): SQL =>
  sql`t.rail = ${rail} and p.status in ${statuses}`
