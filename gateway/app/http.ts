import { Hono } from 'hono'
import { type OpenApiDocument, openApiDocument } from '../http/api/openapi.ts'
import type { Route } from '../http/api/route.ts'
import { routeGroups } from '../http/api/routes.ts'
import { noRoute, serveRoute } from '../http/api/serve.ts'
import { type ConsoleOptions, consoleApp } from '../http/console/index.ts'
import { createLimiter } from '../http/limiter.ts'
import { monitoringApp } from '../http/monitoring.ts'
import { problemOf, problemResponse } from '../http/problems.ts'
import { railCallbacks } from '../http/rail-callbacks.ts'
import { referenceApp } from '../http/reference/index.ts'
import type { Services } from '../operations/services.ts'
import { Problem } from '../platform/problem.ts'

export const apiRoutes = (services: Services): Route[] => routeGroups.flatMap<Route>((routesOf) => routesOf(services))

/** What the sandbox adds. */
export interface AppAdditions {
  routes?: Route[]
  console?: ConsoleOptions
}

/** Everything that the gateway serves over HTTP. */
export function createApp(services: Services, additions: AppAdditions): Hono {
  const routes = [...apiRoutes(services), ...(additions.routes ?? [])]
  const limiter = createLimiter(services.foreground)
  const app = new Hono()
  for (const route of routes)
    app.on(route.method, route.path, (context) => serveRoute(services, limiter, route, context))

  let document: OpenApiDocument | undefined
  const describe = (): OpenApiDocument => (document ??= openApiDocument(routes, services.settings.publicUrl))
  app.get('/openapi.json', (context) => context.json(describe()))
  app.get('/', (context) => context.redirect('/console'))
  app.route('/docs', referenceApp(describe))
  app.route('/console', consoleApp(services, limiter, additions.console))
  app.route('/', railCallbacks(services))
  app.route('/', monitoringApp(services, limiter))

  app.notFound((context) => problemResponse(context, noRoute(routes, context)))
  app.onError((error, context) => problemResponse(context, problemOf(error, services.log)))
  return app
}

/** A worker answers only probes and scrapes. */
export function createWorkerApp(services: Services): Hono {
  const notHere = (): Problem =>
    new Problem('not_found', 'This process has the role worker. Send requests to one with the role api or all.')
  return monitoringApp(services, createLimiter(services.foreground))
    .notFound((context) => problemResponse(context, notHere()))
    .onError((error, context) => problemResponse(context, problemOf(error, services.log)))
}
