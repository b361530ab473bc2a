import { sql } from 'drizzle-orm'
import { type NewJournal, post } from '../../ledger/index.ts'
import { liftCases } from '../cases/cases.ts'
import type { Database } from '../database/connect.ts'
import { recordEvents } from '../events/record.ts'
import type { Gateway } from '../gateway.ts'
import { saveProgress } from '../transfers/store.ts'
import { atOnce, type Transfer } from '../transfers/transfer.ts'
import { schedule } from './queues.ts'

/** One database transaction. Status changes, their journals, their events and the jobs that follow commit together. */
export interface Commit {
  gateway: Gateway
  tx: Database
  now: Date
  post(journals: NewJournal[]): Promise<number[]>
  /** Stores transfers that this transaction has locked, with jobs for all that is left to do. */
  save(transfers: Transfer[]): Promise<Transfer[]>
  /** As `save`, for a job that goes on with whatever is due at once. */
  saveAndKeep(transfers: Transfer[]): Promise<Transfer[]>
  /** Gives jobs and events to transfers that this transaction has inserted. */
  announce(transfers: Transfer[]): Promise<void>
}

export async function commit<Result>(gateway: Gateway, work: (commit: Commit) => Promise<Result>): Promise<Result> {
  const queues: string[] = []
  const { result, changed } = await gateway.db.transaction(async (tx) => {
    // Statistics lag behind a burst, and a scan that was cheap on a quiet table is then the largest cost.
    await tx.execute(sql`set local enable_seqscan = off`)
    const now = gateway.now()
    let written: Transfer[] = []

    async function follow(transfers: Transfer[], needJobs: Transfer[]): Promise<void> {
      written = written.concat(transfers)
      queues.push(...(await schedule(gateway, tx, needJobs)))
    }
    async function save(transfers: Transfer[], needJobs: Transfer[]): Promise<Transfer[]> {
      await follow(transfers, needJobs)
      const unstuck = transfers.filter((transfer) => transfer.troubled && !transfer.progress.remarks.waiting)
      const ids = unstuck.map((transfer) => transfer.id)
      await liftCases(tx, ['payout_stuck', 'transfer_error'], ids, 'The transfer has moved on.', now)
      return saveProgress(tx, transfers)
    }

    const result = await work({
      gateway,
      tx,
      now,
      post: (journals) => post(tx, gateway.chart, journals, now),
      save: (transfers) => save(transfers, transfers),
      saveAndKeep: (transfers) =>
        save(
          transfers,
          transfers.filter((transfer) => transfer.progress.dueAt !== atOnce),
        ),
      announce: (transfers) => follow(transfers, transfers),
    })
    return { result, changed: await recordEvents(tx, written, now) }
  })
  for (const queue of queues) gateway.jobs.wake(queue)
  if (changed.length > 0) gateway.signals.emit('statusChanged', changed)
  return result
}
