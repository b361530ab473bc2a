import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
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

// Stryker counts any failure as a kill, so a stage that stopped answering would raise the score.
if (code === 0) {
  const { files } = JSON.parse(readFileSync('reports/stryker-incremental.json', 'utf8'))
  const mutants = Object.values(files).flatMap((file) => file.mutants)
  const unproven = mutants.filter(({ statusReason = '' }) => /fetch failed|timed out (in|after)/i.test(statusReason))
  if (unproven.length > 0) throw new Error(`${unproven.length} mutants met a stalled stage. Run again with --force.`)
}
