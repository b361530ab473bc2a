import { setTimeout as sleep } from 'node:timers/promises'
import { sql } from 'drizzle-orm'
import { type Database, journalsPerStatementMax } from './schema.ts'

const writerWaitsMs = [1, 2, 5, 10, 20, 50, 100, 200, 400]

/**
 * The id below which the journals are final: no journal with a lower id can still appear. Journals do not commit in the
 * order of their ids, so this waits for the transactions that are posting now, without blocking any of them.
 * It gives 0 if one of them takes too long.
 */
export async function journalWatermark(db: Database): Promise<number> {
  const [last] = await db.execute<{ id: string | null }>(sql`select pg_sequence_last_value('ledger.journal_ids') as id`)
  const writers = async (): Promise<string[]> => {
    const rows = await db.execute<{ writer: string }>(sql`
      select virtualtransaction as writer from pg_locks
      where relation = 'ledger.journal'::regclass and mode = 'RowExclusiveLock'
        and database = (select oid from pg_database where datname = current_database())`)
    return rows.map(({ writer }) => writer)
  }
  let waitingFor = await writers()
  for (const waitMs of writerWaitsMs) {
    if (waitingFor.length === 0) break
    await sleep(waitMs)
    waitingFor = (await writers()).filter((writer) => waitingFor.includes(writer))
  }
  return waitingFor.length === 0 ? Number(last?.id) + journalsPerStatementMax : 0
}
