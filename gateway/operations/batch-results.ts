import type { Database } from '../platform/database.ts'
import type { Task } from '../platform/jobs.ts'
import { type Batch, batchesToFinish, markFinished } from '../records/batches.ts'
import { type RowOrigin, readOrigins } from '../records/draft-rows.ts'
import { recordBatchEvent } from '../records/events.ts'
import { surelyUnpaidAmong } from '../records/transfers/earlier.ts'
import { recordsBySequence, type TransferRecord } from '../records/transfers/read.ts'
import type { Services } from './services.ts'

export interface RowResult extends RowOrigin {
  transfer: TransferRecord
  /** Whether the recipient has the money. Null while it is on its way, or nobody knows. */
  isPaid: boolean | null
}

const rowsAtOnce = 500

/** What became of these of a batch's transfers, in the order given by their sequences. */
export async function* readResults(db: Database, batch: Batch, sequences: number[]): AsyncGenerator<RowResult> {
  for (let start = 0; start < sequences.length; start += rowsAtOnce) {
    const some = sequences.slice(start, start + rowsAtOnce)
    const unpaid = new Set(await surelyUnpaidAmong(db, some))
    const origins = await readOrigins(db, batch, some)
    for (const transfer of await recordsBySequence(db, some)) {
      const isPaid = transfer.progress.payout.kind === 'paid' ? true : unpaid.has(transfer.sequence) ? false : null
      yield { ...(origins.get(transfer.sequence) as RowOrigin), transfer, isPaid }
    }
  }
}

/** The mark and the event commit together, and only one process can make the mark, so there is one event. */
export async function finishBatches({ db, now }: Pick<Services, 'db' | 'now'>): Promise<void> {
  for (const batch of await batchesToFinish(db)) {
    await db.transaction(async (tx) => {
      const at = now()
      if (await markFinished(tx, batch, at)) await recordBatchEvent(tx, batch, at)
    })
  }
}

/** A task, because a look at its batch in each transfer's commit would slow every transfer down. */
export const batchFinishingTask = (services: Pick<Services, 'db' | 'now'>): Task => ({
  name: 'batch-finishing',
  everyMs: 1_000,
  followsClock: true,
  hasWork: async () => (await batchesToFinish(services.db)).length > 0,
  run: () => finishBatches(services),
})
