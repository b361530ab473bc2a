import type { Database } from '../../platform/database.ts'
import { doubtsAbout } from '../../records/settlements.ts'
import { readStoppages, type Stoppages } from '../../records/stoppages.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { blockOf } from '../gate.ts'
import type { Provider } from '../providers.ts'
import type { Policy } from '../settings.ts'
import type { Circumstances } from './decide.ts'

export interface Surroundings {
  db: Database
  now: Date
  settings: Policy
  /** Undefined in a process that lacks it. */
  provider: Provider | undefined
  isFile?: boolean
}

/** Reads what `decide` needs to know of one provider's payouts. `ending` are those that may be about to be refunded. */
export async function readCircumstances(
  cohort: Transfer[],
  ending: Transfer[],
  { db, now, settings, provider, isFile }: Surroundings,
): Promise<{ stoppages: Stoppages; circumstancesOf(transfer: Transfer): Circumstances }> {
  const [stoppages, doubts] = await Promise.all([readStoppages(db, cohort), doubtsAbout(db, ending)])
  const adapter = provider?.adapter
  const file = adapter?.submitEveryMs === undefined ? undefined : isFile ? 'now' : 'later'
  // Where calls are limited, each look at a pending payout is dear, and a callback will most likely spare it.
  const pendingWaitFirstMs = adapter?.requestsPerSecondMax && (adapter.callback ? 60_000 : 10_000)
  return {
    stoppages,
    circumstancesOf: (transfer) => ({
      now,
      policy: settings,
      block: blockOf(stoppages, transfer),
      // What was not read is not vouched for.
      doubt: doubts.has(transfer.progress.settlement) ? doubts.get(transfer.progress.settlement) : 'restarted',
      canRecall: !adapter || adapter.recall !== undefined,
      file,
      pendingWaitFirstMs,
    }),
  }
}
