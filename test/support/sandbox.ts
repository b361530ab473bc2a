import { openSandbox } from '../../gateway/app/sandbox/open-sandbox.ts'
import { createLog } from '../../gateway/platform/log.ts'
import { apiAt } from './api.ts'
import { createDatabase, engines } from './database.ts'
import { witnessOf } from './witness.ts'

/**
 * A sandbox in this process, on Postgres where there is one. Besides the sandbox's own options:
 * `engine`; `policy`, which overrides settings; `chain`, `faults`, `habits` and `rewire`, as in `SandboxInternals`.
 */
export async function startTestSandbox({
  engine = engines[0],
  policy = {},
  chain,
  faults,
  habits,
  rewire,
  ...options
} = {}) {
  const databaseUrl = options.databaseUrl ?? (engine === 'postgres' ? await createDatabase() : undefined)
  const logs = []
  const log = createLog('info', { write: (line) => logs.push(JSON.parse(line)) })
  const sandbox = await openSandbox(
    { ...options, databaseUrl },
    {
      chain,
      faults,
      habits,
      rewire(wiring, localChain) {
        const wired = { ...wiring, log, settings: { ...wiring.settings, ...policy } }
        return rewire?.(wired, localChain) ?? wired
      },
    },
  )
  const api = apiAt(sandbox.url, sandbox.keys.operator)
  return {
    ...sandbox,
    ...api,
    ...witnessOf(sandbox.chain, api),
    databaseUrl,
    logs,
    as: (role) => apiAt(sandbox.url, sandbox.keys[role] ?? role),
    advance: (seconds) => api.post('/sandbox/clock', { advance_seconds: seconds }),
    /** The rails' own records: all of them, or one transfer's. */
    railPayouts: (transferId?) => api.all(`/sandbox/payouts${transferId ? `?transfer_id=${transferId}` : ''}`),
  }
}
