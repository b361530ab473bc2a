import { setTimeout as sleep } from 'node:timers/promises'
import { eventJson } from '../http/schemas/events.ts'
import { activityTasks } from '../operations/activity/watch.ts'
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
import { upkeepTasks } from '../operations/upkeep.ts'
import { deliveryQueue, startWebhookWorkers, webhookTasks } from '../operations/webhooks/workers.ts'
import { type Task, taskQueue } from '../platform/jobs.ts'
import { cohortSizeMax } from '../records/transfers/transfer.ts'
import { chainFollower } from '../saga/chain/follow.ts'
import { drive, rescheduleAll } from '../saga/drive.ts'
import { runMonitorJobs } from '../saga/monitor.ts'
import { runOutageJobs } from '../saga/outages.ts'
import type { OutageJob } from '../saga/queues.ts'
import {
  type CohortJob,
  chainTask,
  monitorQueue,
  outageQueue,
  payoutQueuePrefix,
  payoutQueues,
  sagaQueue,
  settlementQueue,
  transferQueues,
} from '../saga/queues.ts'

export function tasksOf(services: Services): Task[] {
  return [
    {
      name: chainTask,
      everyMs: 1_000,
      hasWork: async () => (await services.chain.pollStatus()).isDue,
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
    ...activityTasks(services),
    barredPartnersTask(services),
    { name: 'receivables', everyMs: 60_000, followsClock: true, run: () => reportOverdue(services) },
    ...rateTasks(services),
  ]
}

/** One that this configuration does not fill is kept and worked, since a process with another configuration may. */
const isForPayouts = (queue: string): boolean => queue.startsWith(payoutQueuePrefix)

export async function declareQueues(services: Services): Promise<void> {
  const { jobs, settings } = services
  for (const queue of [sagaQueue, settlementQueue]) await jobs.declare(queue)
  if (settings.monitor) await jobs.declare(monitorQueue)
  // These jobs wait on providers, which may allow one call a second.
  for (const queue of [...payoutQueues(settings), outageQueue])
    await jobs.declare(queue, { expireInSeconds: 12 * 3_600 })

  // An earlier release had other queues. Their transfers get new jobs, and then they go.
  const inUse = [...transferQueues(settings), taskQueue, deliveryQueue]
  const retired = (await jobs.queues()).filter((queue) => !inUse.includes(queue) && !isForPayouts(queue))
  if (retired.length > 0) await rescheduleAll(services)
  for (const queue of retired) await jobs.deleteQueue(queue)
}

export async function startWorkers(services: Services, tasks: Task[]): Promise<void> {
  const { jobs, settings } = services
  const handle = (cohorts: CohortJob[]): Promise<void> => drive(services, cohorts)
  const handleBulk = (cohorts: CohortJob[]): Promise<void> => drive(services, cohorts, 'bulk')

  // With one worker, the jobs that arrive while it is busy become one cohort.
  await jobs.work(sagaQueue, { priority: 'normal', workers: 1, batchSize: 100 }, handle)
  await jobs.work(sagaQueue, { priority: 'bulk', workers: 2, batchSize: 4, jobsPerGroupMax: 2 }, handleBulk)
  await jobs.work(settlementQueue, { priority: 'normal', workers: 1, batchSize: 100 }, (cohorts: CohortJob[]) =>
    handle(cohorts).then(() => letCohortFill(cohorts, 300)),
  )
  await jobs.work(settlementQueue, { priority: 'bulk', workers: 1, batchSize: 16 }, (cohorts: CohortJob[]) =>
    handleBulk(cohorts).then(() => letCohortFill(cohorts, 400)),
  )
  const queues = await jobs.queues()
  // A process that lacks the monitor works its queue too, so that transfers which wait for it get a case, and lapse.
  if (queues.includes(monitorQueue)) {
    const judge = (cohorts: CohortJob[]): Promise<void> => runMonitorJobs(services, cohorts)
    await jobs.work(monitorQueue, { priority: 'normal', workers: 4, batchSize: 100 }, judge)
    await jobs.work(monitorQueue, { priority: 'bulk', workers: 2, batchSize: 1 }, judge)
  }
  for (const queue of queues.filter(isForPayouts)) {
    await jobs.work(queue, { priority: 'normal', workers: 8, batchSize: 8 }, handle)
    await jobs.work(queue, { priority: 'bulk', workers: 6, batchSize: 4, jobsPerGroupMax: 2 }, handleBulk)
  }
  await jobs.work(outageQueue, { workers: 8 }, (due: OutageJob[]) => runOutageJobs(services, due))
  await startWebhookWorkers(services, (event) => eventJson(event, settings))
  await jobs.repeat(tasks)
}

/**
 * A settlement costs the same commits, and most of the same gas, however few transfers it pays. So after a cohort
 * that was not full the worker lets the next one fill, for longer the busier the gateway is. A lone transfer adds nothing.
 */
async function letCohortFill(jobs: CohortJob[], waitMaxMs: number): Promise<void> {
  const size = jobs.reduce((count, job) => count + job.cohort.length, 0)
  if (size > 1 && size < 8 * cohortSizeMax) await sleep(Math.min(2 * size, waitMaxMs))
}
