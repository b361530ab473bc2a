import { once } from 'node:events'
import { createServer } from 'node:http'
import { sql } from 'drizzle-orm'
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { deployVault, startLocalChain } from '../chain/index.ts'
import { explain } from '../gateway/app/cli/failure.ts'
import { declareRestored } from '../gateway/app/cli/target/restored.ts'
import { checkServeConfig } from '../gateway/app/config/read-config.ts'
import { migrateDatabase } from '../gateway/app/database.ts'
import { serve } from '../gateway/app/serve.ts'
import { createKey } from '../gateway/operations/keys.ts'
import { connect } from '../gateway/platform/database.ts'
import { createLog } from '../gateway/platform/log.ts'
import { halt } from '../gateway/saga/chain/book-foreign.ts'
import { apiAt, order } from './support/api.ts'
import { createDatabase, hasPostgres } from './support/database.ts'
import { freePort } from './support/postgres.ts'
import { callNode, RpcError, startRpcProxy } from './support/rpc-proxy.ts'

const rates = () => ({ base: 'USD', timestamp: Date.now() / 1000, rates: { EUR: 0.86, KES: 129.36, ETH: 0.0003125 } })
const list = {
  entries: [
    { id: '1', type: 'person', names: [{ name: 'Ysolde Delmont', kind: 'primary' }], birthDates: [], programs: [] },
  ],
}
const adapter = {
  name: 'acme',
  submit() {},
  status() {},
  recall() {},
  statement: async () => ({ lines: [], cursor: null }),
}

describe.skipIf(!hasPostgres)('serve', () => {
  let chain, migrated

  beforeAll(async () => {
    migrated = await createDatabase()
    // Two at once, as when every host migrates as it starts.
    const migrating = [migrateDatabase(migrated), migrateDatabase(migrated)]
    ;[chain] = await Promise.all([startLocalChain({ partners: ['kenya'] }), ...migrating])
  })
  afterAll(() => chain?.stop())

  async function start({ chain: chainChanges, variables, role, ...changes } = {}) {
    const file = {
      chain: { id: 8453, vault: chain.vault, confirmation: 'latest', idleEverySeconds: 1, ...chainChanges },
      partners: { kenya: { address: chain.partners.kenya.address } },
      corridors: { mpesa: { partner: 'kenya', rail: 'simulated' } },
      ...changes,
    }
    const databaseUrl = variables?.DATABASE_URL ?? (await createDatabase(migrated))
    const environment = {
      DATABASE_URL: databaseUrl,
      RPC_URL: chain.rpcUrl,
      OPERATOR_PRIVATE_KEY: chain.operatorKey,
      SECRETS_KEY: 'ab'.repeat(32),
      PORT: '0',
    }
    const logs = []
    const log = createLog('trace', { write: (line) => logs.push(line) })
    const running = await serve(checkServeConfig(file, { ...environment, ...variables }), log, { role })
    let stopping
    const stop = () => (stopping ??= running.stop())
    onTestFinished(stop)

    const { db } = running.services
    const actor = { keyId: null, name: 'test' }
    const keyFor = async (role) => (await createKey(db, { name: role, roles: [role] }, actor, new Date())).secret
    const key = await keyFor('operator')
    const api = apiAt(running.url, key)
    const failing = async () => (await api.request('GET', '/ready')).body.failed
    return { ...api, url: running.url, services: running.services, db, databaseUrl, logs, key, keyFor, failing, stop }
  }

  const refusal = (changes) => start(changes).then(() => 'It started.', explain)

  async function proxied() {
    const proxy = await startRpcProxy(chain.rpcUrl)
    onTestFinished(proxy.stop)
    return proxy
  }

  async function databaseAfter(statement) {
    const url = await createDatabase(migrated)
    const { client, close } = connect(url)
    await client.unsafe(statement).finally(close)
    return { variables: { DATABASE_URL: url } }
  }

  test('refuses a database that is unmigrated, outdated, newer or a sandbox’s', async () => {
    expect(await refusal({ variables: { DATABASE_URL: await createDatabase() } })).toMatch(
      /not migrated.*causeway migrate/,
    )
    const lastOf = (table) => `drizzle.${table} where id = (select max(id) from drizzle.${table})`
    expect(await refusal(await databaseAfter(`delete from ${lastOf('gateway')}`))).toMatch(
      /out of date.*causeway migrate/,
    )
    expect(await refusal(await databaseAfter('update drizzle.chain set created_at = created_at + 1'))).toMatch(/newer/)
    const sandbox = await databaseAfter(`insert into gateway.deployment values (true, 'sandbox', 8453, '', '', 1)`)
    expect(await refusal(sandbox)).toMatch(/causeway dev/)
    await expect(migrateDatabase(sandbox.variables.DATABASE_URL)).rejects.toThrow(/causeway dev/)
    expect(await refusal(await databaseAfter(`insert into gateway.sandbox values ('dir', 0)`))).toMatch(/sandbox’s/)
  })

  test('refuses a chain, token or vault that the node does not have', async () => {
    expect(await refusal({ chain: { id: 84532 } })).toMatch(/serves chain 8453, but chain.id is 84532/)
    expect(await refusal({ chain: { usdc: chain.owner.address } })).toMatch(/^chain.usdc is /)
    expect(await refusal({ chain: { vault: chain.owner.address } })).toMatch(/^chain.vault is .*no SettlementVault/)
  })

  test('names all that a node lacks, a spare included', async () => {
    const spare = await proxied()
    const refuse = (method, message, code) => spare.on(method, () => Promise.reject(new RpcError(message, code)))
    refuse('eth_getLogs', 'eth_getLogs is not available on your plan', -32600)
    refuse('eth_getBalance', 'missing trie node')
    refuse('eth_sendRawTransaction', 'Method not found', -32601)
    expect(await refusal({ variables: { RPC_URL: `${chain.rpcUrl},${spare.url}` } })).toBe(
      'RPC_URL 2 does not serve the state of the latest block, eth_getLogs, eth_sendRawTransaction. Give a node or a plan that does.',
    )
    spare.heal()
    refuse('eth_getBlockByNumber', 'invalid block tag', -32602)
    spare.on('eth_getBlockByNumber', ({ params }) => callNode(chain.rpcUrl, 'eth_getBlockByNumber', ...params), 1)
    expect(await refusal({ chain: { confirmation: 'safe' }, variables: { RPC_URL: spare.url } })).toMatch(
      /^RPC_URL 1 does not serve the block tag 'safe'\./,
    )
  })

  test('off Anvil, refuses simulated rails, `latest` and a published partner, even behind an Anvil URL', async () => {
    const real = await proxied()
    real.hideAnvil()
    for (const RPC_URL of [real.url, `${chain.rpcUrl},${real.url}`]) {
      const faults = await refusal({
        variables: { RPC_URL },
        partners: { kenya: { address: '0x70997970c51812dc3a010c7d01b50e0d17dc79c8' } },
        corridors: {
          mpesa: { partner: 'kenya', rail: 'simulated' },
          nip: { partner: 'kenya', rail: { ...adapter, name: 'fake', simulated: true } },
          eft: { partner: 'kenya', rail: adapter },
        },
      })
      expect(faults.match(/^[\w.]+/gm)).toEqual([
        'chain.confirmation',
        'corridors.mpesa.rail',
        'corridors.nip.rail',
        'partners.kenya.address',
      ])
    }
  })

  test('with no list nobody is cleared, and what that transfer needs cannot be removed or swapped', async () => {
    const gateway = await start()
    expect(await gateway.request('GET', '/ready')).toMatchObject({
      status: 503,
      body: { failed: ['rates', 'sanctions_list'] },
    })
    await gateway.must('PUT', '/v1/rates', rates())
    const transfer = await gateway.send(await gateway.fundedAccount())
    expect(transfer.status).toBe('in_review')
    const [review] = await gateway.openCases()
    const approve = ['POST', `/v1/cases/${review.id}/resolve`, { decision: 'approve', reason: 'Known' }]
    expect((await gateway.request(...approve)).body.code).toBe('own_work')
    const secondPerson = apiAt(gateway.url, await gateway.keyFor('compliance'))
    expect((await secondPerson.request(...approve)).body.code).toBe('decision_refused')
    expect(await gateway.journals(transfer.id)).toEqual([])
    await gateway.stop()

    const variables = { DATABASE_URL: gateway.databaseUrl }
    const partners = { other: { address: chain.owner.address } }
    const removed = await refusal({ variables, partners, corridors: { nip: { partner: 'other', rail: 'simulated' } } })
    expect(removed).toMatch(/^corridors.mpesa: Transfers .*\npartners.kenya: Transfers .*$/)
    const { vault } = await deployVault({
      ...chain,
      deployer: chain.owner,
      owner: chain.owner.address,
      operator: chain.operator.address,
      partners: [],
      dailyLimit: 1n,
    })
    expect(await refusal({ variables, chain: { vault } })).toMatch(
      /^chain.vault is .* but this database was created with/,
    )
  })

  test('/ready and /metrics follow the gateway’s state, and rates come from RATES_URL', async () => {
    const feed = createServer((_request, response) => response.end(JSON.stringify(rates()))).listen(0, '127.0.0.1')
    onTestFinished(() => void feed.close())
    await once(feed, 'listening')
    const gateway = await start({ variables: { RATES_URL: `http://127.0.0.1:${feed.address().port}` } })
    await gateway.must('PUT', '/v1/sanctions-list', list)
    await expect.poll(gateway.failing).toEqual([])
    expect((await fetch(`${gateway.url}/ready`)).status).toBe(200)

    const account = await gateway.fundedAccount()
    const [paid] = await Promise.all([gateway.send(account), gateway.send(account, { name: 'Ysolde Delmont' })])
    const metrics = await gateway.get('/metrics')
    const value = (name) =>
      Number(
        metrics
          .split('\n')
          .find((line) => line.startsWith(`${name} `))
          ?.split(' ')[1],
      )
    const books = await gateway.books()
    expect(value('causeway_transfers{status="completed"}')).toBe(1)
    expect(value('causeway_transfers{status="in_review"}')).toBe(1)
    expect(value('causeway_open_cases{kind="review"}')).toBe(1)
    expect(value('causeway_open_cases{kind="break"}')).toBe(0)
    expect(value('causeway_oldest_open_transfer_age_seconds{status="in_review"}')).toBeGreaterThan(0)
    expect(value('causeway_oldest_open_transfer_age_seconds{status="processing"}')).toBe(0)
    expect(value('causeway_vault_usdc')).toBe(Number(books['assets:vault USDC']))
    expect(value('causeway_vault_usdc') - value('causeway_vault_available_usdc')).toBeCloseTo(
      Number(paid.settlement.amount.amount),
    )
    expect(value('causeway_gas_eth')).toBe(Number(books['assets:gas ETH']))
    expect(value('process_resident_memory_bytes')).toBeGreaterThan(0)

    const statusWith = async (headers) => (await fetch(`${gateway.url}/metrics`, { headers })).status
    expect(await statusWith({})).toBe(401)
    expect(await statusWith({ authorization: `Bearer ${await gateway.keyFor('client')}` })).toBe(403)
    expect(await statusWith({ authorization: `Bearer ${await gateway.keyFor('auditor')}` })).toBe(200)

    await halt(gateway.db, { kind: 'block_lost', detail: 'Planted.' }, new Date())
    await gateway.db.execute(sql`update gateway.rate set as_of = as_of - interval '3 hours' where currency = 'KES'`)
    await expect.poll(gateway.failing).toEqual(['not_halted', 'rates'])
  })

  /** A gateway that runs no jobs, with a transfer that it has accepted. */
  async function apiWithTransfer() {
    const api = await start({ role: 'api' })
    await api.must('PUT', '/v1/sanctions-list', list)
    await api.must('PUT', '/v1/rates', rates())
    const { id } = await api.submit(await api.fundedAccount())
    const transfer = (seconds) => api.get(`/v1/transfers/${id}?wait=${seconds}`)
    return { api, transfer, variables: { DATABASE_URL: api.databaseUrl, PUBLIC_URL: api.url } }
  }

  test('an api process accepts and a worker pays, and neither does the other’s job', async () => {
    const { api, transfer, variables } = await apiWithTransfer()
    expect(await transfer(2)).toMatchObject({ status: 'processing', timeline: [{ step: 'hold' }] })
    expect(await refusal({ role: 'worker', variables: { DATABASE_URL: api.databaseUrl } })).toMatch(/^PUBLIC_URL: /)

    const worker = await start({ role: 'worker', variables })
    expect((await transfer(30)).status).toBe('completed')
    expect(await worker.get('/metrics')).toContain('causeway_transfers{status="completed"} 1')
    expect(await worker.failing()).toEqual([])
    expect(await worker.request('GET', '/v1/transfers')).toMatchObject({
      status: 404,
      body: { detail: expect.stringContaining('role worker') },
    })
  })

  test('an api process alone shows that the database is in use, so that a restart of Postgres is not taken for a restore', async () => {
    const { db } = await start({ role: 'api' })
    expect(await db.execute(sql`select 1 from gateway.origin where seen_at is not null`)).toHaveLength(1)
  })

  test('has queues only for its own rails, and takes over the jobs in an earlier release’s queues', async () => {
    const { api, transfer, variables } = await apiWithTransfer()
    await api.services.jobs.declare('saga-bulk')
    await api.db.execute(sql`update pgboss.job set name = 'saga-bulk' where name = 'saga'`)

    const { services } = await start({ variables })
    expect((await transfer(30)).status).toBe('completed')
    const queues = ['outages', 'payout-mpesa', 'saga', 'settlements', 'tasks', 'webhook-delivery']
    expect((await services.jobs.queues()).toSorted()).toEqual(queues)
  })

  test('SECRETS_KEY can be rotated, and a database is refused without the key that sealed it', async () => {
    const [oldKey, newKey] = ['01'.repeat(32), '02'.repeat(32)]
    const first = await start({ variables: { SECRETS_KEY: oldKey } })
    const { id, url } = await first.post('/v1/webhooks', { url: 'https://hooks.test/in' })
    const providerOf = ({ services }) => services.providers.all[0]
    await providerOf(first).options.store.set('token', 'provider-token')
    const dump = JSON.stringify(
      await first.db.execute(sql`select * from gateway.provider_value, gateway.provider_account`),
    )
    expect(dump).toContain('"value":')
    for (const secret of ['provider-token', providerOf(first).callbackSecret]) expect(dump).not.toContain(secret)
    await first.stop()
    const under = (SECRETS_KEY) => ({ variables: { DATABASE_URL: first.databaseUrl, SECRETS_KEY } })
    expect(await refusal(under(newKey))).toContain('SECRETS_KEY lacks the key')
    await (await start(under(`${newKey}, ${oldKey}`))).stop()
    const rotated = await start(under(newKey))
    expect(await rotated.get(`/v1/webhooks/${id}`)).toMatchObject({ url })
    expect(await providerOf(rotated).options.store.get('token')).toBe('provider-token')
    expect(providerOf(rotated).callbackSecret).toBe(providerOf(first).callbackSecret)
  })

  test('a database whose SECRETS_KEY is lost can start again, halted and without what that key sealed', async () => {
    const first = await start()
    await first.post('/v1/webhooks', { url: 'https://hooks.test/in' })
    await first.stop()
    onTestFinished(() => void vi.unstubAllEnvs())
    vi.stubEnv('DATABASE_URL', first.databaseUrl).stubEnv('SECRETS_KEY', 'ab'.repeat(32))
    await expect(declareRestored({ secretsLost: true })).rejects.toThrow('none is lost')

    const SECRETS_KEY = '03'.repeat(32)
    vi.stubEnv('SECRETS_KEY', SECRETS_KEY)
    expect((await declareRestored({ secretsLost: true }))[0]).toContain('The webhooks (1)')
    const again = await start({ variables: { DATABASE_URL: first.databaseUrl, SECRETS_KEY } })
    expect(await again.all('/v1/webhooks')).toEqual([])
    expect(await again.failing()).toContain('not_halted')
  })

  test('no secret or recipient reaches a log or an answer when queries fail and the node dies', async () => {
    const node = await proxied()
    const RPC_URL = `${node.url.replace('//', '//me:rpc-password@')}/rpc-path-key?key=rpc-query-key`
    const DATABASE_URL = (await createDatabase(migrated)).replace('@', ':database-password@')
    const nowhere = `127.0.0.1:${await freePort()}`
    const gateway = await start({
      variables: { RPC_URL, DATABASE_URL, RATES_URL: `http://${nowhere}/?app_id=rates-key` },
    })
    await gateway.must('PUT', '/v1/rates', rates())
    await gateway.must('PUT', '/v1/sanctions-list', list)
    const body = { account_id: await gateway.fundedAccount(), ...order() }
    const shown = []
    async function show(...request) {
      const answer = await gateway.request(...request)
      shown.push(JSON.stringify(answer.body))
      return answer
    }

    // Postgres quotes the row that fails a check, and the value that fails a cast.
    for (const check of ['false', `(recipient->>'name')::int > 0`]) {
      await gateway.db.execute(sql.raw(`alter table gateway.transfer add constraint planted check (${check})`))
      expect((await show('POST', '/v1/transfers', body)).status).toBe(500)
      await gateway.db.execute(sql`alter table gateway.transfer drop constraint planted`)
    }
    node.on('*', () => Promise.reject(new RpcError(`The key rpc-path-key of ${RPC_URL} has expired`)))
    await expect.poll(() => gateway.logs.join()).toContain('has expired')
    node.heal()
    node.goDown()
    await expect.poll(() => gateway.logs.join()).toContain('did not answer')
    await expect.poll(gateway.failing).toEqual(['node'])
    for (const path of ['/ready', '/metrics', '/v1/reconciliation', '/v1/cases', '/v1/audit-log'])
      await show('GET', path)

    await gateway.db.execute(sql`alter table gateway."case" rename to gone`)
    await expect.poll(gateway.failing).toContain('database')
    await expect.poll(() => gateway.get('/metrics')).not.toContain('causeway_transfers')
    expect((await show('GET', '/health')).status).toBe(200)
    await gateway.stop()

    const restarts = [
      await refusal({ variables: { RPC_URL, DATABASE_URL } }),
      await refusal({ variables: { DATABASE_URL: `postgres://me:database-password@${nowhere}/db` } }),
    ]
    expect(restarts).toEqual([
      expect.stringMatching(/^RPC_URL 1 did not answer/),
      expect.stringMatching(/^The database cannot be used/),
    ])
    const everything = [...gateway.logs, ...shown, ...restarts].join('\n')
    expect(everything).toContain('a request failed')
    const credentials = ['rpc-password', 'rpc-path-key', 'rpc-query-key', 'database-password', 'rates-key']
    for (const secret of [
      ...credentials,
      gateway.key,
      chain.operatorKey.slice(2),
      'Amina',
      body.recipient.phone.slice(1),
    ]) {
      expect(everything).not.toContain(secret)
    }
  })
})
