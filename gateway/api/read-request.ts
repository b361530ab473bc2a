import type { IncomingMessage } from 'node:http'
import type { Context } from 'hono'
import getRawBody from 'raw-body'
import type { Caller } from '../access/callers.ts'
import type { Gateway } from '../gateway.ts'
import { fieldProblem, Problem } from '../problem.ts'
import type { Route } from './route.ts'

export const bodyBytesMaxDefault = 64 * 1024
const idempotencyKeyLengthMax = 255

export async function authenticate({ callers }: Gateway, context: Context): Promise<Caller> {
  const [, secret] = /^Bearer +(\S{1,200})$/i.exec(context.req.header('authorization') ?? '') ?? []
  const caller = secret && (await callers.identify(secret))
  if (!caller) throw new Problem('unauthorized', 'Send a live API key, as the header `Authorization: Bearer KEY`.')
  callers.spend(caller)
  return caller
}

export function authorize(
  { role, boundTo }: Caller,
  { access, method, readOnly }: Pick<Route, 'access' | 'method' | 'readOnly'>,
): void {
  if (role === 'operator') return
  if (role === 'auditor') {
    if (method === 'get' || readOnly) return
    throw new Problem('forbidden', 'An auditor’s key can only read. Use a client’s or an operator’s.')
  }
  if (access === 'staff')
    throw new Problem('forbidden', 'A client’s key cannot do this. Use an operator’s, or an auditor’s to read.')
  if (access === 'client' && boundTo) {
    throw new Problem('forbidden', 'This key is bound to one account, and can only quote, send and read for it.')
  }
}

/** The body as JSON. No body at all reads as `{}`. */
export async function readJson(context: Context, bytesMax = bodyBytesMaxDefault): Promise<unknown> {
  const incoming: IncomingMessage = context.env.incoming
  const options = { limit: bytesMax, length: context.req.header('content-length'), encoding: 'utf-8' }
  const text = await getRawBody(incoming, options).catch((error: { type?: string }) => {
    if (error.type !== 'entity.too.large') throw new Problem('malformed_json', 'The body was cut off. Send it again.')
    throw new Problem('body_too_large', `The body is over this route’s limit of ${bytesMax} bytes. Send less.`)
  })
  try {
    return JSON.parse(text || '{}')
  } catch (error) {
    throw new Problem('malformed_json', `The body is not valid JSON. Send JSON in UTF-8. ${(error as Error).message}.`)
  }
}

export function readIdempotencyKey(context: Context): string | undefined {
  const key = context.req.header('idempotency-key')
  if (!key || key.length <= idempotencyKeyLengthMax) return key || undefined
  throw fieldProblem('invalid_request', 'Idempotency-Key', `Give at most ${idempotencyKeyLengthMax} characters.`)
}

export const idempotencyKeyRequired = (): Problem =>
  fieldProblem(
    'idempotency_key_required',
    'Idempotency-Key',
    'Send this header with a value of your own, such as a UUID, and the same value whenever you repeat the request.',
  )
