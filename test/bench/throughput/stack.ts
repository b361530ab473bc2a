import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import postgres from 'postgres'
import { startLocalChain } from '../../../chain/index.ts'
import { railNames } from '../../../rails/rules/all.ts'
import { apiAt } from '../../support/api.ts'
import { startPostgres } from '../../support/postgres.ts'
import { startProcess } from '../../support/process.ts'
import { partnerByRail } from './population.ts'

const cli = fileURLToPath(new URL('../../../dist/gateway/app/cli/main.js', import.meta.url))

export const postgresSettings = { fsync: 'on', synchronous_commit: 'on', shared_buffers: '2GB', max_wal_size: '8GB' }

/** Only a role that asks for it has its statements counted. */
const pagesCountable = { shared_preload_libraries: 'pg_stat_statements', 'pg_stat_statements.track': 'none' }

const sampleList = [
  { id: '1', type: 'person', names: [{ name: 'Test Sanctioned', kind: 'primary' }], birthDates: [], programs: [] },
]
const rates = { EUR: 0.86, GBP: 0.75, KES: 129.36, UGX: 3550, NGN: 1450, ZAR: 17.3, ETH: 0.0003125 }

/** Postgres, Anvil and `causeway serve` from the built package. `onStop` collects what must be ended. */
export async function startStack(
  { list, profile, everyRail = false, nodeFlags = [], simulator = { faults: { rejection: 0.01 } }, gatewayCount = 1 },
  onStop,
) {
  const database = await startPostgres({ ...postgresSettings, ...pagesCountable })
  onStop(database.stop)
  const chain = await startLocalChain({ partners: Object.values(partnerByRail), vaultUsdc: 10n ** 16n })
  onStop(chain.stop)
  const cwd = mkdtempSync(join(tmpdir(), 'causeway-bench-'))
  onStop(() => rmSync(cwd, { recursive: true }))

  const config = {
    chain: { id: chain.chainId, vault: chain.vault, confirmation: 'latest' },
    partners: Object.fromEntries(Object.entries(chain.partners).map(([name, { address }]) => [name, { address }])),
    corridors: Object.fromEntries(
      (everyRail ? railNames : Object.keys(partnerByRail)).map((rail) => [
        rail,
        { partner: partnerByRail[rail] ?? partnerByRail.mpesa, rail: 'simulated' },
      ]),
    ),
    simulator,
    webhooksMayBePrivate: true,
  }
  writeFileSync(join(cwd, 'package.json'), '{"type":"module"}')
  writeFileSync(join(cwd, 'causeway.config.js'), `export default ${JSON.stringify(config)}`)
  const env = {
    DATABASE_URL: database.url,
    RPC_URL: chain.rpcUrl,
    OPERATOR_PRIVATE_KEY: chain.operatorKey,
    SECRETS_KEY: 'ab'.repeat(32),
  }
  const run = (...args) =>
    execFileSync(process.execPath, [cli, ...args], { cwd, env: { ...process.env, ...env }, encoding: 'utf8' })
  const newKey = (...roles) =>
    JSON.parse(
      run('keys', 'create', ...roles.map((role) => `--role=${role}`), '--requests-per-second', '100000', '--json'),
    ).secret

  run('migrate')
  if (list) run('sanctions', 'import', list)
  const [operatorKey, clientKey] = [newKey('operator'), newKey('client', 'funding')]
  const flags = profile ? [...nodeFlags, '--cpu-prof', `--cpu-prof-dir=${profile}`] : nodeFlags
  const gateways = []
  async function addGateway() {
    const gateway = startProcess(process.execPath, [...flags, cli, 'serve', '--port', '0'], { cwd, env })
    onStop(() => gateway.signal('SIGTERM'))
    const { url } = JSON.parse((await gateway.printed(/^.*"listening".*$/m))[0])
    gateways.push({ pid: gateway.pid, url })
  }
  await Promise.all(Array.from({ length: gatewayCount }, addGateway))
  const [{ url }] = gateways

  const operator = apiAt(url, operatorKey)
  await operator.must('PUT', '/v1/rates', { base: 'USD', timestamp: Math.floor(Date.now() / 1000), rates })
  if (!list) await operator.must('PUT', '/v1/sanctions-list', { entries: sampleList })
  const sql = postgres(database.url, { max: 1 })
  onStop(() => sql.end())
  return {
    url,
    clientKey,
    operatorKey,
    client: apiAt(url, clientKey),
    operator,
    sql,
    database,
    chain,
    gateways,
    addGateway,
    config,
    env,
  }
}
