import { sql } from 'drizzle-orm'
import { type Db, fromDrizzle, type Job, PgBoss, type Queue } from 'pg-boss'
import type { Logger } from 'pino'
import type postgres from 'postgres'
import type { Connection, Database } from './database.ts'

/** Something that one process at a time does again and again. */
export interface Task {
  name: string
  everyMs: number
  expireSeconds?: number
  /** Whether it acts on what has fallen due, so that moving the sandbox's clock must run it. */
  followsClock?: true
  /** Whether its first run waits for the first interval. */
  waitsAtStart?: true
  /** Asked at each interval. A job writes kilobytes to Postgres's log and a read writes none, so a frequent task has this. */
  hasWork?(): Promise<boolean>
  run(): Promise<void>
}

export interface WorkOptions {
  workers: number
  /** For jobs that wait on someone else: while all are busy, workers are added up to this many. */
  workersMax?: number
  /** Jobs that wait together are handed over together, up to this many. */
  jobsAtOnce: number
  /** No worker is woken until a busy one has been at it for this long, so that the jobs which gather go together. */
  gatherMs?: number
}

export interface NewJob {
  data: object
  delayMs: number
  /** Is taken before those that are not. */
  isUrgent?: boolean
  /** Owners take turns, a job each, however many jobs one has waiting. Give all the jobs of a queue one, or none. */
  owner?: string
}

/** Our use of pg-boss: jobs that are retried until they succeed, and tasks that one process at a time repeats. */
export interface Jobs {
  /**
   * Creates a queue of jobs. Declare every queue before any worker starts.
   * A `slow` job stays with its worker for as long as that process lives.
   */
  declare(queue: string, options?: { slow?: boolean }): Promise<void>
  /** Adds jobs as part of `tx`. Call `wake` once it has committed. */
  enqueue(tx: Database, queue: string, jobs: NewJob[]): Promise<void>
  /** Those who have a job that is due, running or to be retried. */
  busyOwners(): Promise<Set<string>>
  /** Spares an idle worker of this process the wait for its next poll. */
  wake(queue: string): void
  work<Data>(queue: string, options: WorkOptions, handle: (data: Data[]) => Promise<void>): Promise<void>
  repeat(
    task: string,
    options: Pick<Task, 'everyMs' | 'expireSeconds' | 'hasWork'>,
    run: () => Promise<void>,
  ): Promise<void>
  /** Asks for a repeated task to run now. If the request is lost, the next repeat serves. */
  hasten(task: string): void
  /** Works a queue that holds one job at a time for each key. No key waits for another, however slow that is. */
  workByKey(queue: string, expireSeconds: number, handle: (key: string) => Promise<void>): Promise<void>
  /** Adds a job for this key, unless one is waiting or running. A job that fails is not retried: ask again. */
  requestKey(queue: string, key: string): Promise<void>
  /** Lets running handlers finish, and takes no more. */
  stop(): Promise<void>
}

/** Another worker takes a job over after this long, so every handler must tolerate a twin. */
const expireSecondsDefault = 8
const retriedForEver: Omit<Queue, 'name'> = {
  retryLimit: 2 ** 31 - 1,
  retryDelay: 1,
  retentionSeconds: 10 * 365 * 86_400,
  deleteAfterSeconds: 60,
}

/** The heartbeat frees a dead worker's job long before a slow one would expire. */
const heartbeatSeconds = 10

const triedOnce = (expireInSeconds: number): Omit<Queue, 'name'> => ({
  retryLimit: 0,
  expireInSeconds,
  heartbeatSeconds,
  deleteAfterSeconds: 60,
})

export async function startJobs({ db, client, embedded }: Connection, log: Logger): Promise<Jobs> {
  const boss = new PgBoss({
    db: bossAdapter(client),
    backend: embedded ? 'pglite' : 'postgres',
    schedule: false,
    // Its own supervisor rewrites every queue's row at each pass, so it is called only when there is something to do.
    supervise: false,
    registerInstance: false,
    monitorIntervalSeconds: 1,
    maintenanceIntervalSeconds: 60,
  })
  let warnedAt = 0
  function warn(error: unknown): void {
    // While the database is down, every worker fails in the same way.
    if (Date.now() - warnedAt < 1_000) return
    warnedAt = Date.now()
    log.warn({ error }, 'a job could not be run, and will be tried again')
  }
  boss.on('error', warn)
  await boss.start()

  const idleWorkers = new Map<string, Set<string>>()
  /** The queues whose jobs are left to gather for a worker that is busy. */
  const gathering = new Map<string, NodeJS.Timeout>()
  const timers: NodeJS.Timeout[] = []
  let stopped = false

  /** Skips a turn while the last one is still under way, as it is when the database hangs. */
  function every(ms: number, check: () => Promise<unknown>): void {
    let isRunning = false
    async function turn(): Promise<void> {
      if (isRunning) return
      isRunning = true
      await check().catch((error) => stopped || warn(error))
      isRunning = false
    }
    timers.push(setInterval(turn, ms))
  }
  every(1_000, async () => (await hasLapsedJob(db)) && boss.supervise())
  every(60_000, async () => (await hasManyEndedJobs(db)) && boss.supervise())

  function wake(queue: string): void {
    const [worker] = idleWorkers.get(queue) ?? []
    if (!worker || gathering.has(queue)) return
    // To the back of the line, so that the next call wakes another.
    idleWorkers.get(queue)?.delete(worker)
    idleWorkers.get(queue)?.add(worker)
    boss.notifyWorker(worker)
  }

  /** Gives the function that ends the wait early. */
  function letGather(queue: string, ms: number): () => void {
    const timer = setTimeout(() => end() && wake(queue), ms)
    gathering.set(queue, timer)
    function end(): boolean {
      clearTimeout(timer)
      return gathering.get(queue) === timer && gathering.delete(queue)
    }
    return end
  }

  /** One worker that polls finds delayed jobs and other processes' for its whole queue. The rest wait to be woken. */
  async function startWorker<Data>(
    queue: string,
    { batchSize, polls }: { batchSize: number; polls: boolean },
    handle: (data: Data[]) => Promise<void>,
  ): Promise<void> {
    const idle = idleWorkers.get(queue) ?? new Set()
    idleWorkers.set(queue, idle)
    const worker: string = await boss.work(
      queue,
      { batchSize, pollingIntervalSeconds: polls ? 1 : 30 },
      async (jobs: Job<Data>[]) => {
        idle.delete(worker)
        // A full load suggests that more is waiting than one wake-up covered.
        if (jobs.length === batchSize) wake(queue)
        try {
          await handle(jobs.map((job) => job.data))
        } catch (error) {
          warn(error)
          // pg-boss stores what a handler throws, and a failed query quotes its parameters.
          throw new Error('See the log.')
        } finally {
          idle.add(worker)
          if (!gathering.has(queue)) boss.notifyWorker(worker)
        }
      },
    )
    idle.add(worker)
  }

  function hasten(task: string): void {
    if (!stopped) boss.send(task).then(() => wake(task), warn)
  }

  return {
    wake,
    hasten,
    async declare(queue, { slow } = {}) {
      await boss.createQueue(queue, { ...retriedForEver, expireInSeconds: expireSecondsDefault })
      if (slow) await boss.updateQueue(queue, { expireInSeconds: 12 * 3_600, heartbeatSeconds })
    },
    async enqueue(tx, queue, jobs) {
      const nextTurn = jobs.some(({ owner }) => owner) ? await readTurns(tx, queue) : undefined
      const inserts = jobs.map(({ data, delayMs, isUrgent, owner }) => ({
        data,
        priority: nextTurn && owner && delayMs <= 0 ? -nextTurn(owner) : Number(isUrgent === true),
        ...(owner && { group: { id: owner } }),
        ...(delayMs > 0 && { startAfter: delayMs / 1000 }),
      }))
      await boss.insert(queue, inserts, { db: fromDrizzle(tx, sql) })
    },
    async busyOwners() {
      const rows = await db.execute<{ owner: string }>(sql`
        select distinct group_id as owner from pgboss.job
        where state <= 'active' and group_id is not null and (state > 'created' or start_after <= now())`)
      return new Set(rows.map(({ owner }) => owner))
    },
    async work<Data>(
      queue: string,
      { workers, workersMax = workers, jobsAtOnce, gatherMs }: WorkOptions,
      handle: (data: Data[]) => Promise<void>,
    ) {
      let started = 0
      const addWorker = (polls: boolean): Promise<void> => {
        started++
        return startWorker<Data>(queue, { batchSize: jobsAtOnce, polls }, async (data) => {
          if (!stopped && started < workersMax && idleWorkers.get(queue)?.size === 0) await addWorker(false)
          // This may be the worker that polls, and it may be busy for minutes.
          const polling = polls ? setInterval(() => wake(queue), 1_000) : undefined
          const stopGathering = gatherMs && data.length < jobsAtOnce ? letGather(queue, gatherMs) : undefined
          await handle(data).finally(() => {
            clearInterval(polling)
            stopGathering?.()
          })
        })
      }
      while (started < workers) await addWorker(started === 0)
    },
    async repeat(task, { everyMs, expireSeconds = expireSecondsDefault, hasWork }, run) {
      // Every process asks, and a stately queue keeps one request waiting and one running.
      await boss.createQueue(task, { policy: 'stately', ...triedOnce(expireSeconds) })
      await startWorker(task, { batchSize: 1, polls: false }, run)
      every(everyMs, async () => (!hasWork || (await hasWork())) && hasten(task))
    },
    async workByKey(queue, expireInSeconds, handle) {
      await boss.createQueue(queue, { policy: 'exclusive', ...triedOnce(expireInSeconds) })
      const addWorker = (): Promise<void> =>
        startWorker<{ key: string }>(queue, { batchSize: 1, polls: false }, async (jobs) => {
          if (!stopped && idleWorkers.get(queue)?.size === 0) await addWorker()
          for (const { key } of jobs) await handle(key)
        })
      await addWorker()
    },
    async requestKey(queue, key) {
      if (stopped) return
      await boss.send(queue, { key }, { singletonKey: key })
      wake(queue)
    },
    async stop() {
      stopped = true
      timers.forEach(clearInterval)
      await boss.stop({ close: false, graceful: true, timeout: 15_000 })
    },
  }
}

/**
 * Gives each owner's next turn in a queue: the one after its last, or for a newcomer the turn that is being served.
 * A job's priority is minus its turn, and turns start again from 1 whenever the queue is empty.
 */
async function readTurns(tx: Database, queue: string): Promise<(owner: string) => number> {
  const waiting = await tx.execute<{ owner: string; first: number; last: number }>(sql`
    select group_id as owner, -max(priority) as first, -min(priority) as last from pgboss.job
    where name = ${queue} and state < 'active' and not blocked and priority < 0 group by group_id`)
  const lastTurns = new Map(waiting.map(({ owner, last }) => [owner, last]))
  const served = waiting.length === 0 ? 1 : Math.min(...waiting.map(({ first }) => first))
  return (owner) => {
    const turn = (lastTurns.get(owner) ?? served - 1) + 1
    lastTurns.set(owner, turn)
    return turn
  }
}

/** A job whose worker has died, or has had it for too long. */
async function hasLapsedJob(db: Database): Promise<boolean> {
  const rows = await db.execute(sql`
    select 1 from pgboss.job
    where state = 'active' and (
      started_on + expire_seconds * interval '1s' < now() or heartbeat_on + heartbeat_seconds * interval '1s' < now())
    limit 1`)
  return rows.length > 0
}

const endedJobsKept = 500

const hasManyEndedJobs = async (db: Database): Promise<boolean> =>
  (await db.execute(sql`select 1 from pgboss.job where completed_on is not null offset ${endedJobsKept} limit 1`))
    .length > 0

/** Lets pg-boss share our connections, which PGlite requires: it has only one. */
export const bossAdapter = (client: postgres.Sql): Db => ({
  async executeSql(text: string, values: unknown[] = []): Promise<{ rows: unknown[] }> {
    if (!/^\s*BEGIN\b/i.test(text)) return { rows: rowsOf(await client.unsafe(text, values.map(parameter))) }

    // A script opens its own transaction, so it needs a connection to itself until that has ended.
    const reserved = await client.reserve()
    try {
      return { rows: rowsOf(await reserved.unsafe(text)) }
    } catch (error) {
      await reserved.unsafe('rollback').catch(() => {})
      throw error
    } finally {
      reserved.release()
    }
  },
})

/** A script answers with one list of rows for each statement. */
const rowsOf = (result: readonly unknown[]): unknown[] => result.flat()

/** Drizzle turns off the client's own serializers for JSON and times. */
function parameter(value: unknown): postgres.ParameterOrJSON<never> {
  if (value instanceof Date) return value.toISOString()
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return JSON.stringify(value)
  return (value ?? null) as postgres.ParameterOrJSON<never>
}
