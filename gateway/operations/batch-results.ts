import { formatMoney } from '../../ledger/index.ts'
import type { Database } from '../platform/database.ts'
import { inPages } from '../platform/groups.ts'
import type { Task } from '../platform/jobs.ts'
import { type Batch, batchesToFinish, markFinished } from '../records/batches.ts'
import { refundsInSuspense } from '../records/cases.ts'
import { draftsRetrying, type RowOrigin, readOrigins } from '../records/draft-rows.ts'
import { recordBatchEvent } from '../records/events.ts'
import { type Lineage, readLineages } from '../records/transfers/lineage.ts'
import { recordsBySequence, type TransferRecord } from '../records/transfers/read.ts'
import { isPaidAndRefunded } from '../records/transfers/transfer.ts'
import { returnedPartOf } from '../saga/payout/returns.ts'
import type { Services } from './services.ts'

export interface RowResult extends RowOrigin {
  /** The transfer that the batch itself made. */
  transfer: TransferRecord
  /** The latest try at its payment, which may be a retry. */
  latest: TransferRecord
  lineage: Lineage
  /** The draft that tried it again, or that would. */
  retriedIn: string | undefined
  /** The draft that would try it again, and has yet to be approved. */
  waitsIn: string | undefined
  /** The refund of the batch's own transfer, or of its latest try, waits for the account to be unfrozen. */
  isInSuspense: boolean
}

const paidAndRefunded = 'The recipient was paid after all, and the sender’s refund stands.'

/** What is unusual about how a payment ended, if anything. */
export function causeOf({ latest, isInSuspense }: RowResult): string {
  const part = returnedPartOf(latest)
  const cause = isPaidAndRefunded(latest.progress)
    ? paidAndRefunded
    : (latest.progress.failure?.message ?? (part.amount > 0n ? `${formatMoney(part)} of it came back.` : ''))
  if (latest.progress.blockedAmount) return `${cause} Its refund is withheld.`.trim()
  return isInSuspense ? `${cause} Its refund is held in suspense, because the account was frozen.`.trim() : cause
}

const rowsAtOnce = 500

/** What became of the payments of these of a batch's transfers, in the order given by their sequences. */
export async function* readResults(db: Database, batch: Batch, sequences: number[]): AsyncGenerator<RowResult> {
  const inSuspense = await refundsInSuspense(db)
  for (const some of inPages(sequences, rowsAtOnce)) {
    const [origins, lineages] = [await readOrigins(db, batch, some), await readLineages(db, some)]
    const latests = [...lineages.values()].map(({ latest }) => latest.sequence)
    const lasts = [...lineages.values()].map(({ last }) => last)
    const [approved, ready] = [await draftsRetrying(db, 'approved', some), await draftsRetrying(db, 'ready', lasts)]
    const records = new Map((await recordsBySequence(db, [...some, ...latests])).map((each) => [each.sequence, each]))
    for (const sequence of some) {
      const lineage = lineages.get(sequence) as Lineage
      const waitsIn = lineage.isPaid === false ? ready.get(lineage.last) : undefined
      yield {
        ...(origins.get(sequence) as RowOrigin),
        transfer: records.get(sequence) as TransferRecord,
        latest: records.get(lineage.latest.sequence) as TransferRecord,
        lineage,
        retriedIn: waitsIn ?? approved.get(sequence),
        waitsIn,
        isInSuspense: inSuspense.has(sequence) || inSuspense.has(lineage.latest.sequence),
      }
    }
  }
}

export async function allResults(db: Database, batch: Batch, sequences: number[]): Promise<RowResult[]> {
  const results: RowResult[] = []
  for await (const result of readResults(db, batch, sequences)) results.push(result)
  return results
}

/**
 * A batch is marked as finished in the commit that records its event. Only one process can mark it, so it gets one
 * event.
 */
export async function finishBatches({ db, now }: Pick<Services, 'db' | 'now'>): Promise<void> {
  for (const batch of await batchesToFinish(db)) {
    await db.transaction(async (tx) => {
      const at = now()
      if (await markFinished(tx, batch, at)) await recordBatchEvent(tx, batch, at)
    })
  }
}

/** This is a task of its own, because checking the batch in each transfer's commit would slow every transfer down. */
export const batchFinishingTask = (services: Pick<Services, 'db' | 'now'>): Task => ({
  name: 'batch-finishing',
  everyMs: 1_000,
  followsClock: true,
  hasWork: async () => (await batchesToFinish(services.db)).length > 0,
  run: () => finishBatches(services),
})
