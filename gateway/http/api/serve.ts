import { hash } from 'node:crypto'
import type { Context } from 'hono'
import { z } from 'zod'
import type { Caller } from '../../operations/callers.ts'
import type { Services } from '../../operations/services.ts'
import { Problem } from '../../platform/problem.ts'
import { fingerprintOf } from '../../records/requests.ts'
import { authenticate, authorize } from '../access.ts'
import type { Admission, Limiter } from '../limiter.ts'
import { smallBytesMax } from '../read-body.ts'
import {
  idempotencyKeyRequired,
  parseJson,
  readIdempotencyKey,
  readMediaType,
  validate,
  valuesMaxIn,
} from '../read-request.ts'
import { openCursor, sealCursor } from '../sealed-cursors.ts'
import { sendText } from '../send-text.ts'
import type { Route } from './route.ts'

const noQuery = z.strictObject({})
const noBytes = Buffer.alloc(0)
const asJson = { 'content-type': 'application/json' }
/** A list of more rows than this can keep the thread for 100 ms, so it is a large request. */
const smallRowsMax = 200

export async function serveRoute(
  services: Pick<Services, 'callers' | 'cursorKey'>,
  admit: Limiter,
  route: Route,
  context: Context,
): Promise<Response> {
  const caller = await authenticate(services, context)
  return admit(context, caller, route, (admission) => serveAdmitted(services, route, context, caller, admission))
}

async function serveAdmitted(
  services: Pick<Services, 'cursorKey'>,
  route: Route,
  context: Context,
  caller: Caller,
  admission: Admission,
): Promise<Response> {
  authorize(caller, route)
  const { boundTo } = caller
  const given = context.req.query()
  if (boundTo && given.cursor) given.cursor = openCursor(services.cursorKey, boundTo.id, given.cursor)
  const query = validate(route.query ?? noQuery, given)
  const mediaType = route.upload ? readMediaType(context, route.upload) : 'application/json'
  const bytes = route.body || route.upload ? await admission.readBody() : noBytes

  async function answer(queue: Admission['queue'] = (work) => work()): Promise<Response> {
    const json = route.body && parseJson(bytes, valuesMaxIn(route.bodyBytesMax ?? smallBytesMax))
    const body = route.body && validate(route.body, json)
    const key = route.idempotency && readIdempotencyKey(context)
    if (!key && route.idempotency === 'required') throw idempotencyKeyRequired()
    const content =
      key && (route.upload ? [context.req.query(), hash('sha256', bytes)] : (route.withoutSecrets?.(json) ?? json))

    const result = await route.handle({
      caller,
      id: context.req.param('id') ?? '',
      body,
      upload: { bytes, mediaType },
      query,
      idempotency: key ? { key, fingerprint: fingerprintOf(content) } : undefined,
      replayed: (isReplay) => context.header('Idempotent-Replayed', isReplay ? 'true' : undefined),
      queue,
      context,
    })
    if (result instanceof Response) return result
    const { next_cursor: next } = result as { next_cursor?: string | null }
    const sealed = boundTo && next ? { next_cursor: sealCursor(services.cursorKey, boundTo.id, next) } : undefined
    return sendText(context, JSON.stringify(Object.assign(result as object, sealed)), route.status ?? 200, asJson)
  }

  const { limit = 0, wait } = query as { limit?: number; wait?: number }
  if (route.unqueued || wait) return answer(admission.queue)
  return limit > smallRowsMax ? admission.queue(answer, true) : admission.queue(answer)
}

export function noRoute(routes: Route[], context: Context): Problem {
  const fits = (route: Route): boolean => new RegExp(`^${route.path.replace(':id', '[^/]+')}$`).test(context.req.path)
  const methods = routes.filter(fits).map((route) => route.method.toUpperCase())
  if (methods.length === 0) return new Problem('not_found', 'There is no such route. /docs lists them all.')
  context.header('allow', methods.join(', '))
  return new Problem('method_not_allowed', `This route takes ${methods.join(' or ')}.`)
}
