import { credit, debit, type Entry, lockAccounts } from '../../../ledger/index.ts'
import type { RailAnswer } from '../../../rails/index.ts'
import { type NewCase, openCases } from '../../records/cases.ts'
import { corridorFees, fxPosition, fxSpread, networkFees, receivable, suspense } from '../../records/chart.ts'
import { openReceivables } from '../../records/receivables.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { amend } from '../progress.ts'
import type { Commit } from '../step.ts'
import { rejectionMessages } from './judge.ts'
import { nextPayoutState } from './state.ts'

/** The partner owes the original USDC, and the sender gets back the principal and every fee. */
const returnEntries = ({ account, partner, send, principal, fees, usdc }: Transfer, frozen: boolean): Entry[] => [
  debit(receivable(partner), usdc),
  credit(fxPosition, usdc),
  debit(fxPosition, principal),
  debit(corridorFees, fees.corridor),
  debit(networkFees, fees.network),
  debit(fxSpread, fees.fxSpread),
  credit(frozen ? suspense : account, send),
]

/** Books those that the rail has sent back, which must be completed. A return is a new event, not a compensation. */
export async function bookReturns(
  cohort: Transfer[],
  answerOf: (transfer: Transfer) => RailAnswer,
  { tx, now, post }: Commit,
): Promise<Transfer[]> {
  const returned = cohort.filter((transfer) => answerOf(transfer).kind === 'returned')
  if (returned.length === 0) return cohort

  const senders = await lockAccounts(
    tx,
    returned.map((transfer) => transfer.account),
  )
  const isFrozen = (transfer: Transfer): boolean => senders.get(transfer.account)?.frozen === true
  await post(
    returned.map((transfer) => ({
      kind: 'return',
      subject: transfer.sequence,
      entries: returnEntries(transfer, isFrozen(transfer)),
    })),
  )
  await openReceivables(tx, returned, now)
  await openCases(tx, returned.filter(isFrozen).map(suspenseCase), now)

  return cohort.map((transfer) => {
    const answer = answerOf(transfer)
    if (answer.kind !== 'returned') return transfer
    const message = `The rail sent the payment back. ${rejectionMessages[answer.code] ?? ''}`.trim()
    const failure = { step: 'payout', code: answer.code, message, nativeCode: answer.nativeCode } as const
    const payout = nextPayoutState(transfer.progress.payout, answer, transfer.progress)
    return amend(transfer, { status: 'returned', payout, failure }, now, 'returned')
  })
}

const suspenseCase = ({ id }: Transfer): NewCase => ({
  kind: 'return_in_suspense',
  transferId: id,
  summary: 'The payment came back while the sender’s account was frozen. Unfreeze it, then retry.',
  evidence: { account: suspense },
})
