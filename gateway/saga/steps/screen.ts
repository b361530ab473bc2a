import { recordScreenings } from '../../records/screenings.ts'
import { dueNow, type Transfer } from '../../records/transfers/transfer.ts'
import type { Screening } from '../../screening/decide.ts'
import { openReviews, screenCohort } from '../screenings.ts'
import type { Policy } from '../settings.ts'
import { type DatabaseStep, type Outcome, rateLockEndsAt, rateLockExpired, refused } from '../step.ts'
import { earlyEnds } from './early-end.ts'

/** Nothing is posted without a recorded `clear`. */
export const screen: DatabaseStep = {
  name: 'screen',
  needs: 'database',

  async execute(cohort, commit, services) {
    const { tx, now, settings } = commit
    // A transfer in review is due only when its rate lock ends, or it is cancelled.
    const live = cohort.filter(
      (transfer) => transfer.progress.status !== 'in_review' && !isUnjudged(transfer, settings),
    )
    const screened = await screenCohort(tx, services.lists, settings, live, now)
    await recordScreenings(tx, screened, now)
    await openReviews(
      tx,
      screened.filter(({ screening }) => screening.decision === 'review'),
      now,
    )

    const screenings = new Map(screened.map(({ transfer, screening }) => [transfer, screening]))
    const ends = await earlyEnds(cohort, commit, services.now())
    return cohort.map((transfer) => outcomeOf(transfer, screenings.get(transfer), ends.get(transfer), settings))
  },
}

/** It may have been accepted before the monitor was configured, or by a process that lacks it. */
const isUnjudged = ({ progress: { status, monitor } }: Transfer, policy: Policy): boolean =>
  status === 'processing' && (monitor ? monitor === 'due' : policy.monitor !== undefined)

function outcomeOf(
  transfer: Transfer,
  screening: Screening | undefined,
  end: Outcome | null | undefined,
  policy: Policy,
): Outcome {
  if (screening?.decision === 'reject')
    return refused('country_blocked', 'Transfers from or to this country are not allowed.')
  if (end) return end
  if (isUnjudged(transfer, policy)) return { kind: 'waiting', until: dueNow, record: { monitor: 'due' } }
  if (screening?.decision === 'clear')
    return { kind: 'done', record: { listVersion: screening.listVersion, monitor: undefined } }
  // A transfer that is settled already has no rate lock to lapse, so its review has no deadline.
  if (end === null) return { kind: screening ? 'review' : 'waiting', until: null, record: { retry: undefined } }
  return screening ? { kind: 'review', until: rateLockEndsAt(transfer, policy) } : rateLockExpired
}
