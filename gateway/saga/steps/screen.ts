import { openCases } from '../../records/cases.ts'
import { recordScreenings } from '../../records/screenings.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import type { Screening } from '../../screening/decide.ts'
import { reviewCase, screenCohort } from '../screenings.ts'
import type { Policy } from '../settings.ts'
import {
  type BookStep,
  done,
  type Outcome,
  rateLockEndsAt,
  rateLockExpired,
  rateLockHasLapsed,
  refused,
} from '../step.ts'

/** Nothing is posted without a recorded `clear`. */
export const screen: BookStep = {
  name: 'screen',
  needs: 'database',

  async execute(cohort, { tx, now, settings }, services) {
    // A transfer in review is due only when its rate lock ends.
    const live = cohort.filter((transfer) => transfer.progress.status !== 'in_review')
    const screened = await screenCohort(tx, services.lists, settings, live)
    await recordScreenings(tx, screened, now)
    await openCases(tx, screened.filter(({ screening }) => screening.decision === 'review').map(reviewCase), now)

    const screenings = new Map(screened.map(({ transfer, screening }) => [transfer, screening]))
    return cohort.map((transfer) => outcomeOf(transfer, screenings.get(transfer), settings, services.now()))
  },
}

function outcomeOf(transfer: Transfer, screening: Screening | undefined, policy: Policy, now: Date): Outcome {
  if (screening?.decision === 'reject')
    return refused('country_blocked', 'Transfers from or to this country are not allowed.')
  if (!screening || rateLockHasLapsed(transfer, policy, now)) return rateLockExpired
  return screening.decision === 'clear' ? done : { kind: 'review', until: rateLockEndsAt(transfer, policy) }
}
