// Where the payouts that are open cannot show whether an outage is over, one payout is set to show it.
import type { Database } from '../../platform/database.ts'
import { untriedPayoutAt } from '../../records/payouts.ts'
import { saveTrial } from '../../records/providers.ts'
import type { Outage } from '../../records/stoppages.ts'
import { loadTransfers } from '../../records/transfers/store.ts'
import { isStopCause, isUntried } from '../stoppages.ts'

/** Each trial may send a partner one more transfer's USDC, so the gap between them doubles, within these bounds. */
const trialGapMinMs = 30_000
const trialGapMaxMs = 15 * 60_000
/** A payout that our float or account cannot cover is mostly failed this soon after it was accepted. */
const failsWithinMs = 2 * 60_000

/** In such an outage a provider answers as usual, and may accept a payout only to fail it. */
export const isAboutFunds = ({ cause }: Outage): boolean => cause === 'float_low' || cause === 'account_refused'

/** It is `none` too when the last trial has failed, or can no longer show anything. */
export async function trialOf(db: Database, outage: Outage, now: Date): Promise<'passed' | 'running' | 'none'> {
  const [transfer] = outage.trial === null ? [] : await loadTransfers(db, [outage.trial])
  if (!transfer) return 'none'
  const { payout, status, retry } = transfer.progress
  if (payout.kind === 'paid' || payout.kind === 'returned') return 'passed'
  if (payout.kind === 'accepted')
    return isAboutFunds(outage) && now.getTime() - outage.trialSince < failsWithinMs ? 'running' : 'passed'
  return status === 'processing' && isUntried(transfer) && !isStopCause(retry?.cause) ? 'running' : 'none'
}

export function isTrialDue({ since, trialSince }: Outage, now: Date): boolean {
  return now.getTime() - trialSince >= Math.min(Math.max(trialSince - since, trialGapMinMs), trialGapMaxMs)
}

/** Exempts one waiting transfer from the outage, and says whether it did. It has yet to be woken. */
export async function startTrial(db: Database, outage: Outage, now: Date): Promise<boolean> {
  const sequence = await untriedPayoutAt(db, outage)
  return sequence !== undefined && saveTrial(db, outage, sequence, now)
}
