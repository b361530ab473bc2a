import { sql } from 'drizzle-orm'
import { dayMs } from '../calendar.ts'
import type { CallOptions, RailAnswer, RailCallback, RailNews } from '../rail.ts'
import type { Provider, RailSnapshot } from './database.ts'
import { answerOf } from './record.ts'
import { payouts } from './schema.ts'

type Result = { key: string; answer: RailAnswer }

const dueSizeMax = 200
const deliveryMaxMs = 5_000
const rememberMs = 7 * dayMs

const isOutcome = ({ kind }: RailAnswer): boolean => ['paid', 'rejected', 'failed', 'returned'].includes(kind)

/** Nobody waits for it, and it is never sent again if it does not arrive. */
function post(callbackUrl: string, body: object): void {
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) }
  fetch(callbackUrl, { ...request, signal: AbortSignal.timeout(deliveryMaxMs) })
    .then((response) => response.arrayBuffer())
    .catch(() => {})
}

function callBack({ faults, habits }: Provider, callbackUrl: string, result: Result, occasion: string): void {
  const subject = `${result.key} ${occasion}`
  if (faults.strikes('callbackLost', subject)) return
  const body = habits.callbacks === 'only' ? result : { key: result.key }
  post(callbackUrl, body)
  if (faults.strikes('callbackTwice', subject)) post(callbackUrl, body)
}

/** Calls back about the results that have come to exist since the last time. */
export async function callBackDue(snapshot: RailSnapshot, { callbackUrl }: CallOptions = {}): Promise<void> {
  const { db, id, nowMs, down } = snapshot
  if (down || !callbackUrl) return
  const due = await db
    .update(payouts)
    .set({ callbackAtMs: null })
    .where(sql`id = any(array(
      select id from simulator.payouts
      where rail = ${id} and callback_at_ms <= ${nowMs} order by callback_at_ms limit ${dueSizeMax}))`)
    .returning()
  for (const record of due) callBack(snapshot, callbackUrl, { key: record.key, answer: answerOf(snapshot, record) }, '')
}

/**
 * What the reply to a call gives away of an answer. An outcome that it keeps back goes by callback, ahead of the reply.
 * A caller that gave no address for callbacks is told outright.
 */
export async function disclose(
  provider: Provider,
  method: 'submit' | 'status',
  result: Result,
  { callbackUrl, store }: CallOptions = {},
): Promise<RailAnswer> {
  const { habits, faults, now } = provider
  if (habits.callbacks === 'none' || !callbackUrl || !isOutcome(result.answer)) return result.answer
  const isKeptBack =
    habits.callbacks === 'only'
      ? !(await store?.get(`told/${result.key}`))
      : method === 'submit' && faults.strikes('callbackEarly', result.key)
  if (!isKeptBack) return result.answer
  callBack(provider, callbackUrl, result, now().toISOString())
  return { kind: 'pending' }
}

export function callbackKeys(body: unknown): string[] {
  const key = typeof body === 'object' && body !== null && 'key' in body ? body.key : undefined
  return typeof key === 'string' ? [key] : []
}

/** Callbacks are unsigned, as M-Pesa's are, so only the secret path makes one believed. */
export async function readResult(request: RailCallback, { store }: CallOptions = {}): Promise<RailNews> {
  const body = JSON.parse(Buffer.from(request.body).toString())
  const keys = callbackKeys(body)
  if (!request.isOnSecretPath || keys.length === 0 || !body.answer || !isOutcome(body.answer)) return { keys }
  await store?.set(`told/${body.key}`, true, { keepMs: rememberMs })
  return { results: [{ key: body.key, answer: body.answer }] }
}
