import { fieldProblem, notFound } from '../../platform/problem.ts'
import { findAccount } from '../../records/accounts.ts'
import { type Actor, audit, beforeAndAfter } from '../../records/audit.ts'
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
import { newSecret, rotated, unsealed } from './secrets.ts'

/** Who asks for something to be done once. */
interface Requester {
  actor: Actor
  idempotency: Idempotency | undefined
}

type SealingServices = Pick<Services, 'db' | 'keyring' | 'now'>

export const endpointsMax = 32
/** These count apart, since each is sent only its account's share of the events. */
export const accountEndpointsMax = 1_000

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
  { db, keyring, now }: SealingServices,
  fields: EndpointChange & { url: string; accountId?: string | null },
  { actor, idempotency }: Requester,
): Promise<Created> =>
  createOnce(db, { prefix: 'wh', idempotency }, async (tx, id) => {
    const { accountId } = fields
    if (accountId && !(await findAccount(tx, accountId))) {
      throw fieldProblem('invalid_request', 'account_id', 'There is no such account.')
    }
    const [max, sort] = accountId ? [accountEndpointsMax, 'one account'] : [endpointsMax, 'all accounts']
    if ((await lockAndCountEndpoints(tx, Boolean(accountId))) >= max) {
      throw fieldProblem('invalid_request', 'url', `A gateway takes ${max} webhooks for ${sort}. Delete one first.`)
    }
    await insertEndpoint(tx, {
      ...fields,
      id,
      url: keyring.seal(fields.url, id),
      secret: keyring.seal(newSecret(), id),
      keyId: actor.keyId,
      secretKeyId: actor.keyId,
      createdAt: now(),
    })
    const detail = { ...auditable(fields), account_id: accountId }
    await audit(tx, [{ actor, action: 'webhook.create', subject: id, detail }], now())
  })

export const updateEndpoint = (
  { db, keyring, now }: SealingServices,
  id: string,
  change: EndpointChange,
  actor: Actor,
): Promise<void> =>
  db.transaction(async (tx) => {
    const endpoint = unsealed(keyring, existing(await lockEndpoint(tx, id)))
    if (Object.values(change).every((value) => value === undefined)) return
    const { url, disabledReason } = change
    const takesOver = url !== undefined || (disabledReason === null && endpoint.disabledReason !== null)
    await changeEndpoint(tx, id, {
      ...change,
      url: url && keyring.seal(url, id),
      ...(takesOver && { keyId: actor.keyId }),
    })
    const urlChanged = url !== undefined && url !== endpoint.url
    const detail = { ...beforeAndAfter(auditable(endpoint), auditable(change)), url_changed: urlChanged }
    await audit(tx, [{ actor, action: 'webhook.update', subject: id, detail }], now())
  })

export const deleteEndpoint = ({ db, keyring, now }: SealingServices, id: string, actor: Actor): Promise<void> =>
  db.transaction(async (tx) => {
    const endpoint = unsealed(keyring, existing(await lockEndpoint(tx, id)))
    await removeEndpoint(tx, id)
    await audit(tx, [{ actor, action: 'webhook.delete', subject: id, detail: auditable(endpoint) }], now())
  })

export const rotateSecret = (
  { db, keyring, now }: SealingServices,
  id: string,
  overlapSeconds: number,
  { actor, idempotency }: Requester,
): Promise<Created> =>
  createOnce(db, { prefix: 'wh', scope: `${id} rotate`, idempotency }, async (tx) => {
    const next = keyring.seal(newSecret(), id)
    const secrets = rotated(existing(await lockEndpoint(tx, id)), next, overlapSeconds * 1000, now())
    await changeEndpoint(tx, id, { ...secrets, secretKeyId: actor.keyId })
    const detail = { overlap_seconds: overlapSeconds }
    await audit(tx, [{ actor, action: 'webhook.rotate', subject: id, detail }], now())
  })

/** An idempotency key is no secret, so repeating a request gives a signing secret only to the key that it went to. */
export function secretFor({ secret, secretKeyId }: Endpoint, { keyId }: Actor): string {
  if (secretKeyId === null || secretKeyId === keyId) return secret
  const message = 'This webhook’s secret was given to another API key. Rotate it, or use a new key for a new webhook.'
  throw fieldProblem('idempotency_key_reused', 'Idempotency-Key', message)
}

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
