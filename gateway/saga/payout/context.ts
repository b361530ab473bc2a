import type { Database } from '../../platform/database.ts'
import { type Blockers, readBlockers } from '../../records/blockers.ts'
import { doubtsAbout } from '../../records/settlements.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { blockReasonOf } from '../gate.ts'
import type { Provider } from '../providers.ts'
import type { Settings } from '../settings.ts'
import type { PayoutContext } from './decide.ts'

interface ContextSources {
  db: Database
  now: Date
  settings: Settings
  /** Undefined in a process that lacks it. */
  provider: Provider | undefined
  isFile?: boolean
}

/** Reads what `decide` needs to know of one provider's payouts. `ending` are those that may be about to be refunded. */
export async function readPayoutContexts(
  cohort: Transfer[],
  ending: Transfer[],
  { db, now, settings, provider, isFile }: ContextSources,
): Promise<{ blockers: Blockers; contextOf(transfer: Transfer): PayoutContext }> {
  const [blockers, doubts] = await Promise.all([
    readBlockers(db, { cohort, rails: settings.rails }),
    doubtsAbout(db, ending),
  ])
  const adapter = provider?.adapter
  const file = adapter?.submitEveryMs === undefined ? undefined : isFile ? 'now' : 'later'
  // Under a rate limit, asking about a pending payout uses up a call, and a callback will probably come first.
  const pendingWaitFirstMs = adapter?.requestsPerSecondMax && (adapter.callback ? 60_000 : 10_000)
  return {
    blockers,
    contextOf: (transfer) => ({
      now,
      policy: settings,
      block: blockReasonOf(blockers, transfer),
      // A settlement whose history was not read is treated as doubtful.
      doubt: doubts.has(transfer.progress.settlement) ? doubts.get(transfer.progress.settlement) : 'restarted',
      canRecall: !adapter || adapter.recall !== undefined,
      file,
      pendingWaitFirstMs,
    }),
  }
}
