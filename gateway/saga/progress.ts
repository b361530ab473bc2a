import { openCases } from '../records/cases.ts'
import { lockUnchanged } from '../records/transfers/store.ts'
import type { TimelineEvent } from '../records/transfers/timeline.ts'
import type { Retry, WaitCause } from '../records/transfers/transfer.ts'
import {
  copyProgress,
  copyTransfer,
  type Progress,
  type Transfer,
  type UnsavedTimelineEntry,
} from '../records/transfers/transfer.ts'
import { isStopCause } from './gate.ts'
import type { Commit, Outcome, Transact } from './step.ts'
import { Halted } from './step.ts'

const backOffFirstMs = 250

/** Changes a transfer's progress, and with an `event` adds a line to its timeline. */
export const amend = (transfer: Transfer, change: Partial<Progress>, at: Date, event?: TimelineEvent): Transfer =>
  withProgress(transfer, Object.assign(copyProgress(transfer.progress), change), at, event)

/** As `amend`, for a copy of the progress that has been changed already. */
export function withProgress(transfer: Transfer, progress: Progress, at: Date, event?: TimelineEvent): Transfer {
  const before = transfer.progress
  if (!event) return copyTransfer(transfer, progress, transfer.unsavedTimeline)

  progress.version += 1
  const entry: UnsavedTimelineEntry = { step: before.step, event, at }
  if (progress.status !== before.status) {
    entry.change = { from: before.status, to: progress.status, step: progress.step, version: progress.version }
  }
  return copyTransfer(transfer, progress, transfer.unsavedTimeline.concat(entry))
}

/** Waits twice as long as last time, up to `capMs`, and for ever. */
export function backOff(
  { progress: { retry } }: Transfer,
  now: Date,
  capMs: number,
  cause?: WaitCause,
  firstMs = backOffFirstMs,
): { dueAt: number; retry: Retry } {
  // Time spent stopped is not time spent waiting for an answer.
  const { tries, since } = retry && !isStopCause(retry.cause) ? retry : { tries: 0, since: now.getTime() }
  return { dueAt: now.getTime() + Math.min(firstMs * 2 ** tries, capMs), retry: { tries: tries + 1, since, cause } }
}

/** A wait, as a step's outcome. */
export const waiting = ({ dueAt, retry }: Pick<Progress, 'dueAt' | 'retry'>): Outcome => ({
  kind: 'waiting',
  until: dueAt,
  record: { retry },
})

/**
 * One compare-and-set commit on a cohort. `change` gets the transfers that nobody has touched since they were read.
 * The others come back as they now stand.
 */
export const commitCohort = (
  transact: Transact,
  cohort: Transfer[],
  change: (unchanged: Transfer[], commit: Commit) => Promise<Transfer[]>,
): Promise<Transfer[]> =>
  transact(async (commit) => {
    const { unchanged, overtaken, halted } = await lockUnchanged(commit.tx, cohort)
    if (halted) throw new Halted()
    if (unchanged.length === 0) return overtaken
    return overtaken.concat(await commit.saveAndKeep(await change(unchanged, commit)))
  })

const parkedMaxMs = 60_000

/** Sets transfers aside with a case. They are still tried again, so a fault that passes needs nobody. */
export async function park(cohort: Transfer[], commit: Commit, cause: string, evidence = {}): Promise<Outcome[]> {
  const cases = cohort.map(({ id, progress }) => ({
    kind: 'transfer_error' as const,
    transferId: id,
    summary: `The transfer cannot get past ${progress.step}. ${cause}`,
    evidence: { step: progress.step, status: progress.status, ...evidence },
  }))
  await openCases(commit.tx, cases, commit.now)
  return cohort.map((transfer) => parked(transfer, commit))
}

export const parked = (transfer: Transfer, { now }: Commit): Outcome => waiting(backOff(transfer, now, parkedMaxMs))
