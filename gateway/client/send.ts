import { setTimeout as sleep } from 'node:timers/promises'
import { retryAfterMsOf } from '../../rails/formats/retry-after.ts'
import { CausewayConnectionError, CausewayError } from './errors.ts'
import type { Problem } from './types.ts'

export interface ClientOptions {
  /** Where the gateway is: `http://127.0.0.1:4000`. */
  url: string
  key: string
  /** How often a request is sent again. The default is 5. */
  retriesMax?: number
  /** For one attempt. The default is 90 seconds. */
  timeoutMs?: number
  fetch?: typeof fetch
}

export interface Request {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'
  path: string
  query?: object
  body?: object
  /** In place of `body`. The gateway tells a file's format from its bytes. */
  file?: Uint8Array | Blob | string
  idempotencyKey?: string
  /** For a request that would act twice if it arrived twice. */
  unrepeatable?: boolean
  /** Gives the `Response` unread, and sets no time limit. */
  streamed?: boolean
  signal?: AbortSignal
}

export type Send = <Answer>(request: Request) => Promise<Answer>

type Outcome = { answer: unknown } | { error: CausewayError | CausewayConnectionError; retryAfterMs: number }

const firstDelayMs = 250
const delayMsMax = 30_000

/** After these refusals nothing was done, and the cause is temporary, so any request may be sent again. */
const passingRefusals: Problem['code'][] = ['rate_limited', 'overloaded', 'cancel_pending']

function mayRetry(error: CausewayError | CausewayConnectionError, { unrepeatable }: Request): boolean {
  const isUnknown = error instanceof CausewayConnectionError || error.code === 'unavailable'
  return isUnknown ? !unrepeatable : passingRefusals.includes(error.code)
}

export function createSend(options: ClientOptions): Send {
  if (!URL.canParse(options.url) || !/^https?:/i.test(options.url)) {
    throw new TypeError('Give createClient a url such as http://127.0.0.1:4000.')
  }
  if (!/^[!-~]+$/.test(options.key ?? '')) throw new TypeError('Give createClient an API key, without spaces.')

  return async <Answer>(request: Request): Promise<Answer> => {
    for (let retries = 0; ; retries++) {
      const outcome = await attempt(options, request)
      if ('answer' in outcome) return outcome.answer as Answer
      const { error, retryAfterMs } = outcome
      if (retries >= (options.retriesMax ?? 5) || retryAfterMs > delayMsMax || !mayRetry(error, request)) throw error
      const backOffMs = Math.min(firstDelayMs * 2 ** retries, delayMsMax) * (1 - Math.random() / 2)
      await sleep(Math.max(backOffMs, retryAfterMs), undefined, { signal: request.signal })
    }
  }
}

async function attempt(options: ClientOptions, request: Request): Promise<Outcome> {
  const { method, path, query = {}, body, file, idempotencyKey, streamed, signal } = request
  const url = new URL(options.url.replace(/\/+$/, '') + path)
  for (const [name, value] of Object.entries(query)) if (value != null) url.searchParams.set(name, String(value))
  const limits = [signal, streamed ? undefined : AbortSignal.timeout(options.timeoutMs ?? 90_000)]
  // Built outside the `try`, because a body or header that cannot be sent is the caller's mistake, not the network's.
  const init: RequestInit = {
    method,
    headers: new Headers({
      authorization: `Bearer ${options.key}`,
      ...(body && { 'content-type': 'application/json' }),
      ...(file !== undefined && { 'content-type': 'application/octet-stream' }),
      ...(idempotencyKey !== undefined && { 'idempotency-key': idempotencyKey }),
    }),
    body: file ?? JSON.stringify(body),
    redirect: 'manual',
    signal: AbortSignal.any(limits.filter((limit) => limit !== undefined)),
  }

  let retryAfterMs = 0
  try {
    const response = await (options.fetch ?? fetch)(url, init)
    if (response.ok) return { answer: streamed ? response : await response.json() }
    retryAfterMs = retryAfterMsOf(response.headers.get('retry-after'))
    const text = await response.text()
    if (!response.headers.get('content-type')?.startsWith('application/problem+json')) {
      throw new Error(`Something other than the gateway answered ${response.status}.`)
    }
    return { error: new CausewayError(JSON.parse(text), idempotencyKey), retryAfterMs }
  } catch (cause) {
    signal?.throwIfAborted()
    return { error: new CausewayConnectionError(cause, idempotencyKey), retryAfterMs }
  }
}
