import assert from 'node:assert/strict'
import { findForeignPayments } from '../records/settlements.ts'
import type { StepName, TimelineEvent } from '../records/transfers/timeline.ts'
import { atOnce, copyProgress, type Failure, type Progress, type Transfer } from '../records/transfers/transfer.ts'
import { amend, park, parked, withProgress } from './progress.ts'
import type { Commit, Outcome } from './step.ts'
import { stepNames } from './steps.ts'

/** The state machine: where an outcome at its present step takes a transfer. */
export function transition(given: Transfer, outcome: Outcome, at: Date): Transfer {
  // The timeline says that a transfer was cancelled only once that is certain. One that has its failure says so already.
  const takesEffect = outcome.kind === 'refused' && outcome.reason.code === 'cancelled' && !given.progress.failure
  const transfer = takesEffect ? amend(given, {}, at, 'cancelled') : given
  const progress = Object.assign(copyProgress(transfer.progress), outcome.record)
  return withProgress(transfer, progress, at, move(progress, transfer.progress, outcome))
}

/** Changes `progress`, and gives what the timeline should say of that. */
function move(progress: Progress, { status, step, failure }: Progress, outcome: Outcome): TimelineEvent | undefined {
  if (outcome.kind === 'waiting') {
    progress.dueAt = outcome.until
    return outcome.event
  }
  progress.retry = undefined
  if (outcome.kind === 'review') {
    Object.assign(progress, { status: 'in_review', dueAt: outcome.until })
    return 'sent_to_review'
  }

  if (status === 'compensating' && outcome.kind === 'refused') {
    Object.assign(progress, { status: 'compensation_failed', dueAt: null })
    return 'undo_refused'
  }
  if (status === 'compensating') {
    Object.assign(progress, unwindBefore(step, failure))
    // Screening leaves nothing to undo, so the timeline does not say that it was.
    return step === 'screen' ? undefined : 'undone'
  }
  if (outcome.kind === 'refused') {
    // A cancel that was accepted stays the cause, whatever stops the transfer afterwards.
    progress.failure = failure ?? { step, ...outcome.reason }
    Object.assign(progress, unwindBefore(step, progress.failure))
    return 'refused'
  }
  const next = stepNames[stepNames.indexOf(step) + 1]
  if (next) progress.step = next
  else progress.status = 'completed'
  progress.dueAt = next ? atOnce : null
  return 'done'
}

function unwindBefore(step: StepName, failure: Failure | undefined): Partial<Progress> {
  const previous = stepNames[stepNames.indexOf(step) - 1]
  if (previous) return { status: 'compensating', step: previous, dueAt: atOnce }
  return { status: isScreeningRefusal(failure) ? 'rejected' : 'compensated', dueAt: null }
}

const isScreeningRefusal = (failure: Failure | undefined): boolean =>
  failure?.code === 'country_blocked' || failure?.code === 'screening_rejected'

/** Moves each transfer by its own outcome. */
export async function apply(cohort: Transfer[], outcomes: Outcome[], commit: Commit): Promise<Transfer[]> {
  assert.equal(outcomes.length, cohort.length)

  // After a restore, the chain may have paid for a transfer that this database shows as not yet settled.
  const refusedEarly = cohort.filter(
    ({ progress }, index) =>
      outcomes[index]?.kind === 'refused' && progress.status !== 'compensating' && progress.step !== 'payout',
  )
  const paidAlready = await findForeignPayments(commit.tx, refusedEarly)
  const contradicted = refusedEarly.filter((transfer) => paidAlready.has(transfer.id))
  await park(contradicted, commit, 'It would be refunded, but the chain shows that it was settled.')

  return cohort.map((transfer, index) =>
    transition(
      transfer,
      paidAlready.has(transfer.id) ? parked(transfer, commit) : (outcomes[index] as Outcome),
      commit.now,
    ),
  )
}
