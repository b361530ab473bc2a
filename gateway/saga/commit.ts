import { post } from '../../ledger/index.ts'
import { preferIndexes } from '../platform/database.ts'
import { liftCases } from '../records/cases.ts'
import { recordEvents, statusChangesOf } from '../records/events.ts'
import { saveProgress } from '../records/transfers/store.ts'
import { atOnce, type Transfer } from '../records/transfers/transfer.ts'
import { reportFrozen } from './frozen.ts'
import { schedule } from './queues.ts'
import type { SagaServices } from './services.ts'
import type { Commit, Transact } from './step.ts'
import { apply } from './transition.ts'

export type CommitServices = Pick<SagaServices, 'db' | 'jobs' | 'now' | 'chart' | 'settings' | 'signals'>

export async function withCommit<Result>(
  services: CommitServices,
  work: (commit: Commit) => Promise<Result>,
): Promise<Result> {
  const queues: string[] = []
  const { result, changed } = await services.db.transaction(async (tx) => {
    await preferIndexes(tx)
    const now = services.now()
    let written: Transfer[] = []

    async function follow(transfers: Transfer[], needJobs: Transfer[]): Promise<void> {
      written = written.concat(transfers)
      queues.push(...(await schedule(services, tx, needJobs)))
    }
    async function save(transfers: Transfer[], needJobs: Transfer[]): Promise<Transfer[]> {
      await follow(transfers, needJobs)
      const unstuck = transfers.filter((transfer) => transfer.wasRetrying && !transfer.progress.retry)
      const ids = unstuck.map((transfer) => transfer.id)
      await liftCases(tx, ['payout_stuck', 'transfer_error'], ids, 'The transfer has moved on.', now)
      await reportFrozen(tx, transfers, now)
      return saveProgress(tx, transfers)
    }

    const commit: Commit = {
      tx,
      now,
      chart: services.chart,
      settings: services.settings,
      apply: (cohort, outcomes) => apply(cohort, outcomes, commit),
      post: (journals) => post(tx, services.chart, journals, now),
      save: (transfers) => save(transfers, transfers),
      saveAndKeep: (transfers) =>
        save(
          transfers,
          transfers.filter((transfer) => transfer.progress.dueAt !== atOnce),
        ),
      announce: (transfers) => follow(transfers, transfers),
    }
    const result = await work(commit)
    const changes = statusChangesOf(written)
    await recordEvents(tx, changes, now)
    return { result, changed: changes.map(({ sequence }) => sequence) }
  })
  for (const queue of queues) services.jobs.wake(queue)
  if (changed.length > 0) services.signals.emit('statusChanged', changed)
  return result
}

export const transactWith =
  (services: CommitServices): Transact =>
  (work) =>
    withCommit(services, work)
