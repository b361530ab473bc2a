// Which API each key belongs to, and what has become of it there. A key is tied to one before its first request, and
// stays there whatever the configuration says later, since the other API would pay it again.
import { setTimeout as sleep } from 'node:timers/promises'
import { z } from 'zod'
import type { CallOptions, Payout, RailAnswer, RailStore } from '../../rail.ts'
import { fingerprintOf, payoutKeepMs } from '../adapter.ts'
import { answerForStatus, type Send } from '../api.ts'
import { type Api, isShutOut, otherApi } from './apis.ts'
import {
  answerFor,
  detailsOf,
  failureCodeIn,
  type ProviderPayout,
  payoutIdOf,
  phoneDigits,
  providerPayout,
} from './payouts.ts'
import { senderOf } from './remittances.ts'

/** What one call of the adapter works with. */
export interface Call extends Pick<CallOptions, 'lastRestore'> {
  send: Send
  store: RailStore
  /** The API that this process gives new keys to. */
  configured: Api
}

/** A callback gives only the payout's id, and pawaPay keeps nothing of a payout that it refused. */
export interface Remembered {
  key: string
  details: string
  /** Read it with `apiOf`, since releases that had only one API did not record it. */
  api?: Api
  closed?: RailAnswer
}

type Found = ProviderPayout & { api: Api }

const cancelWaitsMs = [200, 400, 800, 1_600]
const detailsMissing: RailAnswer = { kind: 'rejected', code: 'other', nativeCode: 'DETAILS_MISSING' }

const lookup = z.union([
  z.object({ status: z.literal('FOUND'), data: providerPayout }),
  z.object({ status: z.literal('NOT_FOUND') }),
])

export const apiOf = ({ api = 'payouts' }: Remembered): Api => api

export const recollect = (store: RailStore, payoutId: string): Promise<Remembered | undefined> =>
  store.get(`payout:${payoutId}`)

export const remember = (store: RailStore, payout: Payout, change: (known?: Remembered) => Partial<Remembered>) =>
  store.update<Remembered>(
    `payout:${payoutIdOf(payout.key)}`,
    (known) => ({ key: payout.key, details: fingerprintOf(payout, phoneDigits(payout)), ...known, ...change(known) }),
    { keepMs: payoutKeepMs },
  )

/** Only pawaPay's own NOT_FOUND counts as such: a bare 404 may be a proxy's. */
async function findAt(send: Send, api: Api, key: string): Promise<Found | RailAnswer> {
  const reply = await send('GET', `/v2/${api}/${payoutIdOf(key)}`)
  const { data: found } = lookup.safeParse(reply.body)
  if (!found) return answerForStatus(reply, failureCodeIn(reply.body))
  return found.status === 'FOUND' ? { ...found.data, api } : { kind: 'not_found' }
}

const isNotFound = (found: Found | RailAnswer): boolean => 'kind' in found && found.kind === 'not_found'

/** The code by which pawaPay refuses us this API. Of the one that is not configured, that is no outage. */
const shutOutBy = (found: Found | RailAnswer): string | undefined =>
  'kind' in found && found.kind === 'unauthorized' && isShutOut(found.nativeCode) ? found.nativeCode : undefined

/** Most accounts have only ever had one API, and must not be held up because the other refuses them or is not served. */
async function findForgotten({ send, configured }: Call, key: string): Promise<Found | RailAnswer> {
  const found = await findAt(send, otherApi(configured), key)
  const isNotServed =
    configured === 'payouts' && 'kind' in found && found.kind === 'unknown' && found.nativeCode === 'HTTP_404'
  return shutOutBy(found) || isNotServed ? { kind: 'not_found' } : found
}

/** A key that the store does not have may have been forgotten, so it is looked for at both APIs. */
export async function find(call: Call, key: string): Promise<Found | RailAnswer> {
  const known = await recollect(call.store, payoutIdOf(key))
  const api = known ? apiOf(known) : call.configured
  const found = await findAt(call.send, api, key)
  if (!known) return isNotFound(found) ? findForgotten(call, key) : found
  const nativeCode = api === call.configured ? undefined : shutOutBy(found)
  return nativeCode ? { kind: 'unknown', nativeCode } : found
}

export function judge(found: ProviderPayout | RailAnswer, payout: Payout | undefined): RailAnswer {
  if ('kind' in found) return found
  const isOther = payout && detailsOf(found) !== fingerprintOf(payout, phoneDigits(payout))
  return isOther ? { kind: 'conflict' } : answerFor(found)
}

/**
 * Ties a key that is about to be sent to an API, or closes it if it cannot be sent. Of two processes with different
 * settings, the first to write decides. It gives an answer instead if there is nothing to send.
 */
export async function claim(call: Call, payout: Payout): Promise<Api | RailAnswer> {
  const { store, configured: api } = call
  const lacksDetails = api === 'remittances' && !senderOf(payout)
  const isNew = !(await recollect(store, payoutIdOf(payout.key)))
  // A restored store may have forgotten that the key was sent. The configured API would notice a repeat by itself.
  if (isNew && (lacksDetails || (await call.lastRestore?.()))) {
    const found = await (lacksDetails ? find : findForgotten)(call, payout.key)
    if (!('kind' in found)) await remember(store, payout, () => ({ api: found.api }))
    if (!isNotFound(found)) return judge(found, payout)
  }
  const first = { api, ...(lacksDetails && { closed: detailsMissing }) }
  const claimed = await remember(store, payout, (known) => (known ? {} : first))
  return claimed.closed ?? apiOf(claimed)
}

export async function status(call: Call, key: string, payout?: Payout): Promise<RailAnswer> {
  const answer = judge(await find(call, key), payout)
  if (answer.kind !== 'not_found') return answer
  return (await recollect(call.store, payoutIdOf(key)))?.closed ?? answer
}

export async function recall(call: Call, payout: Payout): Promise<RailAnswer> {
  const found = await find(call, payout.key)
  if ('kind' in found) {
    if (found.kind !== 'not_found') return found
    // Once a request has gone out it may yet arrive, so only a key that was never sent can be closed here.
    // A restored store may have forgotten one that was.
    const wasRestored = (await call.lastRestore?.()) !== undefined
    if (wasRestored) return (await recollect(call.store, payoutIdOf(payout.key)))?.closed ?? found
    const unsent = { api: call.configured, closed: { kind: 'recalled' } } as const
    return (await remember(call.store, payout, (known) => (known ? {} : unsent))).closed ?? found
  }
  if (found.status !== 'ENQUEUED' || judge(found, payout).kind === 'conflict') return judge(found, payout)

  await call.send('POST', `/v2/${found.api}/fail-enqueued/${found.payoutId}`)
  // A cancel that pawaPay has accepted is not done until the payout has failed.
  for (const waitMs of cancelWaitsMs) {
    await sleep(waitMs)
    const latest = await find(call, payout.key)
    if ('kind' in latest || latest.status !== 'ENQUEUED') return judge(latest, payout)
  }
  return { kind: 'unknown', nativeCode: 'ENQUEUED' }
}
