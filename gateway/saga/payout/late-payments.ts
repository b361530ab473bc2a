import type { Entry } from '../../../ledger/index.ts'
import { credit, debit, formatMoney, money, moneyJson } from '../../../ledger/index.ts'
import type { RailAnswer } from '../../../rails/index.ts'
import type { NewCase } from '../../records/cases.ts'
import { openCases } from '../../records/cases.ts'
import { overpayment, payoutLosses, receivable, writtenOff } from '../../records/chart.ts'
import { forgetAbandoned, watchAbandoned } from '../../records/payouts.ts'
import { cancelDebt, takeBackWriteOff } from '../../records/receivables.ts'
import { receiptOf } from '../../records/transfers/payout.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { amend } from '../progress.ts'
import { takeTurn } from '../settlement/receivables.ts'
import type { Commit } from '../step.ts'
import { sequencesOf } from '../step.ts'
import { instructionsOf, nextPayoutState } from './state.ts'

/** The partner did pay, so it owes nothing, nothing was lost to it, and what it has repaid already is owed back to it. */
const lossEntries = ({ partner, usdc }: Transfer, outstanding: bigint, takenBack: bigint): Entry[] => [
  debit(payoutLosses, usdc),
  credit(receivable(partner), money(outstanding, 'USDC')),
  credit(writtenOff, money(takenBack, 'USDC')),
  credit(overpayment(partner), money(usdc.amount - outstanding - takenBack, 'USDC')),
]

export const wasRefunded = ({ progress: { payout } }: Transfer): boolean =>
  payout.kind === 'rejected' || payout.kind === 'recalled' || payout.kind === 'abandoned'

/** Books the loss on those of these locked transfers that a provider has paid, in any attempt, although their sender was refunded. */
export async function bookLatePayments(
  cohort: Transfer[],
  answerFor: (transfer: Transfer) => RailAnswer,
  commit: Commit,
): Promise<Transfer[]> {
  const { tx, now, settings } = commit
  const lost: Transfer[] = []
  for (const transfer of cohort) {
    const { sequence, progress } = transfer
    if (!wasRefunded(transfer) || answerFor(transfer).kind !== 'paid') continue
    // Its partner's debt may not be booked yet.
    if (progress.status === 'compensating') {
      await watchAbandoned(tx, [sequence], now, now.getTime())
      continue
    }
    await takeTurn(commit)
    const outstanding = await cancelDebt(tx, transfer.id)
    // Repayments and write-offs both go to the oldest debt, so which of the two cleared this one says nothing.
    const takenBack = await takeBackWriteOff(tx, transfer.partner, transfer.usdc.amount - outstanding)
    const entries = lossEntries(transfer, outstanding, takenBack)
    await commit.post([{ kind: 'payout_loss', subject: sequence, entries }])
    const payout = nextPayoutState(progress.payout, answerFor(transfer), instructionsOf(progress, settings))
    lost.push(amend(transfer, { payout }, now))
  }
  await forgetAbandoned(tx, sequencesOf(lost))
  await openCases(tx, lost.map(lossCase), now)
  return lost
}

const lossCase = ({ id, provider, receive, usdc, progress }: Transfer): NewCase => ({
  kind: 'paid_after_refund',
  transferId: id,
  summary: `${provider} paid the recipient after the sender was refunded. ${formatMoney(usdc)} is booked as a loss. Recover it from the sender or the provider.`,
  evidence: { provider, receipt: receiptOf(progress.payout), paid: moneyJson(receive), loss: moneyJson(usdc) },
})
