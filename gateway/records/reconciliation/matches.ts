import type { SQL } from 'drizzle-orm'
import { sql } from 'drizzle-orm'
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

// A condition for `unseenTransfers`.

export const endedOn = (rail: RailName, statuses: readonly Status[]): SQL =>
  sql`t.rail = ${rail} and p.status in ${statuses}`
