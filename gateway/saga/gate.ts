// The one gate: whether a transfer may take its next outside step. Settling, submitting, waking and `delay` all ask it.
import type { Database } from '../platform/database.ts'
import type { Jobs } from '../platform/jobs.ts'
import { type Blockers, type Outage, outageOf, pauseOf } from '../records/blockers.ts'
import { openAttempt } from '../records/transfers/payout.ts'
import type { BlockCause, Order, Progress, Transfer, WaitCause } from '../records/transfers/transfer.ts'
import { blockCauses } from '../records/transfers/transfer.ts'
import { type OutageJob, outageQueue } from './queues.ts'

/** A reason that holds until something lifts it. Whatever does that also wakes the transfer. */
export interface LastingBlockReason {
  cause: BlockCause
  /** When the block began. It is left out where that is not recorded, and the start of the transfer's wait is used. */
  since?: number
  /** The provider answers nothing, so it is not even asked about the payouts that it already has. */
  isSilent?: boolean
}

export type BlockReason = LastingBlockReason | { cause: 'halted' | 'cancelled' }

/** Why this transfer may not be settled or submitted now, if there is a reason. */
export function blockReasonOf(blockers: Blockers, transfer: Order & { progress: Progress }): BlockReason | undefined {
  const { step, status, cancel, attempts, listVersion } = transfer.progress
  if (blockers.halted) return { cause: 'halted' }
  const ofRoute = routeBlockReasonOf(blockers, transfer)
  // This transfer needs an answer from the provider, so it must be woken when the outage ends, whatever else blocks it.
  if (ofRoute?.isSilent && step === 'payout' && (cancel || openAttempt(attempts))) return ofRoute
  if (cancel) return { cause: 'cancelled' }
  if (status === 'in_review') return { cause: 'in_review' }
  if (blockers.frozen.includes(transfer.account)) return { cause: 'frozen' }
  const isScreened = listVersion === blockers.listVersion && !blockers.flagged.has(transfer.id)
  return ofRoute ?? (isScreened ? undefined : { cause: 'screening' })
}

/** The part of the gate that needs no transfer. Without an amount, it gives only what blocks every payout. */
export function routeBlockReasonOf(
  blockers: Blockers,
  {
    rail,
    provider,
    receive,
    sequence,
  }: Pick<Order, 'rail' | 'provider'> & Partial<Pick<Order, 'receive' | 'sequence'>>,
): (LastingBlockReason & { since: number }) | undefined {
  const found = outageOf(blockers, rail, provider)
  const isCanary = found?.canary !== undefined && found.canary.sequence === sequence
  const outage = found && !isCanary && (receive?.amount ?? 0n) >= BigInt(found.amountFrom ?? 0) ? found : undefined
  if (outage && isSilent(outage)) return { cause: 'rail_down', since: outage.since, isSilent: true }
  const pause = pauseOf(blockers, rail)
  if (pause) return { cause: 'paused', since: pause.since }
  return outage && { cause: outage.cause === 'float_low' ? 'float_low' : 'rail_down', since: outage.since }
}

/** Whether the outage is one in which the provider answers no call at all. */
export const isSilent = ({ cause }: Outage): boolean => cause === 'unavailable' || cause === 'unauthorized'

export const isBlockCause = (cause: WaitCause | BlockReason['cause'] | undefined): cause is BlockCause =>
  blockCauses.some((each) => each === cause)

export const isLasting = (block: BlockReason | undefined): block is LastingBlockReason => isBlockCause(block?.cause)

/** Whether the block needs something else to lift it. A transfer lifts `screening` itself, by being screened again. */
export const mustBeLifted = (block: BlockReason | undefined): block is LastingBlockReason =>
  isLasting(block) && block.cause !== 'screening'

/** A blocked transfer is woken when its block is lifted. It also checks after this long, as a safeguard. */
export const blockedForMaxMs = 60 * 60_000

/** The due time and retry of a transfer that waits for this block to be lifted. */
export function waitWhileBlocked(
  { progress: { retry } }: Transfer,
  block: LastingBlockReason,
  now: Date,
): Pick<Progress, 'dueAt' | 'retry'> {
  const { cause, since = retry?.cause === cause ? retry.since : now.getTime() } = block
  return { dueAt: now.getTime() + blockedForMaxMs, retry: { tries: 0, since, cause } }
}

/** Longer than any transaction lives. */
const wakeAgainAfterMs = 10_000

/**
 * Enqueues the waking of transfers that are no longer blocked. Call it in the transaction that lifts the cause.
 * The second job finds those that were blocked by a commit which had read the cause just before.
 */
export function requestWake(jobs: Jobs, tx: Database): Promise<void> {
  const data: OutageJob = { kind: 'wake' }
  return jobs.enqueue(
    tx,
    outageQueue,
    [0, wakeAgainAfterMs].map((delayMs) => ({ data, delayMs })),
  )
}
