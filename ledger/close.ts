import { max, sql } from 'drizzle-orm'
import { closes, type Database } from './schema.ts'

/** Nothing can be posted before this time. */
export async function closedUntil(db: Database): Promise<Date | undefined> {
  const [row] = await db.select({ until: max(closes.until) }).from(closes)
  return row?.until ?? undefined
}

/** Waits for postings in progress, and blocks all others until `tx` ends, so keep that transaction short. */
export async function stopPosting(tx: Database): Promise<void> {
  await tx.execute(sql`lock table ledger.journal in share row exclusive mode`)
}

/** From this commit on, Postgres refuses a journal dated before `until`. It cannot be undone. */
export async function closeUntil(tx: Database, until: Date): Promise<void> {
  await stopPosting(tx)
  await tx.insert(closes).values({ until })
}
