import pLimit from 'p-limit'
import {
  type AttemptedDelivery,
  dueDeliveries,
  type EventDelivery,
  followFeed,
  isGone,
  recordAttempts,
} from '../../records/deliveries.ts'
import type { Event } from '../../records/events.ts'
import type { Endpoint } from '../../records/webhooks.ts'
import type { Services } from '../services.ts'
import { type Budget, nextRoundSize, roundSizeMin } from './budget.ts'
import { judge } from './judge.ts'
import { type Post, replyTimeoutMs } from './post.ts'
import { signedHeaders, unsealed } from './secrets.ts'

/** How deliveries leave this process. The body is the event as the API shows it. */
export interface Dispatcher {
  post: Post
  budget: Budget
  bodyOf(event: Event): object
}

const requestsAtOnceMax = 32

/** A round starts no request after this long, so that a change to the endpoint is soon seen however slow it is. */
const roundMs = 1_000
const jobMs = 60_000

export const deliverSecondsMax = (jobMs + 2 * replyTimeoutMs) / 1000

/** Sends one endpoint what is due, a round at a time. A delivery stays due until its attempt is recorded. */
export async function deliver(
  services: Pick<Services, 'db' | 'closing' | 'keyring' | 'now'>,
  dispatcher: Dispatcher,
  id: string,
): Promise<void> {
  const { db, keyring, now, closing } = services
  const { query, holding } = dispatcher.budget
  const endsAt = performance.now() + jobMs
  for (let size = roundSizeMin; performance.now() < endsAt && !closing.aborted; ) {
    const endpoint = await query(() => followFeed(db, id, now()))
    if (!endpoint) return
    const attempts = await holding(
      size,
      (limit) => dueDeliveries(db, id, now(), limit),
      async (due) => {
        const tried = await sendRound(services, dispatcher, unsealed(keyring, endpoint), due)
        if (tried.length > 0) await query(() => recordAttempts(db, endpoint, tried, now()))
        return tried.map(({ attempt }) => attempt)
      },
    )
    if (attempts.length === 0) return
    size = nextRoundSize(attempts)
  }
}

async function sendRound(
  services: Pick<Services, 'closing' | 'now'>,
  dispatcher: Dispatcher,
  endpoint: Endpoint,
  due: EventDelivery[],
): Promise<AttemptedDelivery[]> {
  const endsAt = performance.now() + roundMs
  const tried: AttemptedDelivery[] = []
  let gone = false
  await pLimit(requestsAtOnceMax).map(due, async (delivery) => {
    if (gone || services.closing.aborted || performance.now() > endsAt) return
    const result = await send(services, dispatcher, endpoint, delivery)
    gone ||= isGone(result.attempt)
    // Our own shutdown cuts requests off, and that is no failure of the endpoint's.
    if (!(services.closing.aborted && result.attempt.error)) tried.push(result)
  })
  return tried
}

async function send(
  { now }: Pick<Services, 'now'>,
  { post, bodyOf }: Dispatcher,
  endpoint: Endpoint,
  delivery: EventDelivery,
): Promise<AttemptedDelivery> {
  const at = now()
  const startedAt = performance.now()
  const body = JSON.stringify(bodyOf(delivery.event))
  const reply = await post(endpoint.url, signedHeaders(endpoint, delivery.event.id, body, at), body)
  const durationMs = Math.floor(performance.now() - startedAt)
  return {
    delivery,
    attempt: { at: at.toISOString(), durationMs, statusCode: reply.statusCode, error: reply.error },
    // Not `now()`: a jump of the sandbox's clock during the request must count towards the delay.
    ...judge(reply, delivery.failures, new Date(at.getTime() + durationMs)),
  }
}
