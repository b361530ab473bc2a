import { post } from '../../ledger/index.ts'
import { type Database, preferIndexes } from '../platform/database.ts'
import { liftCases } from '../records/cases.ts'
import { recordEvents, type StatusChange, statusChangesOf } from '../records/events.ts'
import { saveAttempts } from '../records/transfers/attempts.ts'
import { saveProgress } from '../records/transfers/store.ts'
import { dueNow, progressWith, type Transfer, transferOf } from '../records/transfers/transfer.ts'
import { reportFrozen } from './frozen.ts'
import { schedule, type Wakeup } from './queues.ts'
import type { SagaServices } from './services.ts'
import type { Commit, Transact } from './step.ts'
import { apply } from './transition.ts'

export type CommitServices = Pick<
  SagaServices,
  'db' | 'jobs' | 'now' | 'chart' | 'cohortCache' | 'settings' | 'signals'
>

/** What a commit gathers as it goes, to act on at its end. */
interface Effects {
  wakeups: Wakeup[]
  statusChanges: StatusChange[]
}

const requeueAfterMs = 250

export async function withCommit<Result>(
  services: CommitServices,
  work: (commit: Commit) => Promise<Result>,
): Promise<Result> {
  const effects: Effects = { wakeups: [], statusChanges: [] }
  const result = await services.db.transaction(async (tx) => {
    await preferIndexes(tx)
    const commit = openCommit(services, tx, effects)
    const result = await work(commit)
    // Last, because writing events locks the feed until the commit.
    await recordEvents(tx, effects.statusChanges, commit.now)
    return result
  })
  for (const wakeup of effects.wakeups) services.jobs.wake(...wakeup)
  const changed = effects.statusChanges.map(({ sequence }) => sequence)
  if (changed.length > 0) services.signals.emit('statusChanged', changed)
  return result
}

export const transactWith =
  (services: CommitServices): Transact =>
  (work) =>
    withCommit(services, work)

/** Does a commit's work and rolls it back. It gives the error that the work would have met, if any. */
export async function rehearse(services: CommitServices, work: (commit: Commit) => Promise<void>): Promise<unknown> {
  const rollBack = new Error('It was only a rehearsal.')
  const error = await withCommit(services, (commit) => work(commit).then(() => Promise.reject(rollBack))).catch(
    (thrown: unknown) => thrown,
  )
  return error === rollBack ? undefined : error
}

function openCommit(services: CommitServices, tx: Database, effects: Effects): Commit {
  const now = services.now()

  async function announce(transfers: Transfer[], stored: Transfer[]): Promise<void> {
    effects.statusChanges = effects.statusChanges.concat(statusChangesOf(transfers))
    effects.wakeups.push(...(await schedule(services, tx, stored)))
  }
  async function save(transfers: Transfer[], needsJob: (transfer: Transfer) => boolean): Promise<Transfer[]> {
    const unstuck = transfers.filter((transfer) => transfer.stored.retry && !transfer.progress.retry)
    const ids = unstuck.map((transfer) => transfer.id)
    await liftCases(tx, ['payout_stuck', 'transfer_error'], ids, 'The transfer has moved on.', now)
    await reportFrozen(tx, transfers, now)
    await saveProgress(tx, transfers)
    await saveAttempts(tx, transfers)
    const stored = transfers.filter(({ progress }) => progress.dueAt !== null).map(asSaved)
    await announce(transfers, stored.filter(needsJob))
    return stored
  }

  const commit: Commit = {
    tx,
    now,
    chart: services.chart,
    settings: services.settings,
    apply: (cohort, outcomes) => apply(cohort, outcomes, commit),
    post: (journals) => post(tx, services.chart, journals, now),
    save: async (transfers) => void (await save(transfers, () => true)),
    saveIntent: (transfers) => save(transfers, ({ progress }) => progress.dueAt !== dueNow),
    announce: (transfers) => announce(transfers, transfers.map(asInserted)),
    requeue: async (transfers) => void (await schedule(services, tx, transfers, now.getTime() + requeueAfterMs)),
  }
  return commit
}

const asInserted = (transfer: Transfer): Transfer => transferOf(transfer, transfer.progress)

const asSaved = (transfer: Transfer): Transfer =>
  transferOf(transfer, progressWith(transfer.progress, { revision: transfer.progress.revision + 1 }))
