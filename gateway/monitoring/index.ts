import type { IncomingMessage } from 'node:http'
import { Hono } from 'hono'
import { authenticate, authorize } from '../api/read-request.ts'
import type { Gateway } from '../gateway.ts'
import { readFigures } from './figures.ts'
import { isLocal } from './is-local.ts'
import { metricsContentType, renderMetrics } from './metrics.ts'
import { readinessOf } from './readiness.ts'
import { sharedAnswer } from './shared-answer.ts'

const uncached = { 'cache-control': 'no-store' }

export function monitoringApp(gateway: Gateway): Hono {
  const readiness = readinessOf(gateway)
  const figures = sharedAnswer(() => readFigures(gateway))

  return new Hono()
    .get('/health', (context) => context.json({ ok: true }, 200, uncached))
    .get('/ready', async (context) => {
      const checks = await readiness()
      const failed = Object.entries(checks).flatMap(([name, passed]) => (passed ? [] : name))
      return context.json({ ok: failed.length === 0, failed, checks }, failed.length === 0 ? 200 : 503, uncached)
    })
    .get('/metrics', async (context) => {
      const { socket, headers } = (context.env as { incoming: IncomingMessage }).incoming
      if (headers.authorization || !isLocal(socket.remoteAddress, Object.keys(headers))) {
        authorize(await authenticate(gateway, context), { access: 'staff', method: 'get' })
      }
      const text = await renderMetrics(...(await Promise.all([readiness(), figures()])))
      return context.body(text, 200, { ...uncached, 'content-type': metricsContentType })
    })
}
