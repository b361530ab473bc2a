import { sql } from 'drizzle-orm'
import { type Currency, type Money, money, unnest } from '../../ledger/index.ts'
import type { RailName, StatementLine } from '../../rails/index.ts'
import type { Database } from '../database/connect.ts'
import { idDigits } from '../ids.ts'
import { transferIdOfKey } from '../saga/ask-rail.ts'
import type { Status } from '../transfers/transfer.ts'
import type { BreakKind, Finding } from './break.ts'

export type Match = { index: number; sequence: string; receive: string; currency: Currency; status: Status }

const refunding: Status[] = ['compensating', 'compensation_failed', 'compensated', 'rejected']

/** Pairs each line with the transfer on this rail that its key names. */
export async function matchLines(
  db: Database,
  rail: RailName,
  lines: StatementLine[],
): Promise<[StatementLine, Match | undefined][]> {
  const ids = lines.map((line) => transferIdOfKey(line.key))
  const rows = await db.execute<Match>(sql`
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

/** A transfer that is still moving forward has yet to hear what the line says, which is no break. */
export function judgeLine(
  rail: RailName,
  line: StatementLine,
  match: Match | undefined,
  isRepeat: boolean,
): Finding | undefined {
  if (!match) return finding('payout_unknown', rail, line, 'but the database has no such transfer on that rail')
  if (isRepeat) return finding('payout_differs', rail, line, 'for the second time')
  if (refunding.includes(match.status)) return finding('payout_differs', rail, line, 'but its sender is refunded')

  const receive = money(BigInt(match.receive), match.currency)
  const fits = receive.amount === line.amount.amount && receive.currency === line.amount.currency
  return fits ? undefined : finding('payout_differs', rail, line, 'but not with its amount', receive)
}

export const unbookedReturn = (rail: RailName, line: StatementLine): Finding =>
  finding('return_unbooked', rail, line, 'but the transfer still stands as completed')

function finding(kind: BreakKind, rail: RailName, line: StatementLine, fault: string, expected?: Money): Finding {
  return {
    kind,
    transferId: transferIdOfKey(line.key),
    about: `${rail} ${line.kind} ${line.receipt}`,
    detail: `${rail}’s statement shows ${line.key} as ${line.kind}, with receipt ${line.receipt}, ${fault}.`,
    amounts: { expected: expected ?? money(0n, line.amount.currency), actual: line.amount },
  }
}
