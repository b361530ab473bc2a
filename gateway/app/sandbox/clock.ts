import { setTimeout as sleep } from 'node:timers/promises'
import { sql } from 'drizzle-orm'
import type { Services } from '../../operations/services.ts'
import type { Database } from '../../platform/database.ts'
import type { Task } from '../../platform/jobs.ts'
import { isHalted } from '../../records/cases.ts'
import { sandboxState } from '../../records/deployment.ts'
import type { CommitServices } from '../../saga/commit.ts'
import { rescheduleAll } from '../../saga/drive.ts'
import { transferQueues } from '../../saga/queues.ts'
import { unlessHalted } from '../../saga/step.ts'

/** Real time, plus all that users have asked to skip. */
export interface Clock {
  now(): Date
  advance(ms: number): Promise<void>
}

/** Longer than it takes to get a dead worker's job back. */
const dueStillMaxMs = 30_000
/** A user may have stopped the chain, and then nothing will move. */
const chainStillMaxMs = 5_000
const waitMaxMs = 120_000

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

/** Moves the clock, and runs what falls due to rest. */
export async function passTime(
  services: CommitServices & Pick<Services, 'market'>,
  clock: Clock,
  tasks: Task[],
  ms: number,
): Promise<void> {
  // A transfer that was sent just before this call is meant to have met the old time.
  await untilNothingIsDue(services)
  await clock.advance(ms)
  services.market.refresh()

  // Jobs wait in real time, so after a jump every waiting transfer gets a new one.
  await rescheduleAll(services)

  await untilNothingIsDue(services)
  for (const task of tasks.filter((each) => each.followsClock)) await unlessHalted(task.run)
  // A provider that was found to be back has woken its transfers.
  await untilNothingIsDue(services)
}

/**
 * Waits for transfers that are due, settlements on their way and jobs that are running, for as long as any of them
 * moves. A job may go on after its transfers' commit, as when it asks whether their provider is down.
 */
async function untilNothingIsDue({
  db,
  jobs,
  now,
  settings,
}: Pick<Services, 'db' | 'jobs' | 'now' | 'settings'>): Promise<void> {
  const dueBy = now().getTime()
  const started = performance.now()
  let last: { state: string | null; at: number } = { state: '', at: started }
  // Nothing moves in a halted gateway, however long it has been due.
  while (performance.now() - started < waitMaxMs && !(await isHalted(db))) {
    const [busy] = await db.execute<{ due: boolean | null; state: string | null }>(sql`
      select bool_or(due_at is not null) as due, count(revision) || ' ' || sum(revision) as state from gateway.progress
      where status <> 'completed' and (due_at <= ${dueBy} or status = 'processing' and due_at is null)`)
    const { due, state = null } = busy ?? {}
    if (state === null && !transferQueues(settings).some(jobs.isBusy)) return
    if (state !== last.state) last = { state, at: performance.now() }
    if (performance.now() - last.at > (due ? dueStillMaxMs : chainStillMaxMs)) return
    await sleep(20)
  }
}
