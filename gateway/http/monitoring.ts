import { Hono } from 'hono'
import type { Registry } from 'prom-client'
import { providerBalancesOf } from '../operations/provider-balances.ts'
import { readinessOf } from '../operations/readiness.ts'
import type { Services } from '../operations/services.ts'
import { sharedAnswer } from '../platform/shared-answer.ts'
import { readFigures } from '../records/reports/figures.ts'
import { authenticate, authorize } from './access.ts'
import type { Limiter } from './limiter.ts'
import { metricsContentType, observeProcess, renderMetrics } from './metrics.ts'

const uncached = { 'cache-control': 'no-store' }

export function monitoringApp(
  services: Pick<
    Services,
    'db' | 'callers' | 'chain' | 'chart' | 'closing' | 'market' | 'now' | 'providers' | 'settings'
  >,
  admit: Limiter,
): Hono {
  const readiness = readinessOf(services)
  const figures = sharedAnswer(() => readFigures(services.db, services.chart, services.now()))
  const balances = providerBalancesOf(services)
  let ofProcess: Registry | undefined

  return new Hono()
    .get('/health', (context) => context.json({ ok: true }, 200, uncached))
    .get('/ready', async (context) => {
      const checks = await readiness()
      const failed = Object.entries(checks).flatMap(([name, passed]) => (passed ? [] : name))
      return context.json({ ok: failed.length === 0, failed, checks }, failed.length === 0 ? 200 : 503, uncached)
    })
    .get('/metrics', async (context) => {
      const caller = await authenticate(services, context)
      return admit(context, caller, { unqueued: true }, async () => {
        authorize(caller, { access: 'staff', method: 'get' })
        ofProcess ??= observeProcess()
        const text = await renderMetrics(ofProcess, ...(await Promise.all([readiness(), figures(), balances()])))
        return context.body(text, 200, { ...uncached, 'content-type': metricsContentType })
      })
    })
}
