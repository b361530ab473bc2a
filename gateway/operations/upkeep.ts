import { dayMs, shifted } from '../platform/calendar.ts'
import type { Task } from '../platform/jobs.ts'
import { deleteOldUploads } from '../records/bank/uploads.ts'
import { deleteUnspentQuotes } from '../records/quotes.ts'
import { hasUnsummarised, summarise } from '../records/summarise.ts'
import { deleteAccountDays } from '../records/transfers/sums.ts'
import { baselineDays } from '../screening/activity.ts'
import type { Services } from './services.ts'

/** Until then a repeated request gets the same quote. A spent one is kept, so that it is never spent again. */
const expiredQuoteKeptMs = dayMs
const quotesAtOnce = 5_000
/** Far more than a clock is ever set back. */
const accountDayKeptMs = 7 * dayMs
/** A sudden rise is measured against a sender's earlier days. */
const watchedDayKeptMs = baselineDays * dayMs

/** What keeps reads as quick on a long history as on a short one. */
export const upkeepTasks = ({
  db,
  closing,
  now,
  settings,
}: Pick<Services, 'db' | 'closing' | 'now' | 'settings'>): Task[] => [
  {
    name: 'summaries',
    everyMs: 2_000,
    expireSeconds: 60 * 60,
    hasWork: () => hasUnsummarised(db),
    run: () => summarise(db, closing),
  },
  {
    name: 'pruning',
    everyMs: 10 * 60_000,
    expireSeconds: 10 * 60,
    followsClock: true,
    async run() {
      await deleteOldUploads(db, now())
      await deleteAccountDays(db, shifted(now(), -(settings.suspiciousActivity ? watchedDayKeptMs : accountDayKeptMs)))
      for (let count = quotesAtOnce; count === quotesAtOnce && !closing.aborted; )
        count = await deleteUnspentQuotes(db, shifted(now(), -expiredQuoteKeptMs), quotesAtOnce)
    },
  },
]
