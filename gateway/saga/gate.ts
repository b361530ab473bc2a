// The one gate: whether a transfer may take its next outside step. Settling, submitting, waking and `delay` all ask it.
import type { Database } from '../platform/database.ts'
import type { Jobs } from '../platform/jobs.ts'
import type { Outage, Stoppages } from '../records/stoppages.ts'
import { outageOf, pauseOf } from '../records/stoppages.ts'
import { openAttempt } from '../records/transfers/payout.ts'
import type { Order, Progress, StopCause, Transfer, WaitCause } from '../records/transfers/transfer.ts'
import { stopCauses } from '../records/transfers/transfer.ts'
import type { OutageJob } from './queues.ts'
import { outageQueue } from './queues.ts'

/** A reason that lasts until something lifts it, and wakes the transfer. */
export interface Stop {
  cause: StopCause
  /** Left out where the cause keeps no time, so the transfer's wait is counted instead. */
  since?: number
  /** The provider is not even asked about what it has already. */
  isSilent?: boolean
}

export type Block = Stop | { cause: 'halted' | 'cancelled' }

/** Why this transfer may not be settled or submitted now, if there is a reason. */
export function blockOf(stoppages: Stoppages, transfer: Order & { progress: Progress }): Block | undefined {
  const { step, status, cancel, attempts, listVersion } = transfer.progress
  if (stoppages.halted) return { cause: 'halted' }
  const ofRoute = routeStopOf(stoppages, transfer)
  // Whatever else holds it, it has a question for the provider, and must be woken when that can be asked.
  if (ofRoute?.isSilent && step === 'payout' && (cancel || openAttempt(attempts))) return ofRoute
  if (cancel) return { cause: 'cancelled' }
  if (status === 'in_review') return { cause: 'in_review' }
  if (stoppages.frozen.includes(transfer.account)) return { cause: 'frozen' }
  const isScreened = listVersion === stoppages.listVersion && !stoppages.flagged.has(transfer.id)
  return ofRoute ?? (isScreened ? undefined : { cause: 'screening' })
}

/** The part of the gate that needs no transfer. Without an amount, it gives only what stops every payout. */
export function routeStopOf(
  stoppages: Stoppages,
  {
    rail,
    provider,
    receive,
    sequence,
  }: Pick<Order, 'rail' | 'provider'> & Partial<Pick<Order, 'receive' | 'sequence'>>,
): (Stop & { since: number }) | undefined {
  const found = outageOf(stoppages, rail, provider)
  const isCanary = found?.canary !== undefined && found.canary.sequence === sequence
  const outage = found && !isCanary && (receive?.amount ?? 0n) >= BigInt(found.amountFrom ?? 0) ? found : undefined
  if (outage && isSilent(outage)) return { cause: 'rail_down', since: outage.since, isSilent: true }
  const pause = pauseOf(stoppages, rail)
  if (pause) return { cause: 'paused', since: pause.since }
  return outage && { cause: outage.cause === 'float_low' ? 'float_low' : 'rail_down', since: outage.since }
}

/** In such an outage no question gets an answer. */
export const isSilent = ({ cause }: Outage): boolean => cause === 'unavailable' || cause === 'unauthorized'

export const isStopCause = (cause: WaitCause | Block['cause'] | undefined): cause is StopCause =>
  stopCauses.some((each) => each === cause)

export const isStop = (block: Block | undefined): block is Stop => isStopCause(block?.cause)

/** A stop that the transfer cannot end by itself. It is screened again as it takes its next step. */
export const mustBeLifted = (block: Block | undefined): block is Stop => isStop(block) && block.cause !== 'screening'

/** A stopped transfer is woken, so looking by itself is only a safeguard. */
export const stoppedForMaxMs = 60 * 60_000

/** How a transfer waits for a stop to be lifted. */
export function stopped({ progress: { retry } }: Transfer, stop: Stop, now: Date): Pick<Progress, 'dueAt' | 'retry'> {
  const { cause, since = retry?.cause === cause ? retry.since : now.getTime() } = stop
  return { dueAt: now.getTime() + stoppedForMaxMs, retry: { tries: 0, since, cause } }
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
