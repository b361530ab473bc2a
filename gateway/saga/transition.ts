import { copyProgress, copyTransfer } from '../transfers/copy.ts'
import {
  atOnce,
  type Failure,
  type Happening,
  type Mark,
  type Progress,
  type Remarks,
  type StepName,
  stepNames,
  type Transfer,
} from '../transfers/transfer.ts'
import type { Outcome } from './step.ts'

const backOffFirstMs = 250

/** The state machine: where an outcome at its present step takes a transfer. */
export function transition(transfer: Transfer, outcome: Outcome, at: Date): Transfer {
  const { status, step } = transfer.progress
  const move = (happening: Happening | undefined, change: Partial<Progress>): Transfer =>
    amend(transfer, Object.assign({}, outcome.record, change), at, happening)
  if (outcome.kind === 'waiting') return move(outcome.happening, { dueAt: outcome.until })

  const { waiting: _over, ...remarks } = outcome.record?.remarks ?? transfer.progress.remarks
  if (outcome.kind === 'review') return move('sent_to_review', { status: 'in_review', dueAt: outcome.until, remarks })

  if (status === 'compensating') {
    if (outcome.kind === 'refused') return move('undo_refused', { status: 'compensation_failed', dueAt: null, remarks })
    // Screening leaves nothing to undo, so the timeline does not say that it was.
    return move(step === 'screen' ? undefined : 'undone', { ...unwindBefore(step, remarks), remarks })
  }
  if (outcome.kind === 'refused') {
    // A cancel that was accepted stays the cause, whatever stops the transfer afterwards.
    const failed: Remarks = { ...remarks, failure: remarks.failure ?? { step, ...outcome.reason } }
    return move('refused', { ...unwindBefore(step, failed), remarks: failed })
  }
  const next = stepNames[stepNames.indexOf(step) + 1]
  return move('done', next ? { step: next, dueAt: atOnce, remarks } : { status: 'completed', dueAt: null, remarks })
}

/** Changes a transfer's progress, and with a `happening` adds a line to its timeline. */
export function amend(transfer: Transfer, change: Partial<Progress>, at: Date, happening?: Happening): Transfer {
  const before = transfer.progress
  const progress = Object.assign(copyProgress(before), change)
  if (!happening) return copyTransfer(transfer, progress, transfer.unsaved)

  progress.version += 1
  const mark: Mark = { step: before.step, happening, at }
  if (progress.status !== before.status) {
    mark.change = { from: before.status, to: progress.status, step: progress.step, version: progress.version }
  }
  return copyTransfer(transfer, progress, transfer.unsaved.concat(mark))
}

/** Waits twice as long as last time, up to `capMs`, and for ever. */
export function askAgain({ progress: { remarks } }: Transfer, now: Date, capMs: number): Outcome & { kind: 'waiting' } {
  const { tries, since } = remarks.waiting ?? { tries: 0, since: now.getTime() }
  return {
    kind: 'waiting',
    until: now.getTime() + Math.min(backOffFirstMs * 2 ** tries, capMs),
    record: { remarks: { ...remarks, waiting: { tries: tries + 1, since } } },
  }
}

function unwindBefore(step: StepName, { failure }: Remarks): Partial<Progress> {
  const previous = stepNames[stepNames.indexOf(step) - 1]
  if (previous) return { status: 'compensating', step: previous, dueAt: atOnce }
  return { status: isScreeningRefusal(failure) ? 'rejected' : 'compensated', dueAt: null }
}

const isScreeningRefusal = (failure: Failure | undefined): boolean =>
  failure?.code === 'country_blocked' || failure?.code === 'screening_rejected'
