// npm run bench:console [-- TRANSFERS]: how fast the console's pages are, and what memory an export takes.

import { cpus, loadavg } from 'node:os'
import { sql } from 'drizzle-orm'
import { openSandbox } from '../../gateway/app/sandbox/open-sandbox.ts'
import { apiAt } from '../support/api.ts'
import { startPostgres } from '../support/postgres.ts'
import { fill } from './console-fill.ts'
import { measureExport, timePages } from './console-measure.ts'

const count = Number(process.argv[2] ?? 100_000)
const postgres = await startPostgres()
let sandbox
try {
  sandbox = await openSandbox({ databaseUrl: postgres.url })
  const api = apiAt(sandbox.url, sandbox.keys.operator)
  await fill(api, count)
  // Autovacuum would do this within minutes.
  await sandbox.services.db.execute(sql`vacuum analyze`)

  console.table(await timePages(sandbox, api))
  console.log(`${count} transfers, ${cpus().length} cores, load ${loadavg()[0].toFixed(1)}, Node ${process.version}`)
  console.table({ csv: await measureExport(sandbox, 'csv'), hledger: await measureExport(sandbox, 'hledger') })
} finally {
  await sandbox?.stop()
  await postgres.stop()
}
