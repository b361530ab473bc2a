import { expect, onTestFinished, test } from 'vitest'
import { haltedAfterMs, useRig } from '../../test/support/chain-rig.ts'
import { startRealisticNode } from '../../test/support/realistic-node.ts'
import { Cut } from '../../test/support/rpc-proxy.ts'

const rig = useRig()

const dayBlocks = 432_000
const rethKeepsBlocks = 10_064

/** Gives a node that is a day past all that has happened, and a way to start a process on it. */
async function aDayLater(habits = {}) {
  const farHead = (await rig.head()) + dayBlocks
  rig.proxy.passBlocks(await rig.head(), dayBlocks)
  const options = { logBlocksMax: 5_000, stateBlocks: rethKeepsBlocks, ...habits }
  const node = await startRealisticNode(rig.proxy.url, options)
  onTestFinished(node.stop)
  rig.proxy.requests.length = 0
  return { farHead, restart: () => rig.start({ rpcUrls: [node.url] }) }
}

async function catchUp(restart) {
  let steps = 1
  while ((await rig.follow(restart())).hasMore) steps++
  return steps
}

async function settleOne() {
  const settlement = await rig.enqueue()
  await rig.chain.send()
  await expect.poll(rig.nonce, { interval: 2 }).toBe(1)
  return settlement
}

const pagesRead = () => rig.proxy.requests.filter(({ method }) => method === 'eth_getLogs')

test('after a day’s stop, no page of logs is read twice, whichever process goes on', async () => {
  const { id } = await settleOne()
  const repayment = await rig.callUsdc(rig.partner, 'transfer', rig.local.vault, 7n)
  const { farHead, restart } = await aDayLater()
  let pages = 0
  rig.proxy.on('eth_getLogs', ({ forward }) => (++pages % 30 === 0 ? Promise.reject(new Cut()) : forward()))

  expect(await catchUp(restart)).toBeGreaterThanOrEqual(3)
  expect(pagesRead()).toHaveLength(Math.ceil(dayBlocks / 5_000) + 2)
  expect(await rig.chain.observedBlock(rig.db)).toBe(farHead)
  expect(rig.seen.transactions).toMatchObject([{ id, reverted: false }])
  expect(rig.seen.movements).toMatchObject([{ amount: 7n, counterparty: rig.partner, txHash: repayment }])
  expect(await restart().divergence()).toBeNull()
})

test.each([
  ['refuses', () => aDayLater({ logBlocks: rethKeepsBlocks })],
  ['answers with none', () => aDayLater({ logBlocksMax: 10_000 }).finally(() => rig.proxy.on('eth_getLogs', () => []))],
])('where a node %s for old logs, what moved is given as totals', async (_, later) => {
  await settleOne()
  await rig.callUsdc(rig.partner, 'transfer', rig.local.vault, 7n)
  await rig.asOwner('withdraw', rig.local.owner.address, 2n)
  await rig.transact(rig.partner, { to: rig.local.operator.address, value: 9n })
  await catchUp((await later()).restart)
  expect(rig.seen.transactions).toHaveLength(1)
  expect(rig.seen.movements).toMatchObject([
    { asset: 'USDC', amount: 5n, isTotal: true },
    { asset: 'ETH', amount: 9n, isTotal: true },
  ])
})

test('a stranger’s settlement does not hide in a total: an archive node is asked for', async () => {
  const stranger = await rig.stranger()
  const { call } = await rig.chain.plan(rig.partner, rig.payments())
  await rig.asOwner('setOperator', stranger)
  await rig.transact(stranger, { to: rig.local.vault, data: call.data })
  const chain = (await aDayLater({ logBlocks: rethKeepsBlocks })).restart()
  expect(await rig.follow(chain)).toBeNull()
  rig.pass(haltedAfterMs)
  await expect(chain.observe()).rejects.toThrow(/who settled.*archive node/)
})
