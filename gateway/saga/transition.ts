import assert from 'node:assert/strict'
import { findForeignPayments } from '../records/settlements.ts'
import type { StepName, TimelineEvent } from '../records/transfers/timeline.ts'
import { dueNow, type Failure, type Progress, type Transfer } from '../records/transfers/transfer.ts'
import { amend, park, parked } from './progress.ts'
import type { Commit, Outcome } from './step.ts'
import { stepNames, steps } from './steps.ts'

/** The state machine: where an outcome at its present step takes a transfer. */
export function transition(given: Transfer, outcome: Outcome, at: Date): Transfer {
  // The timeline says that a transfer was cancelled only once that is certain. One that has its failure says so already.
  const takesEffect = outcome.kind === 'refused' && outcome.reason.code === 'cancelled' && !given.progress.failure
  const transfer = takesEffect ? amend(given, {}, at, 'cancelled') : given
  const [change, event] = move(transfer.progress, outcome)
  return amend(transfer, Object.assign({}, outcome.record, change), at, event)
}

/** What changes, and what the timeline should say of it. */
function move({ status, step, failure }: Progress, outcome: Outcome): [Partial<Progress>, TimelineEvent | undefined] {
  if (outcome.kind === 'waiting') return [{ dueAt: outcome.until }, outcome.event]
  if (outcome.kind === 'review')
    return [{ status: 'in_review', dueAt: outcome.until, retry: undefined }, 'sent_to_review']

  if (status === 'compensating' && outcome.kind === 'refused')
    return [{ status: 'compensation_failed', dueAt: null, retry: undefined }, 'undo_refused']
  // Screening leaves nothing to undo, so the timeline does not say that it was undone.
  if (status === 'compensating') return [unwindBefore(step, failure), step === 'screen' ? undefined : 'undone']
  // A cancel that was accepted stays the cause, whatever stops the transfer afterwards.
  if (outcome.kind === 'refused') return [unwindBefore(step, failure ?? { step, ...outcome.reason }), 'refused']

  const next = stepNames[stepNames.indexOf(step) + 1]
  if (next) return [{ step: next, dueAt: dueNow, retry: undefined }, 'done']
  return [{ status: 'completed', dueAt: null, retry: undefined }, 'done']
}

function unwindBefore(step: StepName, failure: Failure | undefined): Partial<Progress> {
  const previous = stepNames[stepNames.indexOf(step) - 1]
  if (previous) return { status: 'compensating', step: previous, dueAt: dueNow, failure, retry: undefined }
  return { status: isScreeningRefusal(failure) ? 'rejected' : 'compensated', dueAt: null, failure, retry: undefined }
}

const isScreeningRefusal = (failure: Failure | undefined): boolean =>
  failure?.code === 'country_blocked' || failure?.code === 'screening_rejected'

/** Books the step of each transfer that has done it, and moves each by its own outcome. No step ends in any other way. */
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

  const finished = cohort.filter(
    ({ progress }, index) => outcomes[index]?.kind === 'done' && progress.status !== 'compensating',
  )
  for (const step of steps) {
    const here = finished.filter(({ progress }) => progress.step === step.name)
    if (here.length > 0) await step.book?.(here, commit)
  }

  return cohort.map((transfer, index) =>
    transition(
      transfer,
      paidAlready.has(transfer.id) ? parked(transfer, commit) : (outcomes[index] as Outcome),
      commit.now,
    ),
  )
}
