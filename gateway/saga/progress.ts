import { openCases } from '../records/cases.ts'
import type { TimelineEvent } from '../records/transfers/timeline.ts'
import {
  copyProgress,
  copyTransfer,
  type Progress,
  type Transfer,
  type UnsavedTimelineEntry,
} from '../records/transfers/transfer.ts'
import type { Commit, Outcome } from './step.ts'

const backOffFirstMs = 250

/** Changes a transfer's progress, and with an `event` adds a line to its timeline. */
export function amend(transfer: Transfer, change: Partial<Progress>, at: Date, event?: TimelineEvent): Transfer {
  const before = transfer.progress
  const progress = Object.assign(copyProgress(before), change)
  if (!event) return copyTransfer(transfer, progress, transfer.unsavedTimeline)

  progress.version += 1
  const entry: UnsavedTimelineEntry = { step: before.step, event, at }
  if (progress.status !== before.status) {
    entry.change = { from: before.status, to: progress.status, step: progress.step, version: progress.version }
  }
  return copyTransfer(transfer, progress, transfer.unsavedTimeline.concat(entry))
}

/** Waits twice as long as last time, up to `capMs`, and for ever. */
export function askAgain({ progress: { retry } }: Transfer, now: Date, capMs: number): Outcome & { kind: 'waiting' } {
  const { tries, since } = retry ?? { tries: 0, since: now.getTime() }
  return {
    kind: 'waiting',
    until: now.getTime() + Math.min(backOffFirstMs * 2 ** tries, capMs),
    record: { retry: { tries: tries + 1, since } },
  }
}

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

export const parked = (transfer: Transfer, { now }: Commit): Outcome => askAgain(transfer, now, parkedMaxMs)
