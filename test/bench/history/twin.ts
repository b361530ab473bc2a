import { checkServeConfig } from '../../../gateway/app/config/read-config.ts'
import { createApp } from '../../../gateway/app/http.ts'
import { openWiring } from '../../../gateway/app/serve.ts'
import { openGateway } from '../../../gateway/app/start.ts'
import { tasksOf } from '../../../gateway/app/workers.ts'
import { listen } from '../../../gateway/platform/listen.ts'
import { createLog } from '../../../gateway/platform/log.ts'

/**
 * A second gateway on the stack's database, in this process and with no workers, so that each of its tasks can be run by
 * itself. Postgres counts the pages that its role reads, and nobody else's.
 */
export async function openTwin({ sql, config, env }) {
  if ((await sql`select from pg_roles where rolname = 'twin'`).length === 0) {
    await sql`create extension pg_stat_statements`
    await sql`create role twin superuser login`
    await sql`alter role twin set pg_stat_statements.track = 'top'`
  }

  const file = { ...config, eraseAfterDays: 3_650 }
  const variables = { ...env, DATABASE_URL: env.DATABASE_URL.replace('postgres@', 'twin@') }
  const wiring = await openWiring(checkServeConfig(file, variables), createLog('error', process.stderr))
  const listener = await listen('127.0.0.1', 0)
  const settings = { ...wiring.settings, reconcileEveryMs: 1 }
  const { services, closing } = await openGateway({ ...wiring, settings }, listener.url)
  const app = createApp(services, {})
  listener.serve(app)

  return {
    url: listener.url,
    services,
    tasks: tasksOf(services),
    routes: routesOf(app),
    /** How long `work` takes, how many pages it has Postgres read, and the statement that reads most. */
    async cost(work) {
      await sql`select pg_stat_statements_reset()`
      const started = performance.now()
      await work()
      const ms = performance.now() - started
      const statements = await sql`
        select query, (shared_blks_hit + shared_blks_read)::float8 as pages from pg_stat_statements order by 2 desc`
      return { ms, pages: statements.reduce((sum, { pages }) => sum + pages, 0), heaviest: statements[0]?.query }
    },
    async close() {
      closing.abort()
      await listener.close()
      await services.jobs.stop()
      await wiring.connection.close()
    },
  }
}

/** As `GET /v1/transfers/:id`. Middleware is `ALL`. */
export const routesOf = (app) => [
  ...new Set(app.routes.filter(({ method }) => method !== 'ALL').map(({ method, path }) => `${method} ${path}`)),
]
