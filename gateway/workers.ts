import { setTimeout as sleep } from 'node:timers/promises'
import { railNames } from '../rails/index.ts'
import type { Gateway } from './gateway.ts'
import { pullRates } from './quotes/update-rates.ts'
import { reconciliationTasks } from './reconciliation/index.ts'
import { drive } from './saga/drive.ts'
import { type CohortJob, payoutQueue, sagaQueue } from './saga/queues.ts'
import { readStatement } from './saga/read-statements.ts'
import { cohortSizeMax } from './transfers/transfer.ts'
import { chainFollower } from './treasury/follow-chain.ts'
import { reportOverdue } from './treasury/receivables.ts'
import { chainTask } from './treasury/settlements.ts'
import { startWebhookWorkers, webhookTasks } from './webhooks/index.ts'

/** Single requests make many small jobs, and a cohort is only as large as the jobs that a worker takes together. */
const sagaJobsAtOnce = 24
const gatherMaxMs = 250

/** Something that one process at a time does again and again. */
export interface Task {
  name: string
  everyMs: number
  expireSeconds?: number
  /** Whether it acts on what has fallen due, so that moving the sandbox's clock must run it. */
  followsClock?: true
  /** Whether its first run waits for the first interval. */
  waitsAtStart?: true
  run(): Promise<void>
}

export function tasksOf(gateway: Gateway): Task[] {
  const { corridors, statementEveryMs, ratesUrl } = gateway.settings
  const statements = railNames.flatMap((name): Task[] => {
    const rail = corridors[name]?.rail
    const run = (): Promise<void> => readStatement(gateway, name, rail as NonNullable<typeof rail>)
    return rail ? [{ name: `statement-${name}`, everyMs: statementEveryMs, followsClock: true, run }] : []
  })
  return [
    { name: chainTask, everyMs: 1_000, run: chainFollower(gateway) },
    ...statements,
    ...webhookTasks(gateway),
    ...reconciliationTasks(gateway),
    { name: 'receivables', everyMs: 60_000, followsClock: true, run: () => reportOverdue(gateway) },
    ...(ratesUrl ? [{ name: 'rates', everyMs: 5 * 60_000, run: () => pullRates(gateway, ratesUrl) }] : []),
  ]
}

export async function declareQueues({ jobs }: Gateway): Promise<void> {
  for (const queue of [sagaQueue, ...railNames.map(payoutQueue)]) await jobs.declare(queue)
}

export async function startWorkers(gateway: Gateway, tasks: Task[]): Promise<void> {
  const { jobs } = gateway
  await startWebhookWorkers(gateway)
  for (const task of tasks) await jobs.repeat(task.name, task, task.run)

  const handle = (cohorts: CohortJob[]): Promise<void> => drive(gateway, cohorts)
  await jobs.work(sagaQueue, { workers: 2, jobsAtOnce: sagaJobsAtOnce }, (cohorts: CohortJob[]) =>
    handle(cohorts).then(() => gather(cohorts)),
  )
  for (const rail of railNames) await jobs.work(payoutQueue(rail), { workers: 2, jobsAtOnce: 8 }, handle)
  for (const task of tasks) if (!task.waitsAtStart) jobs.hasten(task.name)
}

/**
 * A settlement costs the same commits, and most of the same gas, however few transfers it pays. So after a cohort
 * that was not full a worker lets the next one fill, for longer the busier the gateway is. A lone transfer adds nothing.
 */
async function gather(jobs: CohortJob[]): Promise<void> {
  const size = jobs.reduce((count, job) => count + job.cohort.length, 0)
  const isBehind = jobs.length === sagaJobsAtOnce || size >= 2 * cohortSizeMax
  if (size > 1 && !isBehind) await sleep(Math.min(2 * size, gatherMaxMs))
}
