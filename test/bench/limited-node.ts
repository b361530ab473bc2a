// npm run bench:node [-- TRANSFERS]: sends transfers through the poorest node that we support, and counts its calls.

import { startPostgres } from '../support/postgres.ts'
import { runOnLimitedNode } from './limited-node-run.ts'

const postgres = await startPostgres()
try {
  const { problems, callsByMethod, ...figures } = await runOnLimitedNode({
    databaseUrl: postgres.url,
    transfers: Number(process.argv[2] ?? 1_000),
    safeBlocks: 600,
  })
  console.table(callsByMethod)
  console.log(figures)
  console.log(problems.join('\n') || 'All completed, each settled once, with no break and no case.')
  process.exitCode = problems.length > 0 ? 1 : 0
} finally {
  await postgres.stop()
}
