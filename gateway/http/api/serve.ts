import { hash } from 'node:crypto'
import type { Context } from 'hono'
import { z } from 'zod'
import type { Services } from '../../operations/services.ts'
import { Problem } from '../../platform/problem.ts'
import { fingerprintOf } from '../../records/requests.ts'
import { authenticate, authorize } from '../access.ts'
import { bodyBytesMaxDefault, holderOf, withBody } from '../read-body.ts'
import {
  idempotencyKeyRequired,
  parseJson,
  readIdempotencyKey,
  readMediaType,
  validate,
  valuesMaxIn,
} from '../read-request.ts'
import type { Route } from './route.ts'

const noQuery = z.strictObject({})
const noBytes = Buffer.alloc(0)

export async function serveRoute(
  services: Pick<Services, 'callers'>,
  route: Route,
  context: Context,
): Promise<Response> {
  const caller = await authenticate(services, context)
  authorize(caller, route)
  const query = validate(route.query ?? noQuery, context.req.query())
  const mediaType = route.upload ? readMediaType(context, route.upload) : 'application/json'
  const bytesMax = route.bodyBytesMax ?? bodyBytesMaxDefault

  async function answer(bytes: Buffer): Promise<Response> {
    const json = route.body && parseJson(bytes, valuesMaxIn(bytesMax))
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
      idempotency: () => (key ? { key, fingerprint: fingerprintOf(content()) } : undefined),
      replayed: (isReplay) => context.header('Idempotent-Replayed', isReplay ? 'true' : undefined),
      context,
    })
    return result instanceof Response ? result : context.json(result as object, route.status ?? 200)
  }
  if (!route.body && !route.upload) return answer(noBytes)
  return withBody(context, { holder: holderOf(caller), bytesMax, isFile: Boolean(route.upload) }, answer)
}

export function noRoute(routes: Route[], context: Context): Problem {
  const fits = (route: Route): boolean => new RegExp(`^${route.path.replace(':id', '[^/]+')}$`).test(context.req.path)
  const methods = routes.filter(fits).map((route) => route.method.toUpperCase())
  if (methods.length === 0) return new Problem('not_found', 'There is no such route. /docs lists them all.')
  context.header('allow', methods.join(', '))
  return new Problem('method_not_allowed', `This route takes ${methods.join(' or ')}.`)
}
