import { request } from 'undici'
import { z } from 'zod'
import { retryAfterMsOf } from '../formats/retry-after.ts'
import type { CallOptions, RailAnswer } from '../rail.ts'

export interface ApiReply {
  status: number
  /** `undefined` where it is not JSON, is over `replyBytesMax`, or comes with a redirect, which is never followed. */
  body: unknown
  retryAfterMs: number | undefined
}

/** Makes one request. A network failure or a time-out throws, which the gateway counts as unknown. */
export type Send = (method: 'GET' | 'POST', path: string, body?: unknown) => Promise<ApiReply>

export const isLoopback = (url: string): boolean => ['127.0.0.1', 'localhost', '[::1]'].includes(new URL(url).hostname)

/** A secret that could not be sent in a header is refused at once, by a message that does not quote it. */
export const bearerSecret = z
  .string('Give it. Is its environment variable set?')
  .trim()
  .regex(/^[!-~]+$/, 'Give it alone, with no spaces or line breaks in it.')

export const baseUrl = z
  .url({ protocol: /^https?$/, abort: true, error: 'Give a URL that starts with https://.' })
  .refine((url) => url.startsWith('https:') || isLoopback(url), 'Use https://, since requests carry the secret.')
  .refine((url) => new URL(url).href === `${new URL(url).origin}/`, 'Give only the host, with no path.')
  .transform((url) => new URL(url).origin)

/** The largest honest reply is a page of a hundred transfers. */
const replyBytesMax = 4 * 2 ** 20

async function readJson(body: AsyncIterable<Buffer>): Promise<unknown> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of body) {
    size += chunk.length
    if (size > replyBytesMax) return undefined
    chunks.push(chunk)
  }
  return JSON.parse(new TextDecoder().decode(Buffer.concat(chunks)))
}

/** Gives each call of an adapter its own `Send`, which keeps every request after the first within the rate limit. */
export function bearerApi(origin: string, secret: string): (options?: CallOptions) => Send {
  return ({ signal, nextRequest } = {}) => {
    let sent = 0
    return async (method, path, body) => {
      if (sent++ > 0) await nextRequest?.()
      const reply = await request(origin + path, {
        method,
        headers: { authorization: `Bearer ${secret}`, 'content-type': 'application/json', 'user-agent': 'Causeway' },
        body: JSON.stringify(body),
        signal,
      })
      const json = await readJson(reply.body).catch(() => undefined)
      const isRedirect = reply.statusCode >= 300 && reply.statusCode < 400
      return {
        status: reply.statusCode,
        body: isRedirect ? undefined : json,
        retryAfterMs: retryAfterMsOf(reply.headers['retry-after'] ?? reply.headers['x-ratelimit-reset']) || undefined,
      }
    }
  }
}

/** A provider's code, if it looks like one. A code reaches cases and logs, so free text does not pass for one. */
export const nativeCode = z
  .string()
  .regex(/^[A-Za-z_]{1,60}$/)
  .optional()
  .catch(undefined)

/** What a reply means when it says nothing of the payout itself. */
export function answerForStatus({ status, retryAfterMs }: ApiReply, code = `HTTP_${status}`): RailAnswer {
  if (status === 401 || status === 403) return { kind: 'unauthorized', nativeCode: code }
  if (status === 429) return { kind: 'try_later', code: 'rate_limited', nativeCode: code, retryAfterMs }
  return { kind: 'unknown', nativeCode: code }
}

/** The body of a reply that must have succeeded. The error quotes nothing that the provider said. */
export function expectBody<Body>(reply: ApiReply, shape: z.ZodType<Body>, what: string): Body {
  const { data } = shape.safeParse(reply.body)
  if (reply.status === 200 && data !== undefined) return data
  throw new Error(`${what} could not be read: the answer was HTTP ${reply.status}.`)
}
