import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir, userInfo } from 'node:os'
import { join } from 'node:path'
import { sql } from 'drizzle-orm'
import { afterAll, afterEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import { startLocalChain } from '../chain/index.ts'
import { program, run } from '../gateway/app/cli/run.ts'
import { checkServeConfig } from '../gateway/app/config/read-config.ts'
import { serve } from '../gateway/app/serve.ts'
import { createLog } from '../gateway/platform/log.ts'
import { apiAt } from './support/api.ts'
import { createDatabase, hasPostgres } from './support/database.ts'
import { startCauseway } from './support/process.ts'
import { startRpcProxy } from './support/rpc-proxy.ts'
import { startTestSandbox } from './support/sandbox.ts'

const root = mkdtempSync(join(tmpdir(), 'causeway-cli-'))
afterAll(() => rmSync(root, { recursive: true }))
afterEach(() => void vi.unstubAllEnvs())

/** Runs a command in this process. */
async function causeway(...args) {
  const spies = [vi.spyOn(console, 'log'), vi.spyOn(console, 'error')].map((spy) => spy.mockImplementation(() => {}))
  const code = await run(args)
  const [stdout, stderr] = spies.map((spy) => spy.mock.calls.join('\n'))
  for (const spy of spies) spy.mockRestore()
  return { code, stdout, stderr }
}

async function jsonOf(...args) {
  const { code, stdout, stderr } = await causeway(...args, '--json')
  if (code !== 0) throw new Error(stderr || stdout)
  return JSON.parse(stdout)
}

function listOf(...names) {
  const dir = mkdtempSync(join(root, 'ofac-'))
  const rows = names.map((name, index) => `${index + 1},"${name}","individual","SAMPLE"${',-0- '.repeat(8)}\r\n`)
  writeFileSync(join(dir, 'sdn.csv'), rows.join(''))
  writeFileSync(join(dir, 'alt.csv'), '')
  return dir
}

async function sandboxWith(options) {
  const sandbox = await startTestSandbox(options)
  onTestFinished(sandbox.stop)
  return sandbox
}

const plantBreak = (db) => db.execute(sql`update ledger.account set held = held + 1 where name = 'assets:vault'`)
const failure = (code, pattern) => ({ code, stdout: '', stderr: expect.stringMatching(pattern) })

test('a sandbox’s folder is worked on before its first run, while it runs, and once it has stopped', async () => {
  const dataDir = join(root, 'embedded')
  const at = ['--data-dir', dataDir]
  expect(await causeway('reconcile', ...at)).toEqual(failure(2, /^causeway: There is no sandbox in/))
  const imported = await causeway('sanctions', 'import', listOf('DELMONT, Ysolde', 'QUORRIN, Abel'), ...at)
  expect(imported.stdout).toBe('List 1 is in force: 2 entries, 2 names.')
  expect(existsSync(join(dataDir, 'chain'))).toBe(false)

  const sandbox = await sandboxWith({ engine: 'pglite', dataDir })
  expect(await sandbox.post('/v1/screenings', { name: 'Ysolde Delmont' })).toMatchObject({ hit: true, list_version: 1 })
  expect((await sandbox.send(await sandbox.fundedAccount())).status).toBe('completed')
  expect(await sandbox.all('/v1/audit-log')).toContainEqual(
    expect.objectContaining({ action: 'sanctions.import', actor: userInfo().username }),
  )

  const smaller = ['sanctions', 'import', listOf('BRELVAX, Ines'), ...at]
  expect(await causeway(...smaller)).toEqual(failure(1, /^causeway: .*--allow-smaller a reason.$/))
  expect(await jsonOf(...smaller, '--allow-smaller', 'Delisted')).toMatchObject({ version: 2, entries: 1 })
  const key = await jsonOf('keys', 'create', '--role', 'auditor', ...at)
  expect((await sandbox.as(key.secret).request('GET', '/v1/cases')).status).toBe(200)
  expect((await causeway('keys', 'list', ...at)).stdout).toMatch(new RegExp(`^${key.id}  auditor `, 'm'))
  await jsonOf('keys', 'revoke', key.id, ...at)
  expect((await sandbox.as(key.secret).request('GET', '/v1/cases')).status).toBe(401)
  expect(await jsonOf('reconcile', ...at)).toMatchObject({ ok: true, breaks: [] })

  await plantBreak(sandbox.services.db)
  await sandbox.stop()
  expect(await causeway('reconcile', ...at)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/assets:vault.*\n1 break.$/),
  })
}, 240_000)

describe.skipIf(!hasPostgres)('on Postgres', () => {
  test('a sandbox is found by its database alone, and one that has not run can still become a fork', async () => {
    const [databaseUrl, base] = await Promise.all([createDatabase(), startLocalChain({ partners: [] })])
    onTestFinished(base.stop)
    const at = ['--database-url', databaseUrl]
    await jsonOf('sanctions', 'import', listOf('DELMONT, Ysolde'), ...at)
    expect(await causeway('reconcile', ...at)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('not run yet'),
    })

    const dataDir = join(root, 'fork')
    const sandbox = await sandboxWith({ databaseUrl, dataDir, forkUrl: base.rpcUrl })
    expect(await sandbox.get('/v1/sanctions-list')).toMatchObject({ version: 1, source: 'ofac' })
    expect((await sandbox.send(await sandbox.fundedAccount())).status).toBe('completed')
    expect(await jsonOf('reconcile', ...at)).toMatchObject({ ok: true, block_number: expect.any(Number) })
    await sandbox.stop()

    expect(await causeway('reconcile', ...at)).toEqual(failure(2, /fork URL/))
    expect(await jsonOf('reconcile', ...at, '--fork-url', base.rpcUrl)).toMatchObject({ ok: true })
    expect(await causeway('keys', 'list', '--data-dir', dataDir)).toEqual(failure(1, /Give its --database-url too/))
    vi.stubEnv('DATABASE_URL', databaseUrl)
    expect(await causeway('keys', 'list')).toEqual(failure(1, /causeway dev/))
  })

  test('a real gateway is migrated, given keys and reconciled by DATABASE_URL', async () => {
    const chain = await startLocalChain({ partners: ['kenya'] })
    const node = await startRpcProxy(chain.rpcUrl)
    onTestFinished(() => node.stop().then(chain.stop))
    const environment = {
      DATABASE_URL: await createDatabase(),
      RPC_URL: node.url,
      OPERATOR_PRIVATE_KEY: chain.operatorKey,
      SECRETS_KEY: 'ab'.repeat(32),
    }
    for (const [name, value] of Object.entries(environment)) vi.stubEnv(name, value)
    const file = {
      chain: { id: 8453, vault: chain.vault, confirmation: 'latest' },
      partners: { kenya: { address: chain.partners.kenya.address } },
      corridors: { mpesa: { partner: 'kenya', rail: 'simulated' } },
    }
    writeFileSync(join(root, 'real.mjs'), `export default ${JSON.stringify(file)}`)
    const reconcile = () => causeway('reconcile', '--config', join(root, 'real.mjs'))

    expect(await causeway('keys', 'list')).toEqual(failure(1, /causeway migrate/))
    expect([await causeway('migrate'), await causeway('migrate')]).toMatchObject([{ code: 0 }, { code: 0 }])
    const { stdout: secret } = await causeway('keys', 'create', '--role', 'operator')
    const running = await serve(checkServeConfig(file, { ...environment, PORT: '0' }), createLog('silent'))
    onTestFinished(running.stop)
    const api = apiAt(running.url, secret)
    expect(await api.all('/v1/audit-log')).toMatchObject([{ action: 'key.create', actor: userInfo().username }])

    const account = await api.fundedAccount()
    const bound = await jsonOf(
      'keys',
      'create',
      '--role',
      'client',
      '--name',
      'App',
      '--account',
      account,
      '--requests-per-second',
      '7',
    )
    expect(bound).toMatchObject({ name: 'App', account_id: account, requests_per_second: 7 })
    expect(await causeway('keys', 'create', '--role', 'client', '--account', 'nobody')).toEqual(
      failure(1, /account that exists/),
    )
    expect(await causeway('keys', 'revoke', bound.secret)).toEqual(failure(1, /^causeway: Give the key’s id/))
    await jsonOf('keys', 'revoke', bound.id)
    expect((await apiAt(running.url, bound.secret).request('GET', '/v1/rails')).status).toBe(401)
    expect(await causeway('keys', 'list', '--database-url', environment.DATABASE_URL)).toEqual(
      failure(1, /causeway serve/),
    )
    expect(await causeway('keys', 'list', '--data-dir', '')).toEqual(failure(1, /--data-dir: It is empty/))

    expect(await reconcile()).toMatchObject({ code: 0, stdout: expect.stringContaining('the ledger agrees') })
    await plantBreak(running.services.db)
    expect((await reconcile()).code).toBe(1)
    expect((await causeway('reconcile', '--full', '--config', join(root, 'real.mjs'))).code).toBe(1)
    expect(await causeway('restored')).toMatchObject({ code: 0, stdout: expect.stringContaining('cancels first') })
    expect((await (await fetch(`${running.url}/ready`)).json()).failed).toContain('not_halted')
    node.goDown()
    expect(await reconcile()).toEqual(failure(2, /^causeway: RPC_URL 1 did not answer/))
  })
})

test('with no gateway named, ./.causeway is used if it exists, and otherwise the choices are explained', async () => {
  const cwd = mkdtempSync(join(root, 'cwd-'))
  const before = process.cwd()
  process.chdir(cwd)
  onTestFinished(() => process.chdir(before))
  vi.stubEnv('DATABASE_URL', '')
  expect(await causeway('keys', 'list')).toEqual(failure(1, /^causeway: Set DATABASE_URL .*--data-dir/))
  mkdirSync('.causeway')
  writeFileSync('.causeway/sandbox.json', '{}')
  expect((await causeway('keys', 'list')).stderr).toMatch(
    /^DATABASE_URL is not set, so this works on .*\n.*cwd-\w+\/.causeway /,
  )
})

test('a mistyped reconcile does not look like a break', async () => {
  const { code, stderr } = await startCauseway(['reconcile', '--jsno']).exited
  expect({ code, stderr }).toEqual({ code: 2, stderr: "error: unknown option '--jsno'\n(Did you mean --json?)\n" })
})

test('every command and option has help, and is on the reference page', () => {
  const page = readFileSync(new URL('../docs/reference/cli.md', import.meta.url), 'utf8')
  const leavesOf = (command) => (command.commands.length > 0 ? command.commands.flatMap(leavesOf) : [command])
  for (const command of leavesOf(program)) {
    expect(command.description()).not.toBe('')
    expect(page).toMatch(new RegExp(`\`(\\S+ )?${command.name()}\\b`))
    for (const option of command.options) {
      expect(option.description).not.toBe('')
      expect(page).toContain(option.long)
    }
  }
})
