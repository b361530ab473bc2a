import type { Money } from '../../../ledger/index.ts'
import { credit, debit, type Entry, lockAccounts } from '../../../ledger/index.ts'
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
import type { Progress, Transfer } from '../../records/transfers/transfer.ts'
import type { Commit } from '../step.ts'
import type { PayoutEvent } from './decide.ts'
import { postFor } from './losses.ts'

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

/** Books the transfers that the rail has just sent back. A return is no compensation. */
export async function bookReturns(returned: Transfer[], { tx, now, post }: Commit): Promise<void> {
  if (returned.length === 0) return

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
}

/** What was kept on the way back is our cost, not the sender's. */
export async function bookReturnCharge(transfer: Transfer, event: PayoutEvent, commit: Commit): Promise<void> {
  if (event.kind !== 'reply' || event.answer.kind !== 'returned') return
  const { stored, progress, partner, receive } = transfer
  const { charge } = event.answer
  const hasReturned = ({ attempts }: Progress): boolean =>
    attempts.some(({ number, state }) => number === event.attempt && state === 'returned')
  if (hasReturned(stored) || !hasReturned(progress) || charge?.currency !== receive.currency || charge.amount <= 0n)
    return
  await postFor(transfer, 'return_charge', chargeEntries(partner, charge), commit)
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
