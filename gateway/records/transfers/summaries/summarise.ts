import { type SQL, sql } from 'drizzle-orm'
import { type Database, preferIndexes } from '../../../platform/database.ts'
import { eventLog, type Log, lastKeyOf, summaryMarks, transferLog } from './marks.ts'
import { addSums } from './sums.ts'
import { addTimeBlocks } from './time-blocks.ts'

const keysPerSlice = 50_000

export async function hasUnsummarised(db: Database): Promise<boolean> {
  const isBehind = (log: Log): SQL => sql`${lastKeyOf(log)} > ${log.mark}`
  return (await db.execute(sql`select where ${isBehind(transferLog)} or ${isBehind(eventLog)}`)).length > 0
}

/** Adds the next transfers and events to every summary, and says whether that was all of them. */
export const summariseSlice = (db: Database): Promise<boolean> =>
  db.transaction(async (tx) => {
    await preferIndexes(tx)
    await tx.select().from(summaryMarks).for('update')
    const [transfers, events] = [await nextSlice(tx, transferLog), await nextSlice(tx, eventLog)]
    await addTimeBlocks(tx, transferLog, transfers.holds)
    await addTimeBlocks(tx, eventLog, events.holds)
    await addSums(tx, transfers.holds, events.holds)
    await tx.update(summaryMarks).set({ sequence: transfers.last, position: events.last })
    return transfers.isLast && events.isLast
  })

/** Keys leap after a restore, so a slice is measured from its first row. */
async function nextSlice(tx: Database, log: Log): Promise<{ holds: SQL; last: number; isLast: boolean }> {
  const { table, key, mark } = log
  const [row] = await tx.execute<{ mark: string; first: string | null; head: string }>(sql`
    select ${mark} as mark, (select min(${key}) from ${table} where ${key} > ${mark}) as first, ${lastKeyOf(log)} as head`)
  const [after, head] = [Number(row?.mark), Number(row?.head)]
  const last = row?.first ? Math.min(head, Number(row.first) + keysPerSlice) : after
  return { holds: sql`${key} > ${after} and ${key} <= ${last}`, last, isLast: !row?.first || last >= head }
}
