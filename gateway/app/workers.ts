import { setTimeout as sleep } from 'node:timers/promises'
import { railNames } from '../../rails/index.ts'
import { eventJson } from '../http/schemas/events.ts'
import { batchFinishingTask } from '../operations/batch-results.ts'
import { draftExpiryTask } from '../operations/drafts/approve.ts'
import { erasureTasks } from '../operations/erasures.ts'
import { listTasks } from '../operations/list-upkeep.ts'
import { barredPartnersTask } from '../operations/partners.ts'
import { providerTasks } from '../operations/provider-tasks.ts'
import { rateTasks } from '../operations/rates.ts'
import { reportOverdue } from '../operations/receivables.ts'
import { reconciliationTasks } from '../operations/reconciliation/reconcile.ts'
import type { Services } from '../operations/services.ts'
import { driveBulk } from '../operations/singles-first.ts'
import { heartbeatTasks, upkeepTasks } from '../operations/upkeep.ts'
import { startWebhookWorkers, webhookTasks } from '../operations/webhooks/workers.ts'
import type { Task } from '../platform/jobs.ts'
import { cohortSizeMax } from '../records/transfers/transfer.ts'
import { chainFollower } from '../saga/chain/follow.ts'
import { drive } from '../saga/drive.ts'
import { runOutageJobs } from '../saga/outages.ts'
import type { OutageJob } from '../saga/queues.ts'
import {
  bulkQueue,
  type CohortJob,
  chainTask,
  outageQueue,
  payoutQueue,
  sagaQueue,
  transferQueues,
} from '../saga/queues.ts'

/** Single requests make many small jobs, and a cohort is only as large as the jobs that a worker takes together. */
const sagaJobsAtOnce = 24
/** What a worker has taken, no other account's job can pass. */
const bulkJobsAtOnce = 8
const restMaxMs = 250
/** A second worker would halve the cohorts, so it is for when the first is held up. */
const gatherMs = 750

export function tasksOf(services: Services): Task[] {
  return [
    {
      name: chainTask,
      everyMs: 1_000,
      hasWork: async () => (await services.chain.watch()).isDue,
      run: chainFollower(services),
    },
    ...providerTasks(services),
    batchFinishingTask(services),
    draftExpiryTask(services),
    ...webhookTasks(services),
    ...listTasks(services),
    ...reconciliationTasks(services),
    ...erasureTasks(services),
    ...upkeepTasks(services),
    ...heartbeatTasks(services),
    barredPartnersTask(services),
    { name: 'receivables', everyMs: 60_000, followsClock: true, run: () => reportOverdue(services) },
    ...rateTasks(services),
  ]
}

export async function declareQueues({ jobs }: Services): Promise<void> {
  for (const queue of transferQueues) await jobs.declare(queue, { slow: queue !== sagaQueue })
}

export async function startWorkers(services: Services, tasks: Task[]): Promise<void> {
  const { jobs } = services
  await startWebhookWorkers(services, (event) => eventJson(event, services.settings))
  for (const task of tasks) await jobs.repeat(task.name, task, task.run)

  const handle = (cohorts: CohortJob[]): Promise<void> => drive(services, cohorts)
  await jobs.work(sagaQueue, { workers: 2, jobsAtOnce: sagaJobsAtOnce, gatherMs }, (cohorts: CohortJob[]) =>
    handle(cohorts).then(() => gather(cohorts)),
  )
  const handleBulk = (cohorts: CohortJob[]): Promise<void> => driveBulk(services, services.intake.singles, cohorts)
  await jobs.work(bulkQueue(sagaQueue), { workers: 2, jobsAtOnce: bulkJobsAtOnce, gatherMs }, handleBulk)
  for (const queue of railNames.map(payoutQueue)) {
    await jobs.work(queue, { workers: 2, workersMax: 8, jobsAtOnce: 8 }, handle)
    // Each worker keeps half a second of calls in line at a provider that limits them, ahead of a single transfer's.
    await jobs.work(bulkQueue(queue), { workers: 1, workersMax: 3, jobsAtOnce: 4 }, handleBulk)
  }
  await jobs.work(outageQueue, { workers: 1, workersMax: 8, jobsAtOnce: 1 }, (due: OutageJob[]) =>
    runOutageJobs(services, due),
  )
  for (const task of tasks) if (!task.waitsAtStart) jobs.hasten(task.name)
}

/**
 * A settlement costs the same commits, and most of the same gas, however few transfers it pays. So after a cohort
 * that was not full a worker lets the next one fill, for longer the busier the gateway is. A lone transfer adds nothing.
 */
async function gather(jobs: CohortJob[]): Promise<void> {
  const size = jobs.reduce((count, job) => count + job.cohort.length, 0)
  const isBehind = jobs.length === sagaJobsAtOnce || size >= 2 * cohortSizeMax
  if (size > 1 && !isBehind) await sleep(Math.min(2 * size, restMaxMs))
}
