import { type Money, money } from '../../../ledger/index.ts'
import type { RailName, StatementLine } from '../../../rails/index.ts'
import type { BreakKind, Finding } from '../../records/reconciliation/break.ts'
import type { LineMatch } from '../../records/reconciliation/matches.ts'
import { transferIdOfKey } from '../../records/transfers/payout.ts'
import type { Status } from '../../records/transfers/transfer.ts'

const refunding: Status[] = ['compensating', 'compensation_failed', 'compensated', 'rejected']

/** A transfer that is still moving forward has yet to hear what the line says, which is no break. */
export function judgeLine(
  rail: RailName,
  line: StatementLine,
  match: LineMatch | undefined,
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
