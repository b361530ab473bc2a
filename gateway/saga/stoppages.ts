import type { Database } from '../platform/database.ts'
import type { Jobs } from '../platform/jobs.ts'
import type { Stoppages } from '../records/stoppages.ts'
import { outageOf, pauseOf, readStoppages } from '../records/stoppages.ts'
import type { Transfer, WaitCause } from '../records/transfers/transfer.ts'
import type { OutageJob } from './queues.ts'
import { outageQueue } from './queues.ts'
import type { Outcome } from './step.ts'

/** What keeps a transfer from its provider until something wakes it. */
export const stopCauses = ['frozen', 'paused', 'rail_down', 'screening'] as const satisfies WaitCause[]

export const isStopCause = (cause: WaitCause | undefined): boolean => stopCauses.some((each) => each === cause)

export interface Stop {
  cause: (typeof stopCauses)[number]
  /** Left out where the cause keeps no time, so the transfer's wait is counted instead. */
  since?: number
  /** Whether the provider may still be asked about what it has already. */
  mayAsk: boolean
}

/** What stops everything that a provider would pay on a rail. */
export function stopOf(
  stoppages: Stoppages,
  { rail, provider }: Pick<Transfer, 'rail' | 'provider'>,
): Required<Stop> | undefined {
  const outage = outageOf(stoppages, rail, provider)
  const isSilent = outage?.cause === 'unavailable' || outage?.cause === 'unauthorized'
  const pause = pauseOf(stoppages, rail)
  if (pause && !isSilent) return { cause: 'paused', since: pause.since, mayAsk: true }
  return outage && { cause: 'rail_down', since: outage.since, mayAsk: !isSilent }
}

export const freeze: Stop = { cause: 'frozen', mayAsk: true }

/** Its provider has neither taken its payout nor failed at it. */
export const isUntried = ({ progress: { payout, retry, failedAttempts } }: Transfer): boolean =>
  (payout.kind === 'unsent' || payout.kind === 'sending') && !retry?.hasFailed && !failedAttempts

export type StopFor = (transfer: Transfer) => Stop | undefined

/**
 * Why each of these transfers may not be settled or submitted now. Settling, the payout's intent, each submission and
 * waking all ask here. A caller that has read the stoppages, for this cohort, gives them.
 */
export async function readStops(db: Database, cohort: Transfer[], given?: Stoppages): Promise<StopFor> {
  if (cohort.length === 0) return () => undefined
  const stoppages = given ?? (await readStoppages(db, cohort))
  const isOnTrial = (transfer: Transfer): boolean =>
    stoppages.outages.some(({ trial }) => trial === transfer.sequence) && isUntried(transfer)
  return (transfer) => {
    const applying = isOnTrial(transfer) ? { ...stoppages, outages: [] } : stoppages
    const stop = stopOf(applying, transfer) ?? screeningStop(stoppages, transfer)
    if (!stoppages.frozen.includes(transfer.account)) return stop
    // What a provider may have is followed again when its outage ends, frozen or not.
    const { kind } = transfer.progress.payout
    return stop?.cause === 'rail_down' && (kind === 'sending' || kind === 'accepted') ? stop : freeze
  }
}

/** No new key is opened for a transfer that is in review, or that a changed list may yet send there. */
function screeningStop({ isRescreening }: Stoppages, { progress }: Transfer): Stop | undefined {
  const hasNoOpenKey = progress.payout.kind === 'unsent' || progress.payout.kind === 'failed'
  return hasNoOpenKey && (progress.status === 'in_review' || isRescreening)
    ? { cause: 'screening', mayAsk: true }
    : undefined
}

/** A stopped transfer is woken, so looking by itself is only a safeguard. */
const stoppedForMaxMs = 60 * 60_000

export function stopped({ progress: { retry } }: Transfer, stop: Stop, now: Date): Outcome & { kind: 'waiting' } {
  const { cause, since = retry?.cause === cause ? retry.since : now.getTime() } = stop
  return {
    kind: 'waiting',
    until: now.getTime() + stoppedForMaxMs,
    record: { retry: { tries: 0, since, cause, hasFailed: retry?.hasFailed } },
  }
}

/** Longer than any transaction lives. */
const wakeAgainAfterMs = 10_000

/**
 * Has the transfers that are no longer stopped woken. Call it in the transaction that lifts the cause.
 * The second job finds those that were stopped by a commit which had read the cause just before.
 */
export function requestWake(jobs: Jobs, tx: Database): Promise<void> {
  const data: OutageJob = { kind: 'wake' }
  return jobs.enqueue(
    tx,
    outageQueue,
    [0, wakeAgainAfterMs].map((delayMs) => ({ data, delayMs })),
  )
}
