// The one writer of the summaries. It adds a slice of each log to them, and moves their watermark in the same commit.
import { or, type SQL, sql } from 'drizzle-orm'
import { journalsPerStatementMax, journalWatermark, setCheckpoints } from '../../ledger/index.ts'
import { type Database, preferIndexes } from '../platform/database.ts'
import { addDayTotals } from './books/day-totals.ts'
import { eventLog, journalLog, type Log, lastKeyOf, summaryWatermark, transferLog } from './history/logs.ts'
import { addTimeBlocks } from './history/time-blocks.ts'
import { addSums } from './transfers/sums.ts'

const rowsPerSlice = 20_000

/** The keys from `first` up to but not including `end`. */
interface Slice {
  first: number
  end: number
  contains: SQL
  isFull: boolean
}

export async function hasUnsummarised(db: Database): Promise<boolean> {
  const isBehind = [transferLog, eventLog, journalLog].map((log) => sql`${lastKeyOf(log)} > ${log.watermark}`)
  return (await db.execute(sql`select where ${or(...isBehind)}`)).length > 0
}

/** Adds all that is final to the summaries. Transfers and events commit in order, so each is final once it can be seen. */
export async function summarise(db: Database, closing?: AbortSignal): Promise<void> {
  const journalsFinalBelow = await journalWatermark(db)
  for (let hasMore = true; hasMore && !closing?.aborted; )
    hasMore = await db.transaction((tx) => addSlices(tx, journalsFinalBelow))
}

async function addSlices(tx: Database, journalsFinalBelow: number): Promise<boolean> {
  await preferIndexes(tx)
  await tx.select().from(summaryWatermark).for('update')
  const transfers = await nextSlice(tx, transferLog)
  const events = await nextSlice(tx, eventLog)
  // One movement stands for all the journals of a posting statement, so a slice must not split a statement's ids.
  const journals = await nextSlice(tx, journalLog, journalsFinalBelow, journalsPerStatementMax)

  await addTimeBlocks(tx, transferLog, transfers.contains)
  await addTimeBlocks(tx, eventLog, events.contains)
  await addTimeBlocks(tx, journalLog, journals.contains)
  await addSums(tx, transfers.contains, events.contains)
  await addDayTotals(tx, journals.first, journals.end)
  await setCheckpoints(tx, journals.first, journals.end)

  await tx
    .update(summaryWatermark)
    .set({ transfer: transfers.end - 1, event: events.end - 1, journal: journals.end - 1 })
  return transfers.isFull || events.isFull || journals.isFull
}

/** The next rows past the watermark. Unless there are none, the slice's `end` is a multiple of `step`. */
async function nextSlice(tx: Database, log: Log, finalBelow = Number.MAX_SAFE_INTEGER, step = 1): Promise<Slice> {
  const { table, key, watermark } = log
  const [row] = await tx.execute<{ first: string; last: string | null; count: number }>(sql`
    select ${watermark} + 1 as first, max(${key}) as last, count(*)::int from (
      select ${key} from ${table} where ${key} > ${watermark} and ${key} < ${finalBelow} order by ${key} limit ${rowsPerSlice}
    ) next`)
  const first = Number(row?.first)
  const end = row?.last ? (Math.floor(Number(row.last) / step) + 1) * step : first
  return { first, end, contains: sql`${key} >= ${first} and ${key} < ${end}`, isFull: row?.count === rowsPerSlice }
}
