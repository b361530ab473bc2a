// A transfer that was cleared is screened again whenever a list has changed, or its account been flagged, before its next outside step.
import { latestLists } from '../records/sanctions-lists.ts'
import { recordScreenings } from '../records/screenings.ts'
import type { Transfer } from '../records/transfers/transfer.ts'
import { decide } from '../screening/decide.ts'
import type { Lists } from './lists.ts'
import { amend } from './progress.ts'
import { openReviews, screenCohort } from './screenings.ts'
import type { Commit } from './step.ts'

/**
 * Screens the names of transfers that were cleared before. Those that now match come back in review, at the step that
 * they had reached. While the lists cannot be loaded they all come back as they were, and the gate holds them.
 */
export async function screenAgain(
  cohort: Transfer[],
  { tx, now, settings }: Commit,
  lists: Lists,
): Promise<Transfer[]> {
  if (cohort.length === 0) return []
  // Read first, so that a list which changes meanwhile leaves them to be screened once more.
  const listVersion = (await latestLists(tx)).at(-1)?.version ?? null
  const current = await lists.current(tx)
  if (current && !current.examine) return cohort

  const settled = { listIsStale: false, countryBlocked: false, overTransferLimit: false, overDailyLimit: false }
  const matching = (await screenCohort(tx, lists, settings, cohort, now))
    .filter(({ findings }) => findings.matches.length > 0 || findings.accountFlagged)
    .map((screened) => {
      const findings = { ...screened.findings, ...settled }
      return { ...screened, findings, screening: decide(findings) }
    })
  await recordScreenings(tx, matching, now)
  await openReviews(tx, matching, now)
  const named = new Set(matching.map(({ transfer }) => transfer))
  return cohort.map((transfer) =>
    named.has(transfer)
      ? amend(transfer, { status: 'in_review' }, now, 'sent_to_review')
      : amend(transfer, { listVersion }, now),
  )
}
