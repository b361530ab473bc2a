import { sql } from 'drizzle-orm'
import { boolean, check, integer, timestamp } from 'drizzle-orm/pg-core'
import type { Database } from '../platform/database.ts'
import { gateway } from './schema.ts'

/** One row. A feed counts the calls of the whole deployment, so the processes share a schedule. */
export const rateFeed = gateway.table(
  'rate_feed',
  {
    only: boolean().primaryKey().default(true),
    pulledAt: timestamp('pulled_at', { withTimezone: true }).notNull(),
    /** Pulls in a row that gave no good rates. A pull counts as failed from its start, in case its process dies. */
    failures: integer().notNull(),
  },
  (table) => [check('one_feed', sql`${table.only}`)],
)

const firstRetryMs = 60_000

/**
 * True for the one caller that is to pull now. After a failure the wait is a minute, and doubles up to `everyMs`. The
 * wait counts in both directions, because a clock that has been set back leaves the last pull in the future.
 */
export async function claimPull(db: Database, everyMs: number, now: Date): Promise<boolean> {
  const taken = await db.execute(sql`
    update gateway.rate_feed set pulled_at = ${now.toISOString()}, failures = failures + 1
    where abs(extract(epoch from pulled_at - ${now.toISOString()}::timestamptz)) * 1000 >= least(
      ${everyMs}::bigint,
      case when failures > 0 then ${firstRetryMs}::int * 2 ^ least(failures - 1, 30) end)
    returning 1`)
  return taken.length === 1 || (await db.$count(rateFeed)) === 0
}

export async function notePull(db: Database, isGood: boolean, pulledAt: Date): Promise<void> {
  await db
    .insert(rateFeed)
    .values({ pulledAt, failures: isGood ? 0 : 1 })
    .onConflictDoUpdate({
      target: rateFeed.only,
      set: { pulledAt, failures: isGood ? 0 : sql`greatest(${rateFeed.failures}, 1)` },
    })
}
