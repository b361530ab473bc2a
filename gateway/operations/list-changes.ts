import { inPages } from '../platform/groups.ts'
import { changeList, listsInForce } from '../records/sanctions-lists.ts'
import { unsentTransfers } from '../records/screenings.ts'
import { lockTransfers } from '../records/transfers/store.ts'
import { cohortSizeMax, type Transfer } from '../records/transfers/transfer.ts'
import { type CommitServices, withCommit } from '../saga/commit.ts'
import { requestWake } from '../saga/gate.ts'
import { screenAgain } from '../saga/rescreen.ts'
import type { Services } from './services.ts'

/** It has been cleared, and no provider has a key open for it. */
const isClearedAndUnsent = ({ progress: { status, step, payout, cancel, verdict } }: Transfer): boolean =>
  status === 'processing' && step !== 'screen' && ['unsent', 'failed'].includes(payout.kind) && !cancel && !verdict

export const transfersAreDue = async ({ db }: Pick<Services, 'db'>): Promise<boolean> =>
  (await listsInForce(db)).some((list) => list.transfersAreDue)

/**
 * Sends to review the waiting transfers that a changed list names. The gate would stop each at its next step anyway,
 * but that may be hours away, and compliance should know now. A settlement that is on its way is still followed and
 * booked.
 */
export async function rescreenTransfers(services: CommitServices & Pick<Services, 'lists'>): Promise<void> {
  const { db, jobs, lists } = services
  const current = await lists.current(db)
  const changed = current?.summaries.filter((list) => list.transfersAreDue) ?? []
  if (!current?.examine || changed.length === 0) return

  for (const sequences of inPages(await unsentTransfers(db), cohortSizeMax)) {
    await withCommit(services, async (commit) => {
      const locked = await lockTransfers(commit.tx, sequences)
      const screened = await screenAgain(locked.filter(isClearedAndUnsent), commit, lists)
      await commit.save(screened.filter(({ progress }) => progress.status === 'in_review'))
    })
  }
  await db.transaction(async (tx) => {
    for (const { version } of changed) await changeList(tx, version, { transfersAreDue: false })
    // Some may be waiting because the list before this one could not be loaded.
    await requestWake(jobs, tx)
  })
}
