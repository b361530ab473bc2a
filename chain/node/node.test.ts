import { inspect } from 'node:util'
import { zeroAddress, zeroHash } from 'viem'
import { expect, onTestFinished, test } from 'vitest'
import { startRealisticNode } from '../../test/support/realistic-node.ts'
import { HttpStatus, RpcError, startRpcProxy } from '../../test/support/rpc-proxy.ts'
import { NodeBusy, Pruned } from './errors.ts'
import { logPages } from './log-pages.ts'
import { createNode } from './node.ts'
import { findReceipt, findView, readHeadNumber } from './reads.ts'

/** A node with no chain behind it. */
async function stub(name = 'first') {
  const node = await startRpcProxy('')
  onTestFinished(node.stop)
  node.on('*', ({ method }) => ({ eth_chainId: '0x1', eth_getLogs: [] })[method] ?? name)
  const asked = (wanted) => node.requests.filter(({ method }) => method === wanted).length
  return { ...node, asked, fail: (method, error, times?) => node.on(method, () => Promise.reject(error), times) }
}

function rpcOver(...urls) {
  const { client } = createNode(urls, 1)
  return (method) => client.request({ method })
}

const retryAfter = (value) => new HttpStatus(429, { headers: { 'retry-after': value } })

async function widths(node, blocks) {
  const ends = [0]
  for await (const { toBlock } of logPages(node, {}, { fromBlock: 1, toBlock: blocks })) ends.push(toBlock)
  return ends.slice(1).map((end, index) => end - ends[index])
}

test('a request that is turned away is made again, no sooner than Retry-After says', async () => {
  const node = await stub()
  node.fail('eth_gasPrice', new HttpStatus(502), 1)
  node.fail('eth_gasPrice', retryAfter('1'), 1)
  const startedMs = performance.now()
  expect(await rpcOver(node.url)('eth_gasPrice')).toBe('first')
  expect(performance.now() - startedMs).toBeGreaterThanOrEqual(1_000)
  expect(node.asked('eth_gasPrice')).toBe(3)
})

test.each(['120', new Date(Date.now() + 3_600_000).toUTCString()])(
  'a node that asks for a long wait is sent nothing more (%#)',
  async (value) => {
    const node = await stub()
    node.fail('eth_gasPrice', retryAfter(value), 1)
    const rpc = rpcOver(node.url)
    await expect(rpc('eth_gasPrice')).rejects.toBeInstanceOf(NodeBusy)
    await expect(rpc('eth_blockNumber')).rejects.toBeInstanceOf(NodeBusy)
    expect(node.requests.map(({ method }) => method)).toEqual(['eth_chainId', 'eth_gasPrice'])
  },
)

test('a spare answers what the first is too busy for or has pruned, but is not asked about a revert', async () => {
  const [first, spare] = [await stub(), await stub('spare')]
  const rpc = rpcOver(first.url, spare.url)
  first.fail('eth_getBalance', new RpcError('state at block #1 is pruned'))
  first.fail('eth_call', new RpcError('execution reverted', 3))
  expect([await rpc('eth_getBalance'), await rpc('eth_blockNumber')]).toEqual(['spare', 'first'])
  await expect(rpc('eth_call')).rejects.toThrow('reverted')
  expect(spare.asked('eth_call')).toBe(0)

  spare.fail('*', new HttpStatus(503), 4)
  await expect(rpc('eth_getBalance')).rejects.toBeInstanceOf(Pruned)
  first.fail('eth_gasPrice', retryAfter('120'))
  expect(await rpc('eth_gasPrice')).toBe('spare')
})

test.each([10, 500, 2_000])('a cap of %i blocks is learned exactly, and once', async (cap) => {
  const provider = await startRealisticNode((await stub()).url, { logBlocksMax: cap })
  onTestFinished(provider.stop)
  const node = createNode([provider.url], 1)
  const tooWide = () => provider.refused.filter(({ why }) => why === 'range').length
  expect(await widths(node, 6 * cap)).toEqual(Array(6).fill(cap))
  const learning = tooWide()
  expect(await widths(node, 6 * cap)).toEqual(Array(6).fill(cap))
  expect(tooWide()).toBe(learning)
})

test.each([
  'query returned more than 10000 results',
  'internal error',
  'block range extends beyond current head block',
])('"%s" narrows one page, and is not taken for a cap', async (message) => {
  const provider = await stub()
  provider.fail('eth_getLogs', new RpcError(message, -32005), 1)
  const node = createNode([provider.url], 1)
  expect(await widths(node, 100)).toEqual([50, 50])
  expect(await widths(node, 100)).toEqual([100])
})

test('a read is never answered by an earlier request that is still in flight', async () => {
  const node = await stub()
  node.on('eth_getTransactionReceipt', () => null)
  node.on('eth_blockNumber', () => '0x1')
  const { client } = createNode([node.url], 1)
  await Promise.all([1, 2].flatMap(() => [findReceipt(client, zeroHash), readHeadNumber(client)]))
  expect([node.asked('eth_getTransactionReceipt'), node.asked('eth_blockNumber')]).toEqual([2, 2])
})

test('a contract read fails with the node’s error, which quotes no part of the URL', async () => {
  const node = await stub()
  node.fail('eth_call', new RpcError('state is pruned for key s3cret-key'))
  const { client } = createNode([`${node.url}/s3cret-key`], 1)
  const error = await findView(client, zeroAddress, ['paused'], 1).catch((thrown) => thrown)
  expect(error).toBeInstanceOf(Pruned)
  expect(inspect(error)).not.toMatch(/s3cret|127\.0\.0\.1/)
})
