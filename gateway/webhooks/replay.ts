import { type SQL, sql } from 'drizzle-orm'
import { audit } from '../access/audit.ts'
import type { Gateway } from '../gateway.ts'
import { createOnce } from '../idempotency.ts'
import { idDigits } from '../ids.ts'
import { fieldProblem } from '../problem.ts'
import { isWantedBy } from './deliveries.ts'
import { type Asker, existing, lockEndpoint } from './endpoints.ts'
import type { Endpoint } from './schema.ts'

/** One event, or a range of time, or with neither whatever has failed. */
export interface Replay {
  event_id?: string
  since?: Date
  until?: Date
}

export const eventIdPattern = /^evt_([0-9a-f]{32})_(\d{1,9})$/
const rangeSizeMax = 100_000

function positionsOf(endpoint: Endpoint, { event_id: eventId, since, until }: Replay): SQL {
  if (eventId) {
    const [, transfer, version] = eventIdPattern.exec(eventId) ?? []
    return sql`
      select position from gateway.event
      where sequence = (select sequence from gateway.transfer where id = ${transfer}) and version = ${version}
      order by position desc limit 1`
  }
  if (since) {
    return sql`
      select position from gateway.event
      where at >= ${since.toISOString()} and at < ${until?.toISOString() ?? 'infinity'} and ${isWantedBy(endpoint)}
      limit ${rangeSizeMax + 1}`
  }
  return sql`
    select position from gateway.webhook_delivery
    where webhook_id = ${idDigits(endpoint.id)} and status <> 'delivered' and failures > 0`
}

/** Makes deliveries due now, with their retries afresh, and gives how many. A repeated request makes none. */
export async function replay(
  { db, now }: Gateway,
  id: string,
  wanted: Replay,
  { actor, idempotency }: Asker,
): Promise<{ queued: number; replayed: boolean }> {
  let queued = 0
  const { replayed } = await createOnce(db, { prefix: 'wh', scope: `${id} replay`, idempotency }, async (tx) => {
    const endpoint = existing(await lockEndpoint(tx, id))
    const { count } = await tx.execute(sql`
      insert into gateway.webhook_delivery as d (webhook_id, position, due_at)
      select ${idDigits(id)}, position, ${now().toISOString()} from (${positionsOf(endpoint, wanted)}) as wanted
      on conflict (webhook_id, position) do update
      set status = 'pending', failures = 0, replays = d.replays + 1, due_at = excluded.due_at, ended_at = null`)
    if (wanted.event_id && count === 0) {
      throw fieldProblem('invalid_request', 'event_id', 'There is no such event. Give an id from GET /v1/events.')
    }
    if (wanted.since && count > rangeSizeMax) {
      throw fieldProblem('invalid_request', 'since', `This range has over ${rangeSizeMax} events. Give a shorter one.`)
    }
    queued = count
    await audit(tx, [{ actor, action: 'webhook.replay', subject: id, detail: { ...wanted, queued } }], now())
  })
  return { queued, replayed }
}
