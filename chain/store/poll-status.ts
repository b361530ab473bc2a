import { sql } from 'drizzle-orm'
import type { ChainOptions, PollOutcome, PollStatus } from '../chain.ts'
import { watches } from '../schema.ts'

type PollOptions = Pick<ChainOptions, 'db' | 'idleEveryMs'>

/** The idle interval is timed by the database's clock, which all processes share. */
export async function readPollStatus({ db, idleEveryMs = 0 }: PollOptions): Promise<PollStatus> {
  const [row] = await db.execute<{ is_due: boolean; is_failing: boolean }>(sql`
    select exists (select from chain.transactions where status = 'open')
           or not exists (select from chain.watch
                          where abs(extract(epoch from now() - idle_at)) * 1000 < ${idleEveryMs}::bigint) as is_due,
           exists (select from chain.watch where is_failing) as is_failing`)
  return { isDue: row?.is_due === true, isFailing: row?.is_failing === true }
}

export async function recordPoll(
  { db, idleEveryMs }: PollOptions,
  outcome: PollOutcome,
  before: PollStatus,
): Promise<void> {
  const isFailing = outcome === 'failed'
  // A poll is always due while a transaction is open, so a busy gateway need not write this row.
  const movesSchedule = Boolean(idleEveryMs) && (outcome === 'idle' || outcome === 'behind')
  if (!movesSchedule && isFailing === before.isFailing) return
  const row = { idleAt: outcome === 'idle' ? sql`now()` : null, isFailing }
  await db.insert(watches).values(row).onConflictDoUpdate({ target: watches.singleton, set: row })
}
