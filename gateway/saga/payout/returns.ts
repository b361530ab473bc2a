import { credit, debit, type Entry, lockAccounts, type Money, money } from '../../../ledger/index.ts'
import { type NewCase, openCases } from '../../records/cases.ts'
import {
  blockedFunds,
  chargesOwed,
  corridorFees,
  fxPosition,
  fxSpread,
  networkFees,
  overpayment,
  providerCharges,
  receivable,
  suspense,
  vault,
} from '../../records/chart.ts'
import { changeDebts, outstandingFor } from '../../records/receivables.ts'
import type { Progress, Transfer } from '../../records/transfers/transfer.ts'
import { blockedCase, withBlocked } from '../blocked-funds.ts'
import { amend } from '../progress.ts'
import type { Commit } from '../step.ts'
import type { PayoutEvent } from './decide.ts'
import { postFor } from './losses.ts'

interface Share {
  principal: Money
  usdc: Money
}

/** What is left of a transfer's principal and USDC, after any parts that have come back. */
function keptOf({ principal, usdc, progress: { returned } }: Transfer): Share {
  const less = ({ amount, currency }: Money, part = '0'): Money => money(amount - BigInt(part), currency)
  return { principal: less(principal, returned?.principal), usdc: less(usdc, returned?.usdc) }
}

/** What a whole return gives the sender. */
export const refundOf = (transfer: Transfer): Money =>
  money(transfer.send.amount - transfer.principal.amount + keptOf(transfer).principal.amount, transfer.send.currency)

export const returnedPartOf = ({ receive, progress: { returned } }: Pick<Transfer, 'receive' | 'progress'>): Money =>
  money(
    Object.values(returned?.parts ?? {}).reduce((sum, part) => sum + BigInt(part), 0n),
    receive.currency,
  )

/** The swap is undone at its own rate. */
const unswapEntries = (partner: string, { principal, usdc }: Share): Entry[] => [
  debit(receivable(partner), usdc),
  credit(fxPosition, usdc),
  debit(fxPosition, principal),
]

/** The partner owes the original USDC, and the sender gets back the principal and every fee. */
const returnEntries = (transfer: Transfer, frozen: boolean): Entry[] => [
  ...unswapEntries(transfer.partner, keptOf(transfer)),
  debit(corridorFees, transfer.fees.corridor),
  debit(networkFees, transfer.fees.network),
  debit(fxSpread, transfer.fees.fxSpread),
  credit(transfer.progress.isBlocked ? blockedFunds : frozen ? suspense : transfer.account, refundOf(transfer)),
]

/** The share of the principal and of the USDC that the transfer's returned parts now call for, beyond what is booked. */
export function unbookedShareOf(transfer: Transfer): Share {
  const kept = keptOf(transfer)
  const roundedDown = (of: keyof Share): Money => {
    const { amount, currency } = transfer[of]
    return money(
      (amount * returnedPartOf(transfer).amount) / transfer.receive.amount - (amount - kept[of].amount),
      currency,
    )
  }
  return { principal: roundedDown('principal'), usdc: roundedDown('usdc') }
}

/** Books a change in what has come back of a payment, either way. The fees stay, since the rest was paid. */
export async function bookPartReturn(transfer: Transfer, share: Share, commit: Commit): Promise<void> {
  const { id, account, partner } = transfer
  const outstanding = (await outstandingFor(commit.tx, id)) ?? 0n
  // What the partner has repaid of a debt that is now taken back is owed to it.
  const repaid = money(outstanding + share.usdc.amount < 0n ? -(outstanding + share.usdc.amount) : 0n, 'USDC')
  const entries = [
    ...unswapEntries(partner, share),
    credit(account, share.principal),
    debit(receivable(partner), repaid),
    credit(overpayment(partner), repaid),
  ]
  await postFor(transfer, 'part_return', entries, commit)
  await changeDebts(commit.tx, [{ transfer, usdc: share.usdc.amount }], commit.now)
}

/** A provider may pay a transfer although it was blocked. If that payment comes back, it is blocked then. */
export const withReturnBlocked = (transfer: Transfer, now: Date): Transfer =>
  transfer.progress.isBlocked ? amend(transfer, withBlocked(refundOf(transfer)), now) : transfer

/** Books the transfers that the rail has just sent back. A return is no compensation. */
export async function bookReturns(returned: Transfer[], { tx, now, chart, post }: Commit): Promise<void> {
  if (returned.length === 0) return

  // The same commit may go on to book a loss under the vault's lock, which must not be taken after a sender's.
  const senders = await lockAccounts(tx, [chart(vault, 'USDC'), ...returned.map((transfer) => transfer.account)])
  const isFrozen = (transfer: Transfer): boolean => senders.get(transfer.account)?.frozen === true
  await post(
    returned.map((transfer) => ({
      kind: 'return',
      subject: transfer.sequence,
      entries: returnEntries(transfer, isFrozen(transfer)),
    })),
  )
  await changeDebts(
    tx,
    returned.map((transfer) => ({ transfer, usdc: keptOf(transfer).usdc.amount })),
    now,
  )
  const cases = returned.flatMap((transfer) => {
    if (transfer.progress.isBlocked) return blockedCase(transfer, refundOf(transfer))
    return isFrozen(transfer) ? suspenseCase(transfer) : []
  })
  await openCases(tx, cases, now)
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
