import { setMaxListeners } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { sql } from 'drizzle-orm'
import { fromDrizzle, type Job, PgBoss, type Queue, type SendOptions, type WipData } from 'pg-boss'
import type { Logger } from 'pino'
import { bossAdapter } from './boss-adapter.ts'
import { minuteMs } from './calendar.ts'
import type { Connection, Database } from './database.ts'

const priorities = { normal: 1, bulk: 0 }

export type Priority = keyof typeof priorities

export interface NewJob<Data extends object = object> {
  data: Data
  delayMs?: number
  priority?: Priority
  /** Whose job it is, for `WorkOptions.jobsPerGroupMax`. */
  group?: string
  /** In an `exclusive` queue, the job is dropped if one with this key is waiting or running. */
  key?: string
}

export interface WorkOptions {
  workers: number
  /** Jobs that wait together are handed to a worker together, up to this many. */
  batchSize?: number
  /** Reserves these workers for one priority, so that the other can neither starve nor delay it. */
  priority?: Priority
  /** No more of one group's jobs run at once, in all processes together, which leaves workers for other groups. */
  jobsPerGroupMax?: number
}

/** Something that one process at a time does again and again. */
export interface Task {
  name: string
  everyMs: number
  /** After this long, another worker may start the task although it is still running. */
  expireSeconds?: number
  /** Whether it acts on what has fallen due, so that moving the sandbox's clock must run it. */
  followsClock?: true
  /** Whether its first run waits for the first interval. */
  waitsAtStart?: true
  /** Asked at each interval. A job writes kilobytes to Postgres's log and a read writes none, so a frequent task has this. */
  hasWork?(): Promise<boolean>
  run(): Promise<void>
}

/** Our use of pg-boss. A job that expires may still be running, so every handler must be safe to run twice at once. */
export interface Jobs {
  /** Creates a queue. Its jobs are retried until they succeed, unless the options say otherwise. */
  declare(queue: string, options?: Pick<Queue, 'policy' | 'retryLimit' | 'expireInSeconds'>): Promise<void>
  /** Adds jobs as part of `tx`. Call `wake` once it has committed. */
  enqueue(tx: Database, queue: string, jobs: NewJob[]): Promise<void>
  /** Spares this process's workers the wait for their next poll: all of the queue's, or those of one priority. */
  wake(queue: string, priority?: Priority): void
  work<Data>(queue: string, options: WorkOptions, handle: (data: Data[]) => Promise<void>): Promise<void>
  /** Whether this process is running a job of this queue. */
  isBusy(queue: string): boolean
  /** Starts the workers and the schedule of all the deployment's tasks. */
  repeat(tasks: Task[]): Promise<void>
  /** Asks for a task to run now. If the request is lost, its next repeat serves. */
  runNow(task: string): void
  /** The names of all the queues in the database. */
  queues(): Promise<string[]>
  deleteQueue(queue: string): Promise<void>
  /** Lets running handlers finish, and takes no more jobs. */
  stop(): Promise<void>
}

export const taskQueue = 'tasks'

const pollEveryMs = 1_000
const queueDefaults: Omit<Queue, 'name'> = {
  retryLimit: 2 ** 31 - 1,
  retryDelay: 1,
  expireInSeconds: 60,
  // A dead process's jobs go to another after this long, however far off their expiry is.
  heartbeatSeconds: 10,
  retentionSeconds: 10 * 365 * 86_400,
  deleteAfterSeconds: 60,
}

export async function startJobs({ client, embedded }: Connection, log: Logger): Promise<Jobs> {
  const boss = new PgBoss({
    db: bossAdapter(client),
    backend: embedded ? 'pglite' : 'postgres',
    registerInstance: false,
    superviseIntervalSeconds: 3,
    monitorIntervalSeconds: 3,
    maintenanceIntervalSeconds: 60,
  })
  const stopping = new AbortController()
  setMaxListeners(0, stopping.signal)
  let warnedAt = 0

  function warn(error: unknown): void {
    // While the database is down, every worker fails in the same way.
    if (Date.now() - warnedAt < 1_000) return
    warnedAt = Date.now()
    log.warn({ error }, 'a job could not be run, and will be tried again')
  }
  boss.on('error', warn)
  await boss.start()

  /** Of the workers that one `work` call started, one that is idle fetches now, and the busy ones as they finish. */
  function notify(isMeant: (worker: WipData) => boolean): void {
    const woken = new Set<string>()
    for (const { id, workId, count } of boss.getWipData().filter(isMeant)) {
      if (count > 0 || !woken.has(workId)) boss.notifyWorker(id)
      if (count === 0) woken.add(workId)
    }
  }
  const wake = (queue: string, priority?: Priority): void =>
    notify(({ name, options }) => name === queue && (!priority || options.minPriority === priorities[priority]))
  // One worker of each kind polls, for delayed jobs and other processes'. If all did, an idle gateway would be noisy.
  const polling = setInterval(() => notify(() => true), pollEveryMs)

  async function declare(queue: string, { policy, ...given }: Omit<Queue, 'name'> = {}): Promise<void> {
    await boss.createQueue(queue, { ...queueDefaults, ...given, ...(policy && { policy }) })
    await boss.updateQueue(queue, { ...queueDefaults, ...given })
  }

  async function work<Data>(
    queue: string,
    { workers, batchSize = 1, priority, jobsPerGroupMax }: WorkOptions,
    handle: (data: Data[]) => Promise<void>,
  ): Promise<void> {
    const options = {
      batchSize,
      localConcurrency: workers,
      pollingIntervalSeconds: 600,
      ...(priority && { minPriority: priorities[priority], maxPriority: priorities[priority] }),
      ...(jobsPerGroupMax && { groupConcurrency: jobsPerGroupMax }),
    }
    const id: string = await boss.work(queue, options, async (jobs: Job<Data>[]) => {
      // This worker fetches again as it finishes. A full batch suggests that more is waiting, so another does now.
      notify(({ workId, count }) => workId === id && (count > 0 || jobs.length === batchSize))
      await handle(jobs.map((job) => job.data)).catch((error) => {
        warn(error)
        // pg-boss stores what a handler throws, and a failed query quotes its parameters.
        throw new Error('See the log.')
      })
    })
  }

  const taskExpiries = new Map<string, number | undefined>()
  const taskJob = (task: string): SendOptions => ({ singletonKey: task, expireInSeconds: taskExpiries.get(task) ?? 60 })

  function runNow(task: string): void {
    if (!stopping.signal.aborted) boss.send(taskQueue, { task }, taskJob(task)).then(() => wake(taskQueue), warn)
  }

  async function watch({ name, everyMs, hasWork }: Task): Promise<void> {
    const { signal } = stopping
    while (await sleep(everyMs, true, { signal }).catch(() => false)) {
      if (!hasWork || (await hasWork().catch((error) => void (signal.aborted || warn(error))))) runNow(name)
    }
  }

  async function repeat(tasks: Task[]): Promise<void> {
    for (const { name, expireSeconds } of tasks) taskExpiries.set(name, expireSeconds)
    // Each task has a worker to spare, so none waits for another. One that only another process knows is skipped.
    await work<{ task: string }>(taskQueue, { workers: tasks.length }, async ([job]) =>
      tasks.find(({ name }) => name === job?.task)?.run(),
    )
    // pg-boss's scheduler counts in minutes, and cannot ask whether there is work. Those tasks need a timer of ours.
    const scheduled = tasks.filter(({ everyMs, hasWork }) => everyMs % minuteMs === 0 && !hasWork)
    for (const { key } of await boss.getSchedules(taskQueue))
      if (!scheduled.some(({ name }) => name === key)) await boss.unschedule(taskQueue, key)
    for (const task of tasks) {
      const { name, everyMs, waitsAtStart } = task
      const rule = `FREQ=MINUTELY;INTERVAL=${everyMs / minuteMs}`
      if (scheduled.includes(task))
        await boss.schedule(taskQueue, rule, { task: name }, { key: name, ...taskJob(name) })
      else void watch(task)
      if (!waitsAtStart) runNow(name)
    }
  }

  // A stately queue keeps one job waiting and one running for each key, however many processes ask.
  await declare(taskQueue, { policy: 'stately', retryLimit: 0 })

  return {
    declare,
    wake,
    work,
    repeat,
    runNow,
    async enqueue(tx, queue, jobs) {
      const inserts = jobs.map(({ data, delayMs = 0, priority = 'normal', group, key }) => ({
        data,
        priority: priorities[priority],
        singletonKey: key,
        ...(group && { group: { id: group } }),
        ...(delayMs > 0 && { startAfter: delayMs / 1000 }),
      }))
      await boss.insert(queue, inserts, { db: fromDrizzle(tx, sql) })
    },
    isBusy: (queue) => boss.getWipData().some(({ name, count }) => name === queue && count > 0),
    queues: async () => (await boss.getQueues()).map(({ name }) => name).filter((name) => !name.startsWith('__pgboss')),
    deleteQueue: (queue) => boss.deleteQueue(queue),
    async stop() {
      stopping.abort()
      clearInterval(polling)
      await boss.stop({ close: false, graceful: true, timeout: 15_000 })
    },
  }
}
