import { sql } from 'drizzle-orm'
import type { ChainOptions, Look, Watch } from '../chain.ts'
import { watches } from '../schema.ts'

type Watched = Pick<ChainOptions, 'db' | 'idleEveryMs'>

/** By the database's clock, which all processes share. */
export async function readWatch({ db, idleEveryMs = 0 }: Watched): Promise<Watch> {
  const [row] = await db.execute<{ is_due: boolean; is_failing: boolean }>(sql`
    select exists (select from chain.transactions where status = 'open')
           or not exists (select from chain.watch
                          where abs(extract(epoch from now() - idle_at)) * 1000 < ${idleEveryMs}::bigint) as is_due,
           exists (select from chain.watch where is_failing) as is_failing`)
  return { isDue: row?.is_due === true, isFailing: row?.is_failing === true }
}

export async function noteLook({ db, idleEveryMs }: Watched, look: Look, before: Watch): Promise<void> {
  const isFailing = look === 'failed'
  // An open transaction keeps the watch due by itself, so the rounds of a busy gateway write nothing.
  const movesSchedule = Boolean(idleEveryMs) && (look === 'idle' || look === 'behind')
  if (!movesSchedule && isFailing === before.isFailing) return
  const row = { idleAt: look === 'idle' ? sql`now()` : null, isFailing }
  await db.insert(watches).values(row).onConflictDoUpdate({ target: watches.singleton, set: row })
}
