import { hash } from 'node:crypto'
import type { Context } from 'hono'
import { z } from 'zod'
import { holderOf } from '../../operations/callers.ts'
import type { Services } from '../../operations/services.ts'
import { Problem } from '../../platform/problem.ts'
import { fingerprintOf, type Idempotency } from '../../records/requests.ts'
import { authenticate, authorize } from '../access.ts'
import { requireAnswersTaken, sendJson } from '../answers.ts'
import { checkJsonBounds } from '../json-bounds.ts'
import { bodyBytesMaxDefault, withBody } from '../read-body.ts'
import {
  idempotencyKeyRequired,
  parseCheckedJson,
  readIdempotencyKey,
  readMediaType,
  validate,
  valuesMaxIn,
} from '../read-request.ts'
import { openCursor, sealCursor } from '../sealed-cursors.ts'
import { type InTurn, lightRowsMax, withTurns } from '../turns.ts'
import type { Route } from './route.ts'

const noQuery = z.strictObject({})
const noBytes = Buffer.alloc(0)

/** A large body is slow to hash, and one that is refused seldom needs it. */
function hashedOnUse(key: string, content: () => unknown): Idempotency {
  let fingerprint: string | undefined
  return {
    key,
    get fingerprint(): string {
      fingerprint ??= fingerprintOf(content())
      return fingerprint
    },
  }
}

export async function serveRoute(
  services: Pick<Services, 'callers' | 'cursorKey'>,
  route: Route,
  context: Context,
): Promise<Response> {
  const caller = await authenticate(services, context)
  authorize(caller, route)
  context.set('caller', caller)
  const { boundTo } = caller
  const given = context.req.query()
  if (boundTo && given.cursor) given.cursor = openCursor(services.cursorKey, boundTo.id, given.cursor)
  const query = validate(route.query ?? noQuery, given)
  const mediaType = route.upload ? readMediaType(context, route.upload) : 'application/json'
  const bytesMax = route.bodyBytesMax ?? bodyBytesMaxDefault

  async function answer(bytes: Buffer, inTurn: InTurn = (work) => work()): Promise<Response> {
    const json = route.body && parseCheckedJson(bytes)
    const body = route.body && validate(route.body, json)
    const key = route.idempotency && readIdempotencyKey(context)
    if (!key && route.idempotency === 'required') throw idempotencyKeyRequired()
    const content = (): unknown => (route.upload ? [context.req.query(), hash('sha256', bytes)] : json)

    const result = await route.handle({
      caller,
      id: context.req.param('id') ?? '',
      body,
      upload: { bytes, mediaType },
      query,
      idempotency: () => (key ? hashedOnUse(key, content) : undefined),
      replayed: (isReplay) => context.header('Idempotent-Replayed', isReplay ? 'true' : undefined),
      inTurn,
      context,
    })
    if (result instanceof Response) return result
    const { next_cursor: next } = result as { next_cursor?: string | null }
    const sealed = boundTo && next ? { next_cursor: sealCursor(services.cursorKey, boundTo.id, next) } : undefined
    return sendJson(context, Object.assign(result as object, sealed), route.status ?? 200)
  }

  function use(bytes: Buffer): Promise<Response> {
    const { limit = 0, wait } = query as { limit?: number; wait?: number }
    const { weight = limit > lightRowsMax ? 'longList' : 'light' } = route
    if (weight === 'none') return answer(bytes)
    return withTurns(caller, weight, (inShare) => {
      const inTurn: InTurn = (work) =>
        inShare(() => {
          if (route.hasLargeAnswer) requireAnswersTaken(context)
          return work()
        })
      return wait ? answer(bytes, inTurn) : inTurn(() => answer(bytes))
    })
  }
  if (!route.body && !route.upload) return use(noBytes)
  const vet = route.body && ((bytes: Buffer): void => checkJsonBounds(bytes, valuesMaxIn(bytesMax)))
  return withBody(context, { holder: holderOf(caller), bytesMax, isFile: Boolean(route.upload), vet }, use)
}

export function noRoute(routes: Route[], context: Context): Problem {
  const fits = (route: Route): boolean => new RegExp(`^${route.path.replace(':id', '[^/]+')}$`).test(context.req.path)
  const methods = routes.filter(fits).map((route) => route.method.toUpperCase())
  if (methods.length === 0) return new Problem('not_found', 'There is no such route. /docs lists them all.')
  context.header('allow', methods.join(', '))
  return new Problem('method_not_allowed', `This route takes ${methods.join(' or ')}.`)
}
