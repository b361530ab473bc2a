import type { Stoppages } from '../../records/stoppages.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { atOnce } from '../../records/transfers/transfer.ts'
import { amend } from '../progress.ts'
import type { Policy } from '../settings.ts'
import type { Commit } from '../step.ts'
import { readStops, stopped } from '../stoppages.ts'
import { instructionsOf, nextPayoutState } from './state.ts'

export const needsIntent = ({ progress }: Transfer, policy: Policy): boolean =>
  nextPayoutState(progress.payout, { kind: 'intent' }, instructionsOf(progress, policy)) !== progress.payout

/**
 * Passes the pivot, or starts the next attempt, unless a cancel came first. A transfer that is stopped does neither,
 * so that it can still be cancelled. The commit that books a settlement does this too, and saves one.
 */
export async function intendPayouts(
  cohort: Transfer[],
  { tx, now, settings }: Commit,
  given?: Stoppages,
): Promise<Transfer[]> {
  const stopFor = await readStops(tx, cohort, given)
  return cohort.map((transfer) => {
    const { progress } = transfer
    const payout = nextPayoutState(progress.payout, { kind: 'intent' }, instructionsOf(progress, settings))
    if (progress.step !== 'payout' || payout === progress.payout) return transfer
    const stop = stopFor(transfer)
    if (!stop) return amend(transfer, { payout, dueAt: atOnce, retry: undefined }, now, 'submitted')
    const { until, record } = stopped(transfer, stop, now)
    return amend(transfer, { ...record, dueAt: until }, now)
  })
}
