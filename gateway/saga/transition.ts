import assert from 'node:assert/strict'
import { findForeignPayments } from '../records/settlements.ts'
import type { StepName, TimelineEvent } from '../records/transfers/timeline.ts'
import { atOnce, type Failure, type Progress, type Transfer } from '../records/transfers/transfer.ts'
import { amend, park, parked } from './progress.ts'
import type { Commit, Outcome } from './step.ts'
import { stepNames } from './steps.ts'

/** The state machine: where an outcome at its present step takes a transfer. */
export function transition(transfer: Transfer, outcome: Outcome, at: Date): Transfer {
  if (outcome.kind === 'waiting') {
    return amend(transfer, Object.assign({}, outcome.record, { dueAt: outcome.until }), at, outcome.event)
  }
  const { status, step, failure } = transfer.progress
  const move = (event: TimelineEvent | undefined, change: Partial<Progress>): Transfer =>
    amend(transfer, Object.assign({}, outcome.record, { retry: undefined }, change), at, event)
  if (outcome.kind === 'review') return move('sent_to_review', { status: 'in_review', dueAt: outcome.until })

  if (status === 'compensating') {
    if (outcome.kind === 'refused') return move('undo_refused', { status: 'compensation_failed', dueAt: null })
    // Screening leaves nothing to undo, so the timeline does not say that it was.
    return move(step === 'screen' ? undefined : 'undone', unwindBefore(step, failure))
  }
  if (outcome.kind === 'refused') {
    // A cancel that was accepted stays the cause, whatever stops the transfer afterwards.
    const cause = failure ?? { step, ...outcome.reason }
    return move('refused', { ...unwindBefore(step, cause), failure: cause })
  }
  const next = stepNames[stepNames.indexOf(step) + 1]
  return move('done', next ? { step: next, dueAt: atOnce } : { status: 'completed', dueAt: null })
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
