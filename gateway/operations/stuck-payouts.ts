import { fieldProblem, Problem } from '../platform/problem.ts'
import type { Decision } from '../records/cases.ts'
import { openCases } from '../records/cases.ts'
import { waitingFor } from '../records/payouts.ts'
import { openAttempt } from '../records/transfers/payout.ts'
import { loadTransfers, lockTransfers, sequencesOfIds } from '../records/transfers/store.ts'
import type { Transfer, Verdict } from '../records/transfers/transfer.ts'
import { atOnce } from '../records/transfers/transfer.ts'
import { withCommit } from '../saga/commit.ts'
import type { DriveServices } from '../saga/drive.ts'
import { askNow } from '../saga/drive.ts'
import { bookByProvider, type Moved } from '../saga/payout/book.ts'
import { stuckCase } from '../saga/payout/cases.ts'
import { isAtPayout } from '../saga/payout/decide.ts'
import { amend } from '../saga/progress.ts'
import type { Commit } from '../saga/step.ts'
import { sequencesOf } from '../saga/step.ts'

// An operator's decisions on payouts that their provider has left open.

/** Has the provider asked once more, so that a decision to refund meets what it says now. */
export async function askBeforeRefund(services: DriveServices, transferId: string): Promise<void> {
  const due = await withCommit(services, async ({ tx, now, save }) => {
    const waiting = (await lockTransfers(tx, await sequencesOfIds(tx, [transferId]))).filter(
      ({ progress }) => isAtPayout(progress) && progress.dueAt !== null && openAttempt(progress.attempts),
    )
    return save(waiting.map((transfer) => amend(transfer, { dueAt: atOnce }, now)))
  })
  await askNow(services, sequencesOf(due))
}

export async function recordVerdict(
  transfer: Transfer,
  { decision, receipt = '' }: { decision: Decision; receipt?: string },
  services: Pick<DriveServices, 'providers' | 'jobs' | 'lists'>,
  commit: Commit,
): Promise<unknown> {
  const verdict: Verdict = decision === 'refund' ? { decision } : { decision: 'paid', receipt }
  const [moved] = (await bookByProvider([transfer], { kind: 'verdict', verdict }, services, commit)) as [Moved]
  if (moved.objection) throw new Problem('decision_refused', moved.objection)
  if (decision === 'paid' && !receipt)
    throw fieldProblem(
      'invalid_request',
      'receipt',
      'Give the provider’s receipt. The sender is shown it, and never your reason.',
    )
  return commit.save([moved.transfer])
}

/** For a provider that will not be back: gives each payout that waits for it a case, on which it can be decided. */
export async function escalateOutage(name: string, { tx, now }: Commit): Promise<void> {
  const waiting = await loadTransfers(tx, await waitingFor(tx, ['rail_down']))
  const stranded = waiting.filter(({ provider, progress }) => provider === name && progress.step === 'payout')
  await openCases(
    tx,
    stranded.map((transfer) => stuckCase(transfer, `${name} is down. Ask it what became of the payout.`)),
    now,
  )
}
