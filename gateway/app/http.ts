import { Hono } from 'hono'
import { accountPriceRoutes } from '../http/api/account-prices.ts'
import { accountRoutes } from '../http/api/accounts.ts'
import { adjustmentRoutes } from '../http/api/adjustments.ts'
import { auditRoutes } from '../http/api/audit.ts'
import { bankRoutes } from '../http/api/bank.ts'
import { batchRoutes } from '../http/api/batches.ts'
import { caseRoutes } from '../http/api/cases.ts'
import { draftRoutes } from '../http/api/drafts.ts'
import { erasureRoutes } from '../http/api/erasures.ts'
import { eventRoutes } from '../http/api/events.ts'
import { fundingRoutes } from '../http/api/funding.ts'
import { keyRoutes } from '../http/api/keys.ts'
import { ledgerRoutes } from '../http/api/ledger.ts'
import { nameRoutes } from '../http/api/names.ts'
import { type OpenApiDocument, openApiDocument } from '../http/api/openapi.ts'
import { quoteRoutes } from '../http/api/quotes.ts'
import { railRoutes } from '../http/api/rails.ts'
import { rateRoutes } from '../http/api/rates.ts'
import { reconciliationRoutes } from '../http/api/reconciliation.ts'
import { reportRoutes } from '../http/api/reports.ts'
import { reviewRoutes } from '../http/api/reviews.ts'
import type { Route } from '../http/api/route.ts'
import { sanctionsListRoutes } from '../http/api/sanctions-lists.ts'
import { screeningRoutes } from '../http/api/screenings.ts'
import { sendRoutes } from '../http/api/send.ts'
import { noRoute, serveRoute } from '../http/api/serve.ts'
import { transferRoutes } from '../http/api/transfers.ts'
import { treasuryRoutes } from '../http/api/treasury.ts'
import { webhookRoutes } from '../http/api/webhooks.ts'
import { type ConsoleOptions, consoleApp } from '../http/console/index.ts'
import { createLimiter } from '../http/limiter.ts'
import { monitoringApp } from '../http/monitoring.ts'
import { problemOf, problemResponse } from '../http/problems.ts'
import { railCallbacks } from '../http/rail-callbacks.ts'
import { referenceApp } from '../http/reference/index.ts'
import type { Services } from '../operations/services.ts'
import { Problem } from '../platform/problem.ts'

export const apiRoutes = (services: Services): Route[] =>
  [
    accountRoutes,
    fundingRoutes,
    accountPriceRoutes,
    railRoutes,
    quoteRoutes,
    nameRoutes,
    sendRoutes,
    transferRoutes,
    batchRoutes,
    draftRoutes,
    eventRoutes,
    webhookRoutes,
    rateRoutes,
    ledgerRoutes,
    reportRoutes,
    bankRoutes,
    treasuryRoutes,
    adjustmentRoutes,
    reconciliationRoutes,
    screeningRoutes,
    sanctionsListRoutes,
    reviewRoutes,
    auditRoutes,
    erasureRoutes,
    caseRoutes,
    keyRoutes,
  ].flatMap((routesOf) => routesOf(services))

/** What the sandbox adds. */
export interface AppAdditions {
  routes?: Route[]
  console?: ConsoleOptions
}

/** The whole HTTP face. */
export function createApp(services: Services, additions: AppAdditions): Hono {
  const routes = [...apiRoutes(services), ...(additions.routes ?? [])]
  const limiter = createLimiter()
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
  return monitoringApp(services, createLimiter())
    .notFound((context) => problemResponse(context, notHere()))
    .onError((error, context) => problemResponse(context, problemOf(error, services.log)))
}
