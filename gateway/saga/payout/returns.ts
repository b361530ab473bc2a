import type { Money, NewJournal } from '../../../ledger/index.ts'
import { credit, debit, type Entry, lockAccounts } from '../../../ledger/index.ts'
import type { RailAnswer } from '../../../rails/index.ts'
import { type NewCase, openCases } from '../../records/cases.ts'
import {
  chargesOwed,
  corridorFees,
  fxPosition,
  fxSpread,
  networkFees,
  providerCharges,
  receivable,
  suspense,
} from '../../records/chart.ts'
import { openReceivables } from '../../records/receivables.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { amend } from '../progress.ts'
import type { Commit } from '../step.ts'
import { rejectionMessages } from './judge.ts'
import { instructionsOf, nextPayoutState } from './state.ts'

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

/** Books those of the completed that the rail has sent back. A return is a new event, not a compensation. */
export async function bookReturns(
  cohort: Transfer[],
  answerOf: (transfer: Transfer) => RailAnswer,
  { tx, now, post, settings }: Commit,
): Promise<Transfer[]> {
  const isReturned = (transfer: Transfer): boolean =>
    transfer.progress.status === 'completed' && answerOf(transfer).kind === 'returned'
  const returned = cohort.filter((transfer) => isReturned(transfer))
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
  await post(returned.flatMap((transfer) => chargeJournal(transfer, answerOf(transfer))))
  await openReceivables(tx, returned, now)
  await openCases(tx, returned.filter(isFrozen).map(suspenseCase), now)

  return cohort.map((transfer) => {
    const answer = answerOf(transfer)
    if (answer.kind !== 'returned' || !isReturned(transfer)) return transfer
    const message = `The rail sent the payment back. ${rejectionMessages[answer.code] ?? ''}`.trim()
    const failure = { step: 'payout', code: answer.code, message, nativeCode: answer.nativeCode } as const
    const payout = nextPayoutState(transfer.progress.payout, answer, instructionsOf(transfer.progress, settings))
    return amend(transfer, { status: 'returned', payout, failure }, now, 'returned')
  })
}

/** What was kept on the way back is our cost, not the sender's. */
function chargeJournal({ sequence, partner, receive }: Transfer, answer: RailAnswer): NewJournal[] {
  const charge = answer.kind === 'returned' ? answer.charge : undefined
  if (charge?.currency !== receive.currency || charge.amount <= 0n) return []
  return [{ kind: 'return_charge', subject: sequence, entries: chargeEntries(partner, charge) }]
}

/** A provider takes its charges from the partner's money, so we owe them to the partner. */
export const chargeEntries = (partner: string, charge: Money): Entry[] => [
  debit(providerCharges, charge),
  credit(chargesOwed(partner), charge),
]

const suspenseCase = ({ id }: Transfer): NewCase => ({
  kind: 'return_in_suspense',
  transferId: id,
  summary: 'The payment came back while the sender’s account was frozen. Unfreeze it, then retry.',
  evidence: { account: suspense },
})
