import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { startPostgres } from '../../support/postgres.ts'

// Stryker kills a test runner that hangs, which would orphan a server that the runner had started.
const postgres = await startPostgres({ fsync: 'off', synchronous_commit: 'off', full_page_writes: 'off' })

const stryker = spawn(
  'node_modules/.bin/stryker',
  ['run', 'test/mutants/stryker/config.json', ...process.argv.slice(2)],
  {
    stdio: 'inherit',
    env: { ...process.env, STRYKER_POSTGRES_URL: postgres.url },
  },
)
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stryker.kill(signal))

const [code] = await once(stryker, 'exit')
await postgres.stop()
process.exitCode = code ?? 1
