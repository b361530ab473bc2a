import { setTimeout as sleep } from 'node:timers/promises'
import { isNull, lt, sql } from 'drizzle-orm'
import type { Gateway } from '../gateway.ts'
import { idFromUuid } from '../ids.ts'
import type { Task } from '../workers.ts'
import { deliver, deliverSecondsMax } from './deliver.ts'
import { createPost } from './post.ts'
import { deliveries, endpoints } from './schema.ts'

/** One job at a time for each endpoint, so a slow one holds up only itself. */
const deliveryQueue = 'webhook-delivery'
export const webhookTask = 'webhooks'

const logKeptMs = 30 * 86_400_000
const stalledAfterMs = 5_000
const catchUpMsMax = 30_000

export async function startWebhookWorkers(gateway: Gateway): Promise<void> {
  const post = createPost(gateway.settings.webhooksMayBePrivate, gateway.closing)
  await gateway.jobs.workByKey(deliveryQueue, deliverSecondsMax, (id) => deliver(gateway, post, id))
}

export const webhookTasks = (gateway: Gateway): Task[] => [
  { name: webhookTask, everyMs: 1_000, run: () => requestDeliveries(gateway) },
  {
    name: 'webhook-log',
    everyMs: 3_600_000,
    expireSeconds: 300,
    followsClock: true,
    async run() {
      await untilDueIsTried(gateway)
      await gateway.db.delete(deliveries).where(lt(deliveries.endedAt, new Date(gateway.now().getTime() - logKeptMs)))
    },
  },
]

/** Asks for a job for each endpoint that is behind the feed, or has a delivery due. */
async function requestDeliveries({ db, jobs, now }: Gateway): Promise<void> {
  const behind = await db.execute<{ id: string }>(sql`
    select id from gateway.webhook w
    where disabled_reason is null and (
      cursor < (select max(position) from gateway.event)
      or exists (select from gateway.webhook_delivery where webhook_id = w.id and due_at <= ${now().toISOString()}))`)
  for (const { id } of behind) await jobs.requestKey(deliveryQueue, idFromUuid('wh', id))
}

/** Waits while the workers get on with what is due, but not for an endpoint that hangs. */
async function untilDueIsTried(gateway: Gateway): Promise<void> {
  const startedAt = performance.now()
  let progress = { left: -1, at: startedAt }
  while (!gateway.closing.aborted && performance.now() - startedAt < catchUpMsMax) {
    const left = await countUntried(gateway)
    if (left !== progress.left) progress = { left, at: performance.now() }
    if (left === 0 || performance.now() - progress.at > stalledAfterMs) return
    await requestDeliveries(gateway)
    await sleep(50)
  }
}

async function countUntried({ db, now }: Gateway): Promise<number> {
  const unread = sql`(select coalesce(max(position), 0) from gateway.event) - cursor`
  const due = sql`(
    select count(*) from gateway.webhook_delivery where webhook_id = webhook.id and due_at <= ${now().toISOString()})`
  const [row] = await db
    .select({ count: sql`coalesce(sum(${unread} + ${due}), 0)`.mapWith(Number) })
    .from(endpoints)
    .where(isNull(endpoints.disabledReason))
  return row?.count ?? 0
}
