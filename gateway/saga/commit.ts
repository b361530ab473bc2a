import { post } from '../../ledger/index.ts'
import { type Database, preferIndexes } from '../platform/database.ts'
import { type Meanwhile, pipelined } from '../platform/pipeline.ts'
import { liftCases } from '../records/cases.ts'
import { recordEvents, type StatusChange, statusChangesOf } from '../records/events.ts'
import { saveAttempts } from '../records/transfers/attempts.ts'
import { saveProgress } from '../records/transfers/store.ts'
import { atOnce, copyProgress, copyTransfer, type Transfer } from '../records/transfers/transfer.ts'
import { reportFrozen } from './frozen.ts'
import { schedule } from './queues.ts'
import type { SagaServices } from './services.ts'
import type { Commit, Transact } from './step.ts'
import { apply } from './transition.ts'

export type CommitServices = Pick<SagaServices, 'db' | 'jobs' | 'handovers' | 'now' | 'chart' | 'settings' | 'signals'>

export async function withCommit<Result>(
  services: CommitServices,
  work: (commit: Commit) => Promise<Result>,
): Promise<Result> {
  const sequel: Sequel = { queues: [], changes: [] }
  const result = await services.db.transaction((tx) =>
    pipelined(async (meanwhile) => {
      meanwhile(preferIndexes(tx))
      const commit = openCommit(services, tx, meanwhile, sequel)
      const result = await work(commit)
      await recordEvents(tx, sequel.changes, commit.now)
      return result
    }),
  )
  for (const queue of sequel.queues) services.jobs.wake(queue)
  const changed = sequel.changes.map(({ sequence }) => sequence)
  if (changed.length > 0) services.signals.emit('statusChanged', changed)
  return result
}

/** Does a commit's work and rolls it back. It gives the error that the work would have met, if any. */
export async function rehearse(services: CommitServices, work: (commit: Commit) => Promise<void>): Promise<unknown> {
  const rollBack = new Error('It was only a rehearsal.')
  const error = await services.db
    .transaction(async (tx) => {
      await pipelined((meanwhile) => work(openCommit(services, tx, meanwhile, { queues: [], changes: [] })))
      throw rollBack
    })
    .catch((thrown: unknown) => thrown)
  return error === rollBack ? undefined : error
}

/** What a commit has set off. */
interface Sequel {
  queues: string[]
  changes: StatusChange[]
}

function openCommit(services: CommitServices, tx: Database, meanwhile: Meanwhile, sequel: Sequel): Commit {
  const now = services.now()

  function follow(written: Transfer[], needJobs: Transfer[]): void {
    sequel.changes = sequel.changes.concat(statusChangesOf(written))
    meanwhile(schedule(services, tx, needJobs).then((queues) => sequel.queues.push(...queues)))
  }
  async function save(transfers: Transfer[], needsJob: (transfer: Transfer) => boolean): Promise<Transfer[]> {
    const unstuck = transfers.filter((transfer) => transfer.stored.retry && !transfer.progress.retry)
    const ids = unstuck.map((transfer) => transfer.id)
    await liftCases(tx, ['payout_stuck', 'transfer_error'], ids, 'The transfer has moved on.', now)
    await reportFrozen(tx, transfers, now)
    meanwhile(saveProgress(tx, transfers))
    meanwhile(saveAttempts(tx, transfers))
    const saved = transfers.map(asSaved)
    follow(transfers, saved.filter(needsJob))
    return saved
  }

  const commit: Commit = {
    tx,
    now,
    meanwhile,
    chart: services.chart,
    settings: services.settings,
    apply: (cohort, outcomes) => apply(cohort, outcomes, commit),
    post: (journals) => post(tx, services.chart, journals, now),
    save: (transfers) => save(transfers, () => true),
    saveAndKeep: (transfers) => save(transfers, ({ progress }) => progress.dueAt !== atOnce),
    announce: (transfers) =>
      follow(
        transfers,
        transfers.map((transfer) => copyTransfer(transfer, transfer.progress, [])),
      ),
  }
  return commit
}

function asSaved(transfer: Transfer): Transfer {
  const progress = copyProgress(transfer.progress, transfer.progress.revision + 1)
  return copyTransfer(transfer, progress, [], progress)
}

export const transactWith =
  (services: CommitServices): Transact =>
  (work) =>
    withCommit(services, work)
