import { setTimeout as sleep } from 'node:timers/promises'
import { dayMs } from '../../platform/calendar.ts'
import type { Task } from '../../platform/jobs.ts'
import { countUntried, deleteEndedDeliveries, endpointsWithWork, skipOthersEvents } from '../../records/deliveries.ts'
import type { Services } from '../services.ts'
import { hasBacklogWork, reportBacklogs } from './backlog.ts'
import { createBudget } from './budget.ts'
import { type Dispatcher, deliver, deliverSecondsMax } from './deliver.ts'
import { createPost } from './post.ts'

/** One job at a time for each endpoint, so a slow one holds up only itself. */
export const deliveryQueue = 'webhook-delivery'
export const webhookTask = 'webhooks'

/** An endpoint that hangs keeps its worker for a while, so there are many, and no account may have more than a quarter. */
const workers = 128
const workersPerAccountMax = 32

const logKeptMs = 30 * dayMs
const stalledAfterMs = 5_000
const catchUpMsMax = 30_000

export async function startWebhookWorkers(
  services: Pick<Services, 'db' | 'closing' | 'jobs' | 'keyring' | 'now' | 'settings'>,
  bodyOf: Dispatcher['bodyOf'],
): Promise<void> {
  const post = createPost(services.settings.webhooksMayBePrivate, services.closing)
  const dispatcher = { post, bodyOf, budget: createBudget() }
  // A job that fails is not retried, because the task below asks for another.
  await services.jobs.declare(deliveryQueue, { policy: 'exclusive', retryLimit: 0, expireInSeconds: deliverSecondsMax })
  await services.jobs.work<{ key: string }>(
    deliveryQueue,
    { workers, jobsPerGroupMax: workersPerAccountMax },
    async (jobs) => {
      for (const { key } of jobs) await deliver(services, dispatcher, key)
    },
  )
}

export const webhookTasks = (services: Pick<Services, 'db' | 'closing' | 'jobs' | 'now'>): Task[] => [
  {
    name: webhookTask,
    everyMs: 1_000,
    hasWork: async () => (await endpointsWithWork(services.db, services.now())).length > 0,
    run: () => requestDeliveries(services),
  },
  {
    name: 'webhook-log',
    everyMs: 3_600_000,
    expireSeconds: 300,
    followsClock: true,
    async run() {
      await untilDueIsTried(services)
      await deleteEndedDeliveries(services.db, new Date(services.now().getTime() - logKeptMs))
    },
  },
  {
    name: 'webhook-backlog',
    everyMs: 60_000,
    expireSeconds: 60,
    followsClock: true,
    hasWork: () => hasBacklogWork(services),
    run: () => reportBacklogs(services),
  },
]

/** Asks for a job for each endpoint that is behind the feed, or has a delivery due. */
async function requestDeliveries({ db, jobs, now }: Pick<Services, 'db' | 'jobs' | 'now'>): Promise<void> {
  let behind = await endpointsWithWork(db, now())
  if (behind.some(({ accountId }) => accountId)) {
    await skipOthersEvents(db)
    behind = await endpointsWithWork(db, now())
  }
  if (behind.length === 0) return
  await jobs.enqueue(
    db,
    deliveryQueue,
    behind.map(({ id: key, accountId }) => ({ data: { key }, key, group: accountId ?? undefined })),
  )
  jobs.wake(deliveryQueue)
}

/** Waits while the workers get on with what is due, but not for an endpoint that hangs. */
async function untilDueIsTried(services: Pick<Services, 'db' | 'closing' | 'jobs' | 'now'>): Promise<void> {
  const startedAt = performance.now()
  let progress = { left: -1, at: startedAt }
  while (!services.closing.aborted && performance.now() - startedAt < catchUpMsMax) {
    const left = await countUntried(services.db, services.now())
    if (left !== progress.left) progress = { left, at: performance.now() }
    if (left === 0 || performance.now() - progress.at > stalledAfterMs) return
    await requestDeliveries(services)
    await sleep(50)
  }
}
