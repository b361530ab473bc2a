import { openCases } from '../records/cases.ts'
import { lockUnchanged } from '../records/transfers/store.ts'
import type { TimelineEvent } from '../records/transfers/timeline.ts'
import type { Progress, Retry, Transfer, UnsavedTimelineEntry, WaitCause } from '../records/transfers/transfer.ts'
import { progressWith, transferOf } from '../records/transfers/transfer.ts'
import { isBlockCause } from './gate.ts'
import { type Commit, Halted, type Outcome, type Transact } from './step.ts'

const backOffFirstMs = 250

/** Changes a transfer's progress, and with an `event` adds a line to its timeline. */
export function amend(transfer: Transfer, change: Partial<Progress>, at: Date, event?: TimelineEvent): Transfer {
  const before = transfer.progress
  const progress = progressWith(before, change)
  if (!event) return transferOf(transfer, progress, transfer.stored, transfer.unsavedTimeline)

  progress.version += 1
  const entry: UnsavedTimelineEntry = { step: before.step, event, at }
  const from = before.version === 0 ? null : before.status
  if (progress.status !== from)
    entry.change = { from, to: progress.status, step: progress.step, version: progress.version }
  return transferOf(transfer, progress, transfer.stored, transfer.unsavedTimeline.concat(entry))
}

/** Waits twice as long as last time, up to `capMs`, and for ever. */
export function backOff(
  { progress: { retry } }: Transfer,
  now: Date,
  capMs: number,
  cause?: WaitCause,
  firstMs = backOffFirstMs,
): { dueAt: number; retry: Retry } {
  // Time spent blocked does not count as time spent waiting for an answer.
  const { tries, since } = retry && !isBlockCause(retry.cause) ? retry : { tries: 0, since: now.getTime() }
  return { dueAt: now.getTime() + Math.min(firstMs * 2 ** tries, capMs), retry: { tries: tries + 1, since, cause } }
}

/** A wait, as a step's outcome. */
export const waiting = ({ dueAt, retry }: Pick<Progress, 'dueAt' | 'retry'>): Outcome => ({
  kind: 'waiting',
  until: dueAt,
  record: { retry },
})

/** One compare-and-set commit on a cohort. `change` gets the transfers that nobody has changed since they were read. */
export const commitCohort = (
  transact: Transact,
  cohort: Transfer[],
  change: (unchanged: Transfer[], commit: Commit) => Promise<Transfer[]>,
): Promise<void> =>
  transact(async (commit) => {
    const { unchanged, stale, halted } = await lockUnchanged(commit.tx, cohort)
    if (halted) throw new Halted()
    await commit.requeue(stale)
    if (unchanged.length > 0) await commit.save(await change(unchanged, commit))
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
