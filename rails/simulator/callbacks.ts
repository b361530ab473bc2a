import { sql } from 'drizzle-orm'
import { request } from 'undici'
import { dayMs } from '../calendar.ts'
import type { CallOptions, RailAnswer, RailCallback, RailNotification } from '../rail.ts'
import type { Provider, RailSnapshot } from './database.ts'
import { answerOf } from './record.ts'
import { payouts } from './schema.ts'

type Result = { key: string; answer: RailAnswer }

const dueSizeMax = 200
const deliveryMaxMs = 5_000
const rememberMs = 7 * dayMs

const isOutcome = ({ kind }: RailAnswer): boolean => ['paid', 'rejected', 'failed', 'returned'].includes(kind)

/** Sends a callback without waiting for the reply. One that does not arrive is never sent again. */
function post(callbackUrl: string, body: object): void {
  const headers = { 'content-type': 'application/json' }
  const signal = AbortSignal.timeout(deliveryMaxMs)
  request(callbackUrl, { method: 'POST', headers, body: JSON.stringify(body), signal })
    .then((reply) => reply.body.dump())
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
 * The answer to put in a call's reply. If the outcome is held back, it is sent by callback and the reply says
 * `pending`. A caller that gave no callback URL always gets the outcome.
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

const bodyOf = (callback: RailCallback): Partial<Result> => Object(JSON.parse(Buffer.from(callback.body).toString()))

/** Reads a callback that only names a key to ask about. */
export async function readPrompt(callback: RailCallback): Promise<RailNotification> {
  const { key } = bodyOf(callback)
  return { keys: typeof key === 'string' ? [key] : [] }
}

/** Callbacks are unsigned, as M-Pesa's are, so a result is believed only if it came to the secret path. */
export async function readResult(callback: RailCallback, { store }: CallOptions = {}): Promise<RailNotification> {
  const { key, answer } = bodyOf(callback)
  if (!callback.isOnSecretPath || typeof key !== 'string' || !answer || !isOutcome(answer)) return readPrompt(callback)
  await store?.set(`told/${key}`, true, { keepMs: rememberMs })
  return { results: [{ key, answer }] }
}
