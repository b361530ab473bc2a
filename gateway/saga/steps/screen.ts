import { openCases } from '../../cases/cases.ts'
import type { Screening } from '../../compliance/decide.ts'
import { recordScreenings, reviewCase, screenCohort } from '../../compliance/screen.ts'
import type { Gateway } from '../../gateway.ts'
import type { Transfer } from '../../transfers/transfer.ts'
import { rateLockEndsAt, rateLockExpired, rateLockHasLapsed } from '../rate-lock.ts'
import { type BookStep, done, type Outcome, refused } from '../step.ts'

/** Nothing is posted without a recorded `clear`. */
export const screen: BookStep = {
  name: 'screen',
  needs: 'database',

  async execute(cohort, { tx, gateway, now }) {
    // A transfer in review is due only when its rate lock ends.
    const live = cohort.filter((transfer) => transfer.progress.status !== 'in_review')
    const screened = await screenCohort(tx, gateway, live)
    await recordScreenings(tx, screened, now)
    await openCases(tx, screened.filter(({ screening }) => screening.decision === 'review').map(reviewCase), now)

    const screenings = new Map(screened.map(({ transfer, screening }) => [transfer, screening]))
    return cohort.map((transfer) => outcomeOf(transfer, screenings.get(transfer), gateway))
  },
}

function outcomeOf(transfer: Transfer, screening: Screening | undefined, gateway: Gateway): Outcome {
  if (screening?.decision === 'reject')
    return refused('country_blocked', 'Transfers from or to this country are not allowed.')
  if (!screening || rateLockHasLapsed(transfer, gateway)) return rateLockExpired
  return screening.decision === 'clear' ? done : { kind: 'review', until: rateLockEndsAt(transfer, gateway) }
}
