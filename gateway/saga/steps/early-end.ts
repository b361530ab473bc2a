import { findForeignPayments } from '../../records/settlements.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { type Commit, cancelled, type Outcome, rateLockExpired, rateLockHasLapsed, reviewLapsed } from '../step.ts'

/**
 * The refusal of each transfer that a lapsed rate lock, or a cancel taken during a halt, ends before it is settled.
 * One that the chain settled before a restore has `null` and goes on, since only its provider knows whether it was paid.
 */
export async function earlyEnds(
  cohort: Transfer[],
  { tx, settings }: Commit,
  now: Date,
): Promise<Map<Transfer, Outcome | null>> {
  const isCancelled = ({ progress }: Transfer): boolean => progress.cancel === 'requested'
  const ending = cohort.filter((transfer) => isCancelled(transfer) || rateLockHasLapsed(transfer, settings, now))
  const settled = await findForeignPayments(tx, ending)
  const refusalOf = (transfer: Transfer): Outcome =>
    isCancelled(transfer) ? cancelled : transfer.progress.status === 'in_review' ? reviewLapsed : rateLockExpired
  return new Map(ending.map((transfer) => [transfer, settled.has(transfer.id) ? null : refusalOf(transfer)]))
}
