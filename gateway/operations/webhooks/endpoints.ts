import { fieldProblem, notFound } from '../../platform/problem.ts'
import { type Actor, audit } from '../../records/audit.ts'
import { type Replay, rangeSizeMax, requeueDeliveries } from '../../records/deliveries.ts'
import { type Created, createOnce, type Idempotency } from '../../records/requests.ts'
import {
  changeEndpoint,
  type Endpoint,
  type EndpointChange,
  insertEndpoint,
  lockAndCountEndpoints,
  lockEndpoint,
  removeEndpoint,
} from '../../records/webhooks.ts'
import type { Services } from '../services.ts'
import { newSecret, rotated } from './secrets.ts'

/** Who asks for something to be done once. */
export interface Requester {
  actor: Actor
  idempotency: Idempotency | undefined
}

export const endpointsMax = 32

export function existing(endpoint: Endpoint | undefined): Endpoint {
  if (endpoint) return endpoint
  throw notFound('webhook')
}

/** Any part of a URL but its origin may hold a credential, and the audit log is kept for ever. */
const auditable = ({ url, description, eventTypes, disabledReason }: EndpointChange): object => ({
  origin: url && new URL(url).origin,
  description,
  events: eventTypes,
  enabled: disabledReason === undefined ? undefined : disabledReason === null,
})

export const createEndpoint = (
  { db, now }: Pick<Services, 'db' | 'now'>,
  fields: EndpointChange & { url: string },
  { actor, idempotency }: Requester,
): Promise<Created> =>
  createOnce(db, { prefix: 'wh', idempotency }, async (tx, id) => {
    if ((await lockAndCountEndpoints(tx)) >= endpointsMax) {
      throw fieldProblem('invalid_request', 'url', `A gateway takes ${endpointsMax} webhooks. Delete one first.`)
    }
    await insertEndpoint(tx, { ...fields, id, secret: newSecret(), createdAt: now() })
    await audit(tx, [{ actor, action: 'webhook.create', subject: id, detail: auditable(fields) }], now())
  })

export const updateEndpoint = (
  { db, now }: Pick<Services, 'db' | 'now'>,
  id: string,
  change: EndpointChange,
  actor: Actor,
): Promise<void> =>
  db.transaction(async (tx) => {
    existing(await lockEndpoint(tx, id))
    if (Object.values(change).every((value) => value === undefined)) return
    await changeEndpoint(tx, id, change)
    await audit(tx, [{ actor, action: 'webhook.update', subject: id, detail: auditable(change) }], now())
  })

export const deleteEndpoint = ({ db, now }: Pick<Services, 'db' | 'now'>, id: string, actor: Actor): Promise<void> =>
  db.transaction(async (tx) => {
    const { url } = existing(await lockEndpoint(tx, id))
    await removeEndpoint(tx, id)
    await audit(tx, [{ actor, action: 'webhook.delete', subject: id, detail: auditable({ url }) }], now())
  })

export const rotateSecret = (
  { db, now }: Pick<Services, 'db' | 'now'>,
  id: string,
  overlapSeconds: number,
  { actor, idempotency }: Requester,
): Promise<Created> =>
  createOnce(db, { prefix: 'wh', scope: `${id} rotate`, idempotency }, async (tx) => {
    const secrets = rotated(existing(await lockEndpoint(tx, id)), overlapSeconds * 1000, now())
    await changeEndpoint(tx, id, secrets)
    const detail = { overlap_seconds: overlapSeconds }
    await audit(tx, [{ actor, action: 'webhook.rotate', subject: id, detail }], now())
  })

/** Makes deliveries due now, with their retries afresh, and gives how many. A repeated request makes none. */
export async function replay(
  { db, now }: Pick<Services, 'db' | 'now'>,
  id: string,
  wanted: Replay,
  { actor, idempotency }: Requester,
): Promise<{ queued: number; replayed: boolean }> {
  let queued = 0
  const { replayed } = await createOnce(db, { prefix: 'wh', scope: `${id} replay`, idempotency }, async (tx) => {
    const endpoint = existing(await lockEndpoint(tx, id))
    const count = await requeueDeliveries(tx, endpoint, wanted, now())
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
