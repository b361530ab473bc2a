import { execFile, execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, expect, test } from 'vitest'
import { apiAt, order } from './support/api.ts'
import { startCauseway } from './support/process.ts'
import { hasPrograms } from './support/programs.ts'
import { minor, witnessOf } from './support/witness.ts'

// These tests are one story: each starts `causeway dev` on the folder that the last one left.
const dataDir = mkdtempSync(join(tmpdir(), 'causeway-dev-'))
const started = []
afterAll(async () => {
  await Promise.all(started.map((each) => each.signal('SIGKILL')))
  rmSync(dataDir, { recursive: true, maxRetries: 5 })
})

function dev(...args) {
  // It must ignore DATABASE_URL, which may well name a real database.
  const env = { DATABASE_URL: 'postgres://nobody@127.0.0.1:1/real' }
  started.push(startCauseway(['dev', '--port', '0', '--data-dir', dataDir, ...args], { env }))
  return started.at(-1)
}

async function devJson() {
  const running = dev('--json')
  const ready = JSON.parse((await running.printed(/^.*\n/))[0])
  const api = apiAt(ready.url, ready.api_key)
  const chain = await api.get('/v1/chain')
  const addresses = {
    usdc: chain.usdc_address,
    vault: chain.vault_address,
    operator: { address: chain.operator_address },
  }
  return { ...running, ...api, ...witnessOf({ rpcUrl: ready.rpc_url, ...addresses }, api), ready }
}

const processes = () =>
  execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith('Z'))
    .map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }))

const family = (pid, all = processes()) => [
  pid,
  ...all.filter(({ parent }) => parent === pid).flatMap((child) => family(child.pid, all)),
]

const canRun = hasPrograms('ps', 'bash', 'curl')
let first

test.skipIf(!canRun)(
  'it sends €1,000, prints a curl command that works, refuses a twin, and leaves nothing after Ctrl-C',
  async () => {
    const running = dev()
    await running.printed(/Serving until/)
    const { stdout } = running.output
    expect(stdout).toMatch(
      /offline stand-in.*✓ hold.*✓ screen.*✓ reserve.*✓ swap.*✓ settle.*✓ payout +148789.00 KES.*is completed/s,
    )
    const [curl] = /^curl (.*\\\n)+.*/m.exec(stdout)
    const pasted = JSON.parse((await promisify(execFile)('bash', ['-c', curl])).stdout)
    const key = /Operator key +(\S+)/.exec(stdout)[1]
    const api = apiAt(/API +(\S+)/.exec(stdout)[1], key)
    expect((await api.ended(pasted.id)).status).toBe('completed')
    first = { key, hash: /transaction (0x[0-9a-f]{64})/.exec(stdout)[1], books: await api.books() }

    expect(await dev().exited).toMatchObject({ code: 1, stderr: expect.stringContaining('already running') })

    const pids = family(running.pid)
    expect(pids.length).toBeGreaterThan(1)
    expect(await running.signal('SIGINT')).toMatchObject({ code: 0, stderr: '' })
    await expect.poll(() => processes().filter(({ pid }) => pids.includes(pid))).toEqual([])
  },
)

test.skipIf(!canRun)(
  'a restart finds everything as it was, and after kill -9 of everything it finishes its transfers',
  async () => {
    const before = await devJson()
    expect(Object.keys(before.ready)).toEqual([
      'url',
      'api_key',
      'client_key',
      'auditor_key',
      'approver_key',
      'rpc_url',
    ])
    expect(before.ready.api_key).toBe(first.key)
    expect(await before.books()).toEqual(first.books)
    expect((await before.node.getTransactionReceipt({ hash: first.hash })).status).toBe('success')

    const account = await before.fundedAccount('4000.00')
    const names = ['Amina Otieno', 'Test Rejected', 'Test Reply Lost', 'Amina Otieno']
    const ids = []
    for (let sent = 0; sent < 10; sent++) {
      const transfers = names.map((name) => order({ name }))
      ids.push(...(await before.post('/v1/batches', { account_id: account, transfers })).transfer_ids)
    }
    for (const pid of family(before.pid).reverse()) process.kill(pid, 'SIGKILL')
    await before.exited

    const after = await devJson()
    const ends = await Promise.all(ids.map(after.ended))
    expect(ends.map(({ status }) => status)).toEqual(
      ids.map((_, index) => (index % 4 === 1 ? 'compensated' : 'completed')),
    )
    expect(await after.settled()).toHaveLength(42)
    expect((await after.all('/sandbox/payouts')).filter(({ status }) => status === 'paid')).toHaveLength(32)
    expect(minor((await after.balance(account)).available.amount)).toBe(100_000n)
    await after.expectBooksTrue()
    expect(await after.get('/v1/reconciliation')).toMatchObject({ ok: true, breaks: [] })
    expect(await after.openCases()).toEqual([])
    expect((await after.signal('SIGTERM')).code).toBe(0)
  },
)
