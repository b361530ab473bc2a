import { fieldProblem, Problem } from '../platform/problem.ts'
import { readBlockers } from '../records/blockers.ts'
import { type Decision, openCases } from '../records/cases.ts'
import { waitingFor } from '../records/payouts.ts'
import { sendersAsSent } from '../records/sender-details.ts'
import { openAttempt } from '../records/transfers/payout.ts'
import { loadTransfers, sequencesOfIds } from '../records/transfers/store.ts'
import type { Transfer, Verdict } from '../records/transfers/transfer.ts'
import type { DriveServices } from '../saga/drive.ts'
import { routeBlockReasonOf } from '../saga/gate.ts'
import { takeResults } from '../saga/notifications.ts'
import { bookByProvider, type Moved } from '../saga/payout/book.ts'
import { ask, payoutOf } from '../saga/payout/calls.ts'
import { stuckCase } from '../saga/payout/cases.ts'
import type { Commit } from '../saga/step.ts'

// An operator's decisions on payouts that their provider has left open.

/** Asks the provider once more, and submits nothing, so that a decision to refund meets what it says now. */
export async function askBeforeRefund(services: DriveServices, transferId: string): Promise<void> {
  const { db, providers } = services
  const [transfer] = await loadTransfers(db, await sequencesOfIds(db, [transferId]))
  const attempt = transfer && openAttempt(transfer.progress.attempts)
  const provider = transfer && providers.find(transfer.rail, transfer.provider)
  if (!attempt || attempt.state === 'conflict' || !provider) return
  if (routeBlockReasonOf(await readBlockers(db), transfer)?.isSilent) return

  const payout = payoutOf(
    provider.rules,
    transfer,
    attempt.number,
    await sendersAsSent(db, services.keyring, [transfer]),
  )
  const { answer } = await ask(provider, 'status', payout)
  if (answer.kind !== 'pending') return takeResults(services, provider, [{ key: payout.key, answer }])
  throw new Problem(
    'decision_refused',
    `${provider.name} says that this payout is pending, so it may still pay. Cancel the transfer, so that no other attempt follows, and then have it fail the payout.`,
  )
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
