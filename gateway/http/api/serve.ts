import type { Context } from 'hono'
import { z } from 'zod'
import type { Services } from '../../operations/services.ts'
import { Problem } from '../../platform/problem.ts'
import { fingerprintOf } from '../../records/requests.ts'
import { authenticate, authorize } from '../access.ts'
import { idempotencyKeyRequired, readIdempotencyKey, readJson, validate } from '../read-request.ts'
import type { Route } from './route.ts'

const noQuery = z.strictObject({})

export async function serveRoute(
  services: Pick<Services, 'callers'>,
  route: Route,
  context: Context,
): Promise<Response> {
  const caller = await authenticate(services, context)
  authorize(caller, route)
  const query = validate(route.query ?? noQuery, context.req.query())
  const json = route.body && (await readJson(context, route.bodyBytesMax))
  const body = route.body && validate(route.body, json)
  const key = route.idempotency && readIdempotencyKey(context)
  if (!key && route.idempotency === 'required') throw idempotencyKeyRequired()

  const answer = await route.handle({
    caller,
    id: context.req.param('id') ?? '',
    body,
    query,
    idempotency: () => (key ? { key, fingerprint: fingerprintOf(json) } : undefined),
    replayed: (isReplay) => context.header('Idempotent-Replayed', isReplay ? 'true' : undefined),
    context,
  })
  return answer instanceof Response ? answer : context.json(answer as object, route.status ?? 200)
}

export function noRoute(routes: Route[], context: Context): Problem {
  const fits = (route: Route): boolean => new RegExp(`^${route.path.replace(':id', '[^/]+')}$`).test(context.req.path)
  const methods = routes.filter(fits).map((route) => route.method.toUpperCase())
  if (methods.length === 0) return new Problem('not_found', 'There is no such route. /docs lists them all.')
  context.header('allow', methods.join(', '))
  return new Problem('method_not_allowed', `This route takes ${methods.join(' or ')}.`)
}
