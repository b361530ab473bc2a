import { type Context, Hono } from 'hono'
import { z } from 'zod'
import { type ConsoleOptions, consoleApp } from '../console/index.ts'
import type { Gateway } from '../gateway.ts'
import { fingerprintOf } from '../idempotency.ts'
import { monitoringApp } from '../monitoring/index.ts'
import { Problem } from '../problem.ts'
import { referenceApp } from '../reference/index.ts'
import { type OpenApiDocument, openApiDocument } from './openapi.ts'
import { problemOf, problemResponse } from './problems.ts'
import { railCallbacks } from './rail-callbacks.ts'
import { authenticate, authorize, idempotencyKeyRequired, readIdempotencyKey, readJson } from './read-request.ts'
import type { Route } from './route.ts'
import { routes as commonRoutes } from './routes.ts'
import { validate } from './validate.ts'

const noQuery = z.strictObject({})

/** What the sandbox adds. */
export interface AppAdditions {
  routes?: Route[]
  console?: ConsoleOptions
}

/** The whole HTTP face. */
export function createApp(gateway: Gateway, additions: AppAdditions): Hono {
  const routes = [...commonRoutes, ...(additions.routes ?? [])]
  const app = new Hono()
  for (const route of routes) app.on(route.method, route.path, (context) => serve(gateway, route, context))

  let document: OpenApiDocument | undefined
  const describe = (): OpenApiDocument => (document ??= openApiDocument(routes, gateway.settings.publicUrl))
  app.get('/openapi.json', (context) => context.json(describe()))
  app.route('/docs', referenceApp(describe))
  app.route('/console', consoleApp(gateway, additions.console))
  app.route('/', railCallbacks(gateway))
  app.route('/', monitoringApp(gateway))

  app.notFound((context) => problemResponse(context, noRoute(routes, context)))
  app.onError((error, context) => problemResponse(context, problemOf(error, gateway.log)))
  return app
}

async function serve(gateway: Gateway, route: Route, context: Context): Promise<Response> {
  const caller = await authenticate(gateway, context)
  authorize(caller, route)
  const query = validate(route.query ?? noQuery, context.req.query())
  const json = route.body && (await readJson(context, route.bodyBytesMax))
  const body = route.body && validate(route.body, json)
  const key = route.idempotency && readIdempotencyKey(context)
  if (!key && route.idempotency === 'required') throw idempotencyKeyRequired()

  const answer = await route.handle({
    gateway,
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

function noRoute(routes: Route[], context: Context): Problem {
  const fits = (route: Route): boolean => new RegExp(`^${route.path.replace(':id', '[^/]+')}$`).test(context.req.path)
  const methods = routes.filter(fits).map((route) => route.method.toUpperCase())
  if (methods.length === 0) return new Problem('not_found', 'There is no such route. /docs lists them all.')
  context.header('allow', methods.join(', '))
  return new Problem('method_not_allowed', `This route takes ${methods.join(' or ')}.`)
}
