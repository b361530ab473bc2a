import { STATUS_CODES } from 'node:http'
import type { Context } from 'hono'
import type { Logger } from 'pino'
import { NodeError } from '../../chain/index.ts'
import { halted } from '../operations/admit.ts'
import { isPassingFault } from '../platform/database.ts'
import { Problem, withoutPlain } from '../platform/problem.ts'
import { Halted } from '../saga/step.ts'

/** The problem that a caller gets for an error. An unexpected error is logged, and none of its details are sent. */
export function problemOf(error: unknown, log: Logger): Problem {
  if (error instanceof Problem) return error
  if (error instanceof Halted) return halted()
  if (error instanceof NodeError || isPassingFault(error)) {
    log.warn({ error }, 'a request met a passing fault')
    const part = error instanceof NodeError ? 'The chain’s node' : 'The database'
    return new Problem(
      'unavailable',
      `${part} did not answer, so the outcome is unknown. Repeat the request, with the same key.`,
    )
  }
  log.error({ error }, 'a request failed')
  return new Problem('internal_error', 'The gateway failed, and has logged why. Repeat the request, with the same key.')
}

/** RFC 9457. */
export function problemResponse(context: Context, { status, code, message, errors }: Problem): Response {
  const body = {
    type: 'about:blank',
    title: STATUS_CODES[status],
    status,
    code,
    detail: message,
    errors: errors.map(withoutPlain),
  }
  return context.body(JSON.stringify(body), status, {
    'content-type': 'application/problem+json',
    ...((status === 429 || status === 503) && { 'retry-after': '1' }),
    ...(status === 401 && { 'www-authenticate': 'Bearer' }),
  })
}
