// The two things that are upgraded, each with the controls of its outside world: the rails, the chain and time.
import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import postgres from 'postgres'
import { createPublicClient, http } from 'viem'
import { apiAt } from '../support/api.ts'
import { freePort, startPostgres } from '../support/postgres.ts'
import { eventually, onExit } from './harness.ts'
import { outputOf, type Version } from './versions.ts'

export interface Deployment {
  /** Starts a version on what is stored, always at one address, since transfers link to it. */
  start(version: Version): Promise<ReturnType<Version>>
  url: string
  /** Known once it has been started. */
  operatorKey: string
  rpcUrl: string
  /** The time by the gateway's clock. */
  nowMs(): number
  setMining(isOn: boolean): Promise<unknown>
  setOutage(rail: string, isDown: boolean): Promise<unknown>
  /** The rail goes down and pays these pending payouts, and enough time passes for them to count as stuck. */
  payInSilence(rail: string, transferIds: string[]): Promise<unknown>
  /** Moves the clock past `payoutStuckAfterSeconds`, where that is too long to wait for. */
  outwaitStuckLimit(): Promise<unknown>
  /** The rail pays these pending payouts. */
  pay(transferIds: string[]): Promise<unknown>
  /** The simulated rails' own records, with amounts in minor units. */
  railRecords(): Promise<{ transferId: string; status: string; amount: bigint }[]>
  reconcile(version: Version): ReturnType<Version>
}

const hourSeconds = 3_600
const daySeconds = 24 * hourSeconds

export const minor = (amount) => BigInt(amount.replace('.', ''))
export const nodeAt = (rpcUrl) => createPublicClient({ transport: http(rpcUrl), cacheTime: 0 })

/** A provider's callback, which makes the gateway ask about a payout now instead of after its back-off. */
export const prompt = (url, rail, transferId) =>
  apiAt(url, '').post(`/rails/${rail}/callback`, { key: `${transferId}:payout` })

export async function sandboxFolder(dataDir): Promise<Deployment> {
  const port = await freePort()
  const api = () => apiAt(sandbox.url, sandbox.operatorKey)
  let skippedMs = 0
  async function skip(seconds) {
    await api().post('/sandbox/clock', { advance_seconds: seconds })
    skippedMs += seconds * 1_000
  }

  const sandbox: Deployment = {
    url: `http://127.0.0.1:${port}`,
    operatorKey: '',
    rpcUrl: '',
    async start(version) {
      const dev = version(['dev', '--json', '--data-dir', dataDir, '--port', String(port)])
      const ready = JSON.parse((await dev.printed(/^\{.*\}$/m))[0])
      // The first key is kept, so that every later request shows that it still works.
      sandbox.operatorKey ||= ready.api_key
      sandbox.rpcUrl = ready.rpc_url
      return dev
    },
    nowMs: () => Date.now() + skippedMs,
    setMining: (isOn) => nodeAt(sandbox.rpcUrl).request({ method: 'evm_setAutomine', params: [isOn] }),
    setOutage: (rail, isDown) => api().post(`/sandbox/rails/${rail}/outage`, { seconds: isDown ? daySeconds : 0 }),
    async payInSilence(rail) {
      await sandbox.setOutage(rail, true)
      await skip(2 * hourSeconds)
    },
    outwaitStuckLimit: () => skip(hourSeconds),
    pay: () => skip(hourSeconds),
    railRecords: async () =>
      (await api().all('/sandbox/payouts')).map(({ transfer_id, status, amount }) => ({
        transferId: transfer_id,
        status,
        amount: minor(amount.amount),
      })),
    reconcile: (version) => version(['reconcile', '--json', '--data-dir', dataDir]),
  }
  return sandbox
}

/** Follows docs/guides/production.md with the old version, up to the point of serving. */
async function rehearse(dir, old: Version, adjust) {
  mkdirSync(dir)
  const chain = old(['local-chain', 'start', '--port', '0'])
  const database = await startPostgres({ fsync: 'off' })
  onExit(database.stop)
  await chain.printed(/PARTNER_ADDRESS=\w+\n/)
  const exported = [...chain.output.stdout.matchAll(/^export (\w+)=(.*)$/gm)].map(([, name, value]) => [name, value])
  const env = {
    ...Object.fromEntries(exported),
    DATABASE_URL: database.url,
    OPERATOR_PRIVATE_KEY: randomBytes(32).toString('hex'),
    SECRETS_KEY: randomBytes(32).toString('hex'),
    HOST: '127.0.0.1',
    RATES_URL: '',
    PUBLIC_URL: '',
  }
  const run = (...args) => outputOf(old(args, env))

  const configFile = join(dir, 'causeway.config.mjs')
  const corridor = { partner: 'africa', rail: 'simulated' }
  function configure(vault?) {
    const config = {
      chain: { id: 8453, vault },
      partners: { africa: { address: env.PARTNER_ADDRESS } },
      corridors: { mpesa: corridor, mtn_momo: corridor, nip: corridor },
      payoutStuckAfterSeconds: 1,
      webhooksMayBePrivate: true,
      ...(old.format > 1 && { ownReviewsAllowed: true }),
    }
    writeFileSync(configFile, `const config = ${JSON.stringify(config)}\n${adjust}\nexport default config`)
  }
  async function deploy() {
    configure()
    const { vault } = JSON.parse(await run('deploy', '--owner', env.OWNER_ADDRESS, '--config', configFile, '--json'))
    configure(vault)
    await run('local-chain', 'fund', vault)
  }
  async function prepareDatabase() {
    writeFileSync(join(dir, 'sdn.csv'), '1,"SANCTIONED, Test","individual","SAMPLE",-0-,-0-,-0-,-0-,-0-,-0-,-0-,-0-\n')
    writeFileSync(join(dir, 'alt.csv'), '')
    await run('migrate')
    await run('sanctions', 'import', dir)
    return run('keys', 'create', '--role', 'operator', '--name', 'Ada')
  }
  const [operatorKey] = await Promise.all([prepareDatabase(), deploy()])
  return { env, configFile, operatorKey }
}

/** `serve` has no routes for its simulated rails, so they are steered and read in their own tables. `adjust` is code that changes `config`. */
export async function serveDatabase(dir, old: Version, adjust = ''): Promise<Deployment> {
  const { env, configFile, operatorKey } = await rehearse(dir, old, adjust)
  const sql = postgres(env.DATABASE_URL, { max: 1 })
  onExit(() => sql.end({ timeout: 0 }))
  const port = await freePort()
  const url = `http://127.0.0.1:${port}`
  const api = apiAt(url, operatorKey)

  async function loadRates() {
    const rates = { EUR: 0.86, KES: 129.36, UGX: 3550, NGN: 1450, ETH: 0.0003125 }
    await api.must('PUT', '/v1/rates', { base: 'USD', timestamp: Math.floor(Date.now() / 1_000), rates })
    await eventually(() => api.get('/ready'))
  }

  /** The gateway's clock cannot be moved, so the rail promises these for a second from now, and breaks its word. */
  async function makeOverdue(rail, ids) {
    await sql`update simulator.payouts set pays_at_ms = ${Date.now() + 1_000} where transfer_id in ${sql(ids)}`
    await Promise.all(ids.map((id) => prompt(url, rail, id)))
    await eventually(async () => {
      const stuck = (await api.openCases('kind=payout_stuck')).map((item) => item.transfer_id)
      for (const id of ids) assert.ok(stuck.includes(id), `${id} is not stuck.`)
    }, 8_000)
  }

  const serve: Deployment = {
    url,
    operatorKey,
    rpcUrl: env.RPC_URL,
    async start(version) {
      if (version !== old) await outputOf(version(['migrate'], env))
      const gateway = version(['serve', '--config', configFile, '--port', String(port)], env)
      await gateway.printed(/"msg":"listening"/)
      if (version === old) await loadRates()
      return gateway
    },
    nowMs: Date.now,
    setMining: (isOn) => nodeAt(env.RPC_URL).request({ method: 'evm_setIntervalMining', params: [isOn ? 1 : 0] }),
    setOutage: (rail, isDown) => sql`
      insert into simulator.rails (rail, outage_until_ms) values (${rail}, ${isDown ? Date.now() + daySeconds * 1_000 : 0})
      on conflict (rail) do update set outage_until_ms = excluded.outage_until_ms`,
    async payInSilence(rail, ids) {
      await eventually(() => makeOverdue(rail, ids))
      await serve.setOutage(rail, true)
      await serve.pay(ids)
    },
    outwaitStuckLimit: async () => {},
    pay: (ids) => sql`
      update simulator.payouts set pays_at_ms = ${Date.now()}, due_at_ms = ${Date.now()}
      where status = 'pending' and transfer_id in ${sql(ids)}`,
    railRecords: async () =>
      (await sql`select transfer_id, status, amount from simulator.payouts`).map((row) => ({
        transferId: row.transfer_id,
        status: row.status,
        amount: BigInt(row.amount),
      })),
    reconcile: (version) => version(['reconcile', '--json', '--config', configFile], env),
  }
  return serve
}
