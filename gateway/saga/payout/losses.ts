// A provider may pay under a key that it had closed, when the recipient is owed nothing more. Each such payment is a loss in the books.
import { credit, debit, type Entry, formatMoney, journalsOf, money, moneyJson } from '../../../ledger/index.ts'
import { type NewCase, openCases } from '../../records/cases.ts'
import { overpayment, payoutLosses, receivable, writtenOff } from '../../records/chart.ts'
import { cancelDebt, reopenDebt, takeBackWriteOff } from '../../records/receivables.ts'
import type { Attempt } from '../../records/transfers/payout.ts'
import type { Progress, Transfer } from '../../records/transfers/transfer.ts'
import { lockVault } from '../settlement/receivables.ts'
import type { Commit } from '../step.ts'

const paymentsOf = ({ attempts }: Progress): Attempt[] => attempts.filter(({ state }) => state === 'paid')

/** How many payments are losses. None counts until the transfer's own journals are posted, its partner's debt included. */
function lossesOf(progress: Progress): number {
  const { status, step } = progress
  if (status === 'processing' || status === 'in_review' || (status === 'compensating' && step === 'settle')) return 0
  return Math.max(paymentsOf(progress).length - (status === 'completed' ? 1 : 0), 0)
}

/** Books each loss that these locked transfers have gained since they were stored, and takes back each that has returned. */
export async function bookLosses(cohort: Transfer[], commit: Commit): Promise<void> {
  for (const transfer of cohort) {
    const [booked, losses] = [lossesOf(transfer.stored), lossesOf(transfer.progress)]
    if (booked === losses) continue
    await lockVault(commit)
    // The first payment after a refund is the one that the partner was settled for. It was sent nothing for any other.
    const isSettledFor = (index: number): boolean => index === 0 && transfer.progress.status !== 'completed'
    for (let index = booked; index < losses; index++)
      await postFor(transfer, 'payout_loss', await lossEntries(transfer, isSettledFor(index), commit), commit)
    for (let index = losses; index < booked; index++)
      await postFor(
        transfer,
        'payout_loss_returned',
        await returnEntries(transfer, isSettledFor(index), commit),
        commit,
      )
    if (losses > booked) await openCases(commit.tx, [lossCase(transfer)], commit.now)
  }
}

/** The ledger takes one journal of a kind for a transfer, so a further one names it in its memo. */
export async function postFor(
  { id, sequence }: Transfer,
  kind: string,
  entries: Entry[],
  { tx, post }: Commit,
): Promise<void> {
  const isFirst = !(await journalsOf(tx, { subject: sequence })).some((journal) => journal.kind === kind)
  await post([{ kind, entries, ...(isFirst ? { subject: sequence } : { memo: id }) }])
}

async function lossEntries({ id, partner, usdc }: Transfer, isSettledFor: boolean, { tx }: Commit): Promise<Entry[]> {
  if (!isSettledFor) return [debit(payoutLosses, usdc), credit(overpayment(partner), usdc)]
  // The partner did pay, so it owes nothing, nothing was lost to it, and what it has repaid already is owed back to it.
  const outstanding = await cancelDebt(tx, id)
  // Repayments and write-offs both go to the oldest debt, so which of the two cleared this one says nothing.
  const takenBack = await takeBackWriteOff(tx, partner, usdc.amount - outstanding)
  return [
    debit(payoutLosses, usdc),
    credit(receivable(partner), money(outstanding, 'USDC')),
    credit(writtenOff, money(takenBack, 'USDC')),
    credit(overpayment(partner), money(usdc.amount - outstanding - takenBack, 'USDC')),
  ]
}

async function returnEntries({ id, partner, usdc }: Transfer, isSettledFor: boolean, { tx }: Commit): Promise<Entry[]> {
  if (isSettledFor) await reopenDebt(tx, id)
  return [debit(isSettledFor ? receivable(partner) : overpayment(partner), usdc), credit(payoutLosses, usdc)]
}

function lossCase({ id, provider, partner, receive, usdc, progress }: Transfer): NewCase {
  const receipts = paymentsOf(progress).map(({ receipt }) => receipt)
  const evidence = { provider, paid: moneyJson(receive), loss: moneyJson(usdc) }
  if (receipts.length === 1) {
    const summary = `${provider} has paid the recipient, and the sender is refunded too. ${formatMoney(usdc)} is booked as a loss. Recover it from the sender or the provider.`
    return { kind: 'paid_after_refund', transferId: id, summary, evidence: { ...evidence, receipt: receipts[0] } }
  }
  const summary = `${provider} paid the recipient again, under a key that it had closed. ${formatMoney(usdc)} is booked as a loss, and is owed to ${partner}. Recover it from the recipient or the provider.`
  return { kind: 'paid_twice', transferId: id, summary, evidence: { ...evidence, receipts } }
}
