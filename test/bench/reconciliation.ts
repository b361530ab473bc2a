// npm run bench:reconciliation [-- STORED NEW]: what a routine run costs over a long history, and what it finds.

import { cpus, loadavg } from 'node:os'
import { sql } from 'drizzle-orm'
import { openSandbox } from '../../gateway/app/sandbox/open-sandbox.ts'
import { reconcile } from '../../gateway/operations/reconciliation/reconcile.ts'
import { apiAt } from '../support/api.ts'
import { startPostgres } from '../support/postgres.ts'
import { fill } from './console-fill.ts'
import { plantBreaks } from './reconciliation-plants.ts'
import { postgresSettings } from './throughput/stack.ts'

const stored = Number(process.argv[2] ?? 1_000_000)
const fresh = Number(process.argv[3] ?? 5_000)
const routineRuns = 5

const postgres = await startPostgres(postgresSettings)
let sandbox
try {
  // The schedule must not take a run's work away from the measurements.
  const rewire = (wiring) => ({ ...wiring, settings: { ...wiring.settings, reconcileEveryMs: 30 * 86_400_000 } })
  sandbox = await openSandbox({ databaseUrl: postgres.url }, { rewire, chain: { vaultUsdc: 10n ** 16n } })
  const { services } = sandbox
  const api = apiAt(sandbox.url, sandbox.keys.operator)
  const rows = []

  async function measure(run, options, planted = []) {
    const startedAt = performance.now()
    const { breaks, unchecked } = await reconcile(services, options)
    const seconds = Number(((performance.now() - startedAt) / 1000).toFixed(2))
    const named = breaks.map(({ kind, transfer_id }) => `${kind} ${transfer_id}`)
    const [missed, unplanted] = [
      planted.filter((each) => !named.includes(each)),
      named.filter((each) => !planted.includes(each)),
    ]
    rows.push({ run, seconds, planted: planted.length, missed: missed.length, 'false breaks': unplanted.length })
    console.error(JSON.stringify(rows.at(-1)))
    if (missed.length + unplanted.length + unchecked.length === 0) return
    console.error(run, { missed, unplanted: unplanted.slice(0, 10), unchecked })
    process.exitCode = 1
  }

  await reconcile(services)
  await Promise.all([0, 1, 2, 3].map(() => fill(api, stored / 4)))
  // Autovacuum would do this within minutes.
  await services.db.execute(sql`vacuum analyze`)
  await measure('full', { full: true })
  await services.db.execute(sql`vacuum analyze gateway.statement_marks`)
  await measure('routine, nothing new')
  for (let run = 0; run < routineRuns; run++) {
    await fill(api, fresh)
    await measure(`routine, ${fresh} new`)
  }

  // The clock has the sandbox's rails send these back, for the breaks that are about returns.
  const account = await api.fundedAccount()
  const sendReturned = async () => {
    const { id } = await api.ended((await api.submit(account, { name: 'Test Returned' })).id)
    await api.post('/sandbox/clock', { advance_seconds: 86_401 })
    return id
  }
  await fill(api, fresh)
  const lately = await plantBreaks(sandbox, { among: 'new', returnedId: await sendReturned() })
  await measure(`routine, breaks in ${fresh} new`, {}, lately.planted)
  await measure('routine, the same breaks standing', {}, lately.planted)
  const earlier = await plantBreaks(sandbox, { among: 'old' })
  await measure('full, breaks in old history too', { full: true }, [
    ...new Set([...lately.planted, ...earlier.planted]),
  ])

  console.table(rows)
  console.log(`${stored} transfers, ${cpus().length} cores, load ${loadavg()[0].toFixed(1)}, Node ${process.version}`)
} finally {
  await sandbox?.stop()
  await postgres.stop()
}
