import { fieldProblem, Problem } from '../platform/problem.ts'
import type { Decision } from '../records/cases.ts'
import { openCases } from '../records/cases.ts'
import { waitingFor } from '../records/payouts.ts'
import { loadTransfers, lockTransfers, sequencesOfIds } from '../records/transfers/store.ts'
import type { Transfer } from '../records/transfers/transfer.ts'
import { atOnce } from '../records/transfers/transfer.ts'
import { withCommit } from '../saga/commit.ts'
import type { DriveServices } from '../saga/drive.ts'
import { askNow } from '../saga/drive.ts'
import { stuckCase } from '../saga/payout/cases.ts'
import { amend } from '../saga/progress.ts'
import type { Commit } from '../saga/step.ts'
import { sequencesOf } from '../saga/step.ts'

// An operator's decisions on payouts that their provider has left open.

/** A submission from a process that has since died may still be on its way to the provider for this long. */
const submissionsStopMs = 10_000

const cannot = (detail: string): Problem => new Problem('decision_refused', detail)

/** Has the provider asked once more, so that a decision to refund meets what it says now. */
export async function askBeforeRefund(services: DriveServices, transferId: string): Promise<void> {
  const due = await withCommit(services, async ({ tx, now, save }) => {
    const waiting = (await lockTransfers(tx, await sequencesOfIds(tx, [transferId]))).filter(
      ({ progress }) =>
        progress.status === 'processing' && progress.dueAt !== null && progress.payout.kind !== 'failed',
    )
    return save(waiting.map((transfer) => amend(transfer, { dueAt: atOnce }, now)))
  })
  await askNow(services, sequencesOf(due))
}

/** The saga carries a verdict out after one last question, and the provider's answer to that outranks it. */
export function recordVerdict(
  transfer: Transfer,
  { decision, receipt }: { decision: Decision; receipt?: string },
  { now, save }: Commit,
): Promise<unknown> {
  const { status, step, payout, retry } = transfer.progress
  if (status !== 'processing' || step !== 'payout')
    throw cannot('The rail has answered meanwhile. Read the transfer again.')

  if (decision === 'refund') {
    if (payout.kind === 'accepted' && retry?.cause === 'pending') {
      throw cannot(
        `${transfer.provider} says that this payout is pending, so it may still pay. Have it fail or cancel the payout, and the sender is refunded.`,
      )
    }
    return save([amend(transfer, { dueAt: now.getTime() + submissionsStopMs, verdict: { decision } }, now)])
  }
  if (payout.kind === 'unsent') throw cannot('This payout was never submitted, so it cannot have been paid.')
  if (payout.kind === 'failed') throw cannot(`${transfer.provider} says that it did not pay the last attempt.`)
  if (!receipt)
    throw fieldProblem(
      'invalid_request',
      'receipt',
      'Give the provider’s receipt. The sender is shown it, and never your reason.',
    )
  return save([amend(transfer, { dueAt: atOnce, verdict: { decision: 'paid', receipt } }, now)])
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
