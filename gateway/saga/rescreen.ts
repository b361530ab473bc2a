import { openCases } from '../records/cases.ts'
import { changeList, listsInForce } from '../records/sanctions-lists.ts'
import { recordScreenings, unsentTransfers } from '../records/screenings.ts'
import { lockTransfers } from '../records/transfers/store.ts'
import { cohortSizeMax, type Transfer } from '../records/transfers/transfer.ts'
import { decide } from '../screening/decide.ts'
import { type CommitServices, withCommit } from './commit.ts'
import type { Lists } from './lists.ts'
import { amend } from './progress.ts'
import { reviewCase, screenCohort } from './screenings.ts'
import type { SagaServices } from './services.ts'
import type { Commit } from './step.ts'
import { requestWake } from './stoppages.ts'

/** It has been cleared, and no provider has a key open for it. */
const isClearedAndUnsent = ({ progress: { status, step, payout, cancel, verdict } }: Transfer): boolean =>
  status === 'processing' &&
  step !== 'screen' &&
  ['unsent', 'failed'].includes(payout.kind) &&
  cancel !== 'requested' &&
  !verdict

/**
 * Screens the names of transfers that were cleared before, and gives those that now match, in review at the step that
 * they had reached. A settlement that is on its way is still followed and booked, and the transfer stops after it.
 */
export async function reviewNewMatches(
  cohort: Transfer[],
  { tx, now, settings }: Commit,
  lists: Lists,
): Promise<Transfer[]> {
  const settled = { listIsStale: false, countryBlocked: false, overTransferLimit: false, overDailyLimit: false }
  const matching = (await screenCohort(tx, lists, settings, cohort, now))
    .filter(({ findings }) => findings.matches.length > 0)
    .map((screened) => {
      const findings = { ...screened.findings, ...settled }
      return { ...screened, findings, screening: decide(findings) }
    })
  await recordScreenings(tx, matching, now)
  await openCases(tx, matching.map(reviewCase), now)
  return matching.map(({ transfer }) => amend(transfer, { status: 'in_review' }, now, 'sent_to_review'))
}

export const transfersAreDue = async ({ db }: Pick<SagaServices, 'db'>): Promise<boolean> =>
  (await listsInForce(db)).some((list) => list.transfersAreDue)

/**
 * After a list has changed, nothing goes to the chain or a provider until this has run. It locks even the transfers
 * that are still at `screen`, since one of those may be in a commit that has read the list before.
 */
export async function rescreenTransfers(services: CommitServices & Pick<SagaServices, 'lists'>): Promise<void> {
  const { db, jobs, lists } = services
  const current = await lists.current(db)
  const changed = current?.summaries.filter((list) => list.transfersAreDue) ?? []
  if (!current?.examine || changed.length === 0) return

  const sequences = await unsentTransfers(db)
  while (sequences.length > 0) {
    await withCommit(services, async (commit) => {
      const locked = await lockTransfers(commit.tx, sequences.splice(0, cohortSizeMax))
      await commit.save(await reviewNewMatches(locked.filter(isClearedAndUnsent), commit, lists))
    })
  }
  await db.transaction(async (tx) => {
    for (const { version } of changed) await changeList(tx, version, { transfersAreDue: false })
    await requestWake(jobs, tx)
  })
}
