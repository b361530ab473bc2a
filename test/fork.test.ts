import { appendFileSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { installUsdc, mintUsdc, startAnvil, startLocalChain } from '../chain/index.ts'
import { freshAccount, outsideWorld } from './support/chain-rig.ts'
import { createDatabase, hasPostgres } from './support/database.ts'
import { startRealisticNode } from './support/realistic-node.ts'
import { HttpStatus, RpcError, startRpcProxy } from './support/rpc-proxy.ts'
import { startTestSandbox } from './support/sandbox.ts'

const root = mkdtempSync(join(tmpdir(), 'causeway-fork-'))
let base

beforeAll(async () => {
  base = await startAnvil()
  await installUsdc(base.rpcUrl)
})
afterAll(async () => {
  await base?.stop()
  rmSync(root, { recursive: true })
})

async function stoppedAtEnd(starting) {
  const started = await starting
  onTestFinished(started.stop)
  return started
}

test('a fork starts on a flaky node, and then sends, refunds and restarts without it', async () => {
  const flaky = await stoppedAtEnd(startRealisticNode(base.rpcUrl))
  for (const method of ['eth_chainId', 'eth_getBlockByNumber', 'eth_getCode', 'eth_getStorageAt']) {
    flaky.on(method, () => Promise.reject(new HttpStatus(502)), 1)
  }
  const options = {
    dataDir: join(root, 'sandbox'),
    forkUrl: flaky.url,
    databaseUrl: hasPostgres ? await createDatabase() : undefined,
  }
  const first = await stoppedAtEnd(startTestSandbox(options))
  flaky.goDown()
  flaky.requests.length = 0

  const account = await first.fundedAccount()
  expect((await first.send(account, { rail: 'nip' })).status).toBe('completed')
  expect((await first.send(account, { name: 'Test Rejected' })).status).toBe('compensated')
  await expect.poll(first.books).toMatchObject({ 'assets:receivable:kenya USDC': '0.000000' })
  // After a revert the restart loads a snapshot, instead of replaying the vault's creation.
  const { rpc } = outsideWorld(first.chain)
  await rpc('evm_revert', await rpc('evm_snapshot'))
  expect(flaky.requests).toEqual([])
  await first.stop()
  appendFileSync(join(options.dataDir, 'chain', 'fork.jsonl'), '["torn')

  const second = await stoppedAtEnd(startTestSandbox(options))
  expect((await second.send(account, { rail: 'sepa_instant' })).status).toBe('completed')
  expect((await second.get('/v1/reconciliation')).breaks).toEqual([])
})

test('once the node has pruned the pinned block, a fork restarts, and reads new accounts at the newest', async () => {
  const node = await stoppedAtEnd(startRpcProxy(base.rpcUrl))
  const options = { dataDir: join(root, 'pruned'), forkUrl: node.url, partners: ['acme'] }
  await (await startLocalChain(options)).stop()
  const { address } = freshAccount()
  await mintUsdc(base.rpcUrl, address, 5n)
  node.pruneState(1)

  const chain = await stoppedAtEnd(startLocalChain({ ...options, partners: ['acme', 'globex'] }))
  expect(await outsideWorld(chain).usdcOf(address)).toBe(5n)
})

test('a transaction that needs what only a dead node has waits for it, and the fork lives', async () => {
  const node = await stoppedAtEnd(startRpcProxy(base.rpcUrl))
  const chain = await stoppedAtEnd(startLocalChain({ dataDir: join(root, 'dead'), forkUrl: node.url, partners: [] }))
  const world = outsideWorld(chain)
  node.on('*', () => Promise.reject(new HttpStatus(401)))
  const to = freshAccount().address
  await expect(world.usdcOf(to)).rejects.toThrow('has not seen this yet')
  await world.rpc('eth_sendUnsignedTransaction', { from: chain.operator.address, to, value: '0x1', gas: '0x5208' })
  await world.asOwner('pause')
  node.heal()
  await world.mine()
  expect(await world.node.getBalance({ address: to })).toBe(1n)
})

test.each([
  [new RpcError('state at block #6 is pruned'), /no longer has that block's state.*archive node/],
  [new HttpStatus(429, { headers: { 'retry-after': '3600' } }), /HTTP 429.*stayed busy/],
  [new HttpStatus(403), /HTTP 403.*API key/],
])(
  'a lasting "%s" in the middle of a first start is explained, and the folder can be used again',
  async (error, words) => {
    const node = await stoppedAtEnd(startRpcProxy(base.rpcUrl))
    node.on('eth_getStorageAt', () => Promise.reject(error))
    const options = { dataDir: join(mkdtempSync(join(root, 'first-')), 'chain'), forkUrl: node.url, partners: [] }
    await expect(startLocalChain(options)).rejects.toThrow(words)
    node.heal()
    expect((await stoppedAtEnd(startLocalChain(options))).kind).toBe('fork')
  },
)
