import { setTimeout as sleep } from 'node:timers/promises'
import { sql } from 'drizzle-orm'
import type { Database } from '../database/connect.ts'
import type { Gateway } from '../gateway.ts'
import { commit } from '../saga/commit.ts'
import { schedule } from '../saga/queues.ts'
import { loadTransfers } from '../transfers/store.ts'
import type { Task } from '../workers.ts'
import { sandboxState } from './schema.ts'

/** Real time, plus all that users have asked to skip. */
export interface Clock {
  now(): Date
  advance(ms: number): Promise<void>
}

const runDueMaxMs = 30_000

export async function openClock(db: Database, dataDir: string): Promise<Clock> {
  const [stored] = await db.select().from(sandboxState)
  if (!stored) await db.insert(sandboxState).values({ dataDir, clockOffsetMs: 0 })
  let offsetMs = stored?.clockOffsetMs ?? 0
  return {
    now: () => new Date(Date.now() + offsetMs),
    async advance(ms) {
      const [state] = await db
        .update(sandboxState)
        .set({ clockOffsetMs: sql`${sandboxState.clockOffsetMs} + ${ms}` })
        .returning()
      offsetMs = Math.max(offsetMs, state?.clockOffsetMs ?? 0)
    },
  }
}

/** The folder may have been moved. Call this only once the database has accepted the folder's chain. */
export async function recordDataDir(db: Database, dataDir: string): Promise<void> {
  await db.update(sandboxState).set({ dataDir })
}

/** Jobs wait in real time, so after a jump every waiting transfer gets a new one. Then what is due is run to rest. */
export async function runWhatFellDue(gateway: Gateway, tasks: Task[]): Promise<void> {
  const waiting = await gateway.db.execute<{ sequence: string }>(sql`
    select sequence from gateway.progress where status <> 'completed' and due_at > 0`)
  const transfers = await loadTransfers(
    gateway.db,
    waiting.map((row) => Number(row.sequence)),
  )
  const queues = await commit(gateway, ({ tx }) => schedule(gateway, tx, transfers))
  queues.forEach(gateway.jobs.wake)

  await untilNothingIsDue(gateway)
  for (const task of tasks.filter((each) => each.followsClock)) await task.run()
}

/** Waits for transfers that are due, and for settlements on their way, but not for ever: the chain may be stopped. */
export async function untilNothingIsDue({ db, now }: Gateway): Promise<void> {
  const dueBy = now().getTime()
  const started = performance.now()
  for (;;) {
    const waitedMs = performance.now() - started
    const [busy] = await db.execute<{ due: boolean }>(sql`
      select due_at is not null as due from gateway.progress
      where status <> 'completed' and (due_at <= ${dueBy} or status = 'processing' and due_at is null)
      order by due desc limit 1`)
    if (!busy || waitedMs > (busy.due ? runDueMaxMs : 3_000)) return
    await sleep(20)
  }
}
