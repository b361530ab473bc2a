import pLimit from 'p-limit'
import { eventJson } from '../api/shapes/event.ts'
import type { Gateway } from '../gateway.ts'
import { dueDeliveries, type EventDelivery, followFeed, recordAttempts, type Tried } from './deliveries.ts'
import { isGone, judge } from './judge.ts'
import { type Post, replyTimeoutMs } from './post.ts'
import type { Endpoint } from './schema.ts'
import { signedHeaders } from './secrets.ts'

const requestsAtOnceMax = 32
const roundSizeMax = 500

/** A round starts no request after this long, so that a change to the endpoint is soon seen however slow it is. */
const roundMs = 1_000
const jobMs = 60_000

export const deliverSecondsMax = (jobMs + 2 * replyTimeoutMs) / 1000

/** Sends one endpoint what is due, a round at a time. A delivery stays due until its attempt is recorded. */
export async function deliver(gateway: Gateway, post: Post, id: string): Promise<void> {
  const { db, now, closing } = gateway
  const endsAt = performance.now() + jobMs
  while (performance.now() < endsAt && !closing.aborted) {
    const endpoint = await followFeed(db, id, now())
    const due = endpoint ? await dueDeliveries(db, id, now(), roundSizeMax) : []
    if (!endpoint || due.length === 0) return
    await recordAttempts(db, endpoint, await sendRound(gateway, post, endpoint, due), now())
  }
}

async function sendRound(gateway: Gateway, post: Post, endpoint: Endpoint, due: EventDelivery[]): Promise<Tried[]> {
  const endsAt = performance.now() + roundMs
  const tried: Tried[] = []
  let gone = false
  await pLimit(requestsAtOnceMax).map(due, async (delivery) => {
    if (gone || gateway.closing.aborted || performance.now() > endsAt) return
    const result = await send(gateway, post, endpoint, delivery)
    gone ||= isGone(result.attempt)
    // Our own shutdown cuts requests off, and that is no failure of the endpoint's.
    if (!(gateway.closing.aborted && result.attempt.error)) tried.push(result)
  })
  return tried
}

async function send(
  { now, settings }: Gateway,
  post: Post,
  endpoint: Endpoint,
  delivery: EventDelivery,
): Promise<Tried> {
  const at = now()
  const startedAt = performance.now()
  const body = JSON.stringify(eventJson(delivery.event, settings))
  const reply = await post(endpoint.url, signedHeaders(endpoint, delivery.event.id, body, at), body)
  const durationMs = Math.floor(performance.now() - startedAt)
  return {
    delivery,
    attempt: { at: at.toISOString(), durationMs, statusCode: reply.statusCode, error: reply.error },
    // Not `now()`: a jump of the sandbox's clock during the request must count towards the delay.
    ...judge(reply, delivery.failures, new Date(at.getTime() + durationMs)),
  }
}
