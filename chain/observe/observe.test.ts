import { inspect } from 'node:util'
import { sql } from 'drizzle-orm'
import { concat, encodeFunctionData, pad, parseEther, zeroHash } from 'viem'
import { describe, expect, test } from 'vitest'
import { freshAccount, haltedAfterMs, useRig } from '../../test/support/chain-rig.ts'
import { hasPostgres } from '../../test/support/database.ts'
import { HttpStatus, RpcError, startRpcProxy } from '../../test/support/rpc-proxy.ts'
import { topicOf, transferTopic } from '../events.ts'
import { mintUsdc, vaultAbi } from '../index.ts'

const rig = useRig({ slotsInAnEpoch: 3 })

const balanced = { USDC: 0n, ETH: 0n }
const fromOperator = (request) => rig.transact(rig.local.operator.address, request)
const withdraw = (amount) => rig.asOwner('withdraw', rig.local.owner.address, amount)

async function sendOne(payments) {
  const settlement = await rig.enqueue(payments)
  const nonce = await rig.nonce()
  await rig.chain.send()
  await expect.poll(rig.nonce, { interval: 2 }).toBe(nonce + 1)
  return settlement
}

describe('confirmation', () => {
  test('a used nonce with no receipt for 20 blocks is neither a failure nor a stranger', async () => {
    const show = rig.proxy.hideReceipts()
    const settlement = await sendOne()
    for (let step = 0; step < 4; step++) {
      await rig.mine(5)
      expect(await rig.chain.send()).toEqual({ open: 1, blockReason: null })
      expect(await rig.follow()).toBeNull()
      expect(await rig.chain.divergence()).toBeNull()
    }
    rig.pass(haltedAfterMs)
    await expect(rig.chain.observe()).rejects.toThrow('gives no receipt')
    show()
    await rig.follow()
    await rig.expectPaid(settlement)
    expect(await rig.nonce()).toBe(1)
  })

  test.each([
    ['a zero block hash', (receipt) => ({ ...receipt, blockHash: zeroHash })],
    ['a block that is not canonical', (receipt) => ({ ...receipt, blockHash: pad('0x1') })],
    ['an event missing', (receipt) => ({ ...receipt, logs: receipt.logs.slice(1) })],
    ['a revert that did not happen', (receipt) => ({ ...receipt, status: '0x0', logs: [] })],
  ])('a receipt with %s is not booked', async (_, falsify) => {
    const settlement = await sendOne(rig.payments(2))
    const end = rig.proxy.on('eth_getTransactionReceipt', async ({ forward }) => falsify(await forward()))
    expect(await rig.follow()).toBeNull()
    end()
    await rig.follow()
    await rig.expectPaid(settlement)
  })

  test('a transaction that a reorg removes is sent again, and booked from its canonical block once safe', async () => {
    const chain = rig.start({ confirmation: 'safe' })
    const settlement = await sendOne()
    const firstBlock = await rig.head()
    await rig.mine(2)
    expect(await rig.follow(chain)).toBeNull()

    await rig.rpc('anvil_reorg', 3, [])
    expect(await rig.settledIds()).toEqual([])
    expect(await chain.divergence()).toBeNull()
    await chain.send()
    await expect.poll(rig.nonce).toBe(1)
    await rig.mine(2)
    expect((await rig.follow(chain)).transactions).toEqual([])
    await rig.mine()
    await rig.follow(chain)

    await rig.expectPaid(settlement)
    const [{ hash, blockNumber }] = rig.seen.transactions
    expect(blockNumber).toBe(firstBlock + 3)
    expect(await chain.viewTransaction(hash)).toMatchObject({
      id: settlement.id,
      status: 'success',
      nonce: 0,
      block: { number: blockNumber, level: 'safe' },
      usdcTransfers: [{ from: rig.local.vault, to: rig.partner, amount: settlement.payments[0].amount }],
      attempts: [{ hash }],
    })
    expect((await chain.viewBlock(blockNumber)).transactions).toEqual([hash])
  })

  test('a transaction that a reorg moves is booked in its new block', async () => {
    const chain = rig.start({ confirmation: 'safe' })
    const settlement = await sendOne()
    const firstBlock = await rig.head()
    await rig.mine()
    const [raw] = rig.proxy.requests.find(({ method }) => method === 'eth_sendRawTransaction').params
    await rig.rpc('anvil_reorg', 2, [[raw, 1]])
    await rig.mine(3)
    await rig.drain(chain)
    expect(rig.seen.transactions).toMatchObject([{ blockNumber: firstBlock + 1 }])
    await rig.expectPaid(settlement)
  })

  test('awaiting a settlement takes two calls a look, and sees it in the first block that is safe', async () => {
    const chain = rig.start({ confirmation: 'safe' })
    await rig.mine()
    await sendOne()
    await rig.mine(2)
    await chain.verify()
    rig.proxy.requests.length = 0
    expect(await chain.observe({ awaitsSettlement: true })).toBeNull()
    expect(rig.proxy.requests).toHaveLength(2)
    await rig.mine()
    expect((await chain.observe({ awaitsSettlement: true })).transactions).toHaveLength(1)
  })

  test('an empty block still moves the cursor', async () => {
    await rig.mine()
    expect(await rig.follow()).toMatchObject({ blockNumber: await rig.head(), transactions: [], movements: [] })
  })

  test('off Anvil, a receipt without an L1 fee is an error', async () => {
    await sendOne()
    rig.proxy.hideAnvil()
    await expect(rig.start().observe()).rejects.toThrow('has no l1Fee')
  })
})

describe('movements', () => {
  test('USDC that arrives or leaves is reported, and zero-value and look-alike transfers are not', async () => {
    const { vault, owner } = rig.local
    const settlement = await sendOne()
    const repayment = await rig.callUsdc(rig.partner, 'transfer', vault, 7n)
    const withdrawal = await withdraw(7n)
    await rig.asOwner('withdraw', vault, 9n)
    await rig.callUsdc(rig.partner, 'transferFrom', vault, rig.partner, 0n)
    const lookAlike = freshAccount().address
    const push = (word) => concat(['0x7f', word])
    const topics = [topicOf(vault), topicOf(rig.partner), transferTopic].map(push)
    await rig.node.setCode({ address: lookAlike, bytecode: concat(['0x60055f52', ...topics, '0x60205fa3']) })
    await rig.transact(rig.partner, { to: lookAlike })

    await rig.follow()
    expect(rig.seen.movements).toMatchObject([
      { asset: 'USDC', amount: 7n, counterparty: rig.partner, txHash: repayment },
      { asset: 'USDC', amount: -7n, counterparty: owner.address, txHash: withdrawal },
    ])
    await rig.expectPaid(settlement)
  })

  test('ETH is found whether it is sent directly, by a contract, or by setting the balance', async () => {
    const { address } = rig.local.operator
    const forwarder = freshAccount().address
    await rig.node.setCode({ address: forwarder, bytecode: concat(['0x5f5f5f5f3473', address, '0x5af1']) })
    const direct = await rig.transact(rig.partner, { to: address, value: 5n })
    const settlement = await sendOne()
    await rig.transact(rig.partner, { to: forwarder, value: 6n })
    await rig.mine(3)
    await rig.follow()
    const addWei = async (wei) => rig.setGas((await rig.node.getBalance({ address })) + wei)
    await addWei(7n)
    await rig.follow()
    await addWei(-8n)
    await rig.mine()
    await rig.follow()

    expect(rig.seen.movements).toMatchObject([
      { asset: 'ETH', amount: 5n, counterparty: rig.partner, txHash: direct },
      { asset: 'ETH', amount: 6n, counterparty: null, txHash: null },
      { asset: 'ETH', amount: 7n },
      { asset: 'ETH', amount: -8n },
    ])
    await rig.expectPaid(settlement)
  })

  test('a node that caps the range of logs is read in smaller pages', async () => {
    const first = await sendOne()
    await rig.mine(12)
    await withdraw(3n)
    const second = await sendOne()
    rig.proxy.capLogs(3)
    await rig.follow()
    await rig.expectPaid(first, second)

    const events = []
    for await (const page of rig.chain.settledEvents({ toBlock: await rig.head() })) events.push(...page)
    expect(events).toEqual(rig.seen.transactions.flatMap(({ settled }) => settled))
  })

  test('an empty answer for blocks that hold a transfer is not believed, and the next node is asked', async () => {
    await mintUsdc(rig.local.rpcUrl, rig.local.vault, 5n)
    rig.proxy.on('eth_getLogs', () => [])
    const chain = rig.start({ rpcUrls: [rig.proxy.url, rig.local.rpcUrl] })
    expect(await rig.follow(chain)).toBeNull()
    expect((await rig.follow(chain)).movements).toMatchObject([{ asset: 'USDC', amount: 5n }])
  })

  test('a long absence is caught up in bounded steps, or in one where the node keeps no old state', async () => {
    const settlement = await sendOne()
    await withdraw(3n)
    await rig.transact(rig.partner, { to: rig.local.operator.address, value: 5n })
    await rig.mine(5)
    const farHead = (await rig.head()) + 5_000
    rig.proxy.passBlocks(await rig.head(), 5_000)
    const start = await rig.chain.observedBlock(rig.db)
    expect((await rig.chain.observe()).blockNumber).toBe(start + 2_000)

    for (const method of ['eth_getBalance', 'eth_getTransactionCount', 'eth_call']) {
      rig.proxy.on(method, ({ params, forward }) =>
        Number(params[1]) < farHead ? Promise.reject(new RpcError('missing trie node')) : forward(),
      )
    }
    expect(await rig.follow()).toMatchObject({
      blockNumber: farHead,
      transactions: [{ id: settlement.id }],
      movements: [
        { asset: 'USDC', amount: -3n },
        { asset: 'ETH', amount: 5n },
      ],
    })
  })
})

describe('a replaced key', () => {
  test('the books move to the new wallet, and what the old key left open is planned again', async () => {
    const first = await sendOne()
    const stranded = await rig.enqueue()
    const operator = freshAccount()
    await rig.node.setBalance({ address: operator.address, value: parseEther('3') })
    rig.chain = rig.start({ operator })
    await rig.follow()
    expect(await rig.chain.send()).toEqual({ open: 1, blockReason: 'not_operator' })

    await rig.asOwner('setOperator', operator.address)
    expect(await rig.chain.plan(rig.partner, stranded.payments)).toEqual({ kind: 'wait', blockReason: 'not_operator' })
    expect((await rig.follow()).displaced).toEqual([stranded.id])
    const second = await rig.enqueue(stranded.payments)
    await rig.drain()
    expect(await rig.settledIds()).toEqual([first, second].map(({ payments }) => payments[0].transferId))
    expect(await rig.difference(operator.address)).toEqual(balanced)
    expect(await rig.chain.divergence()).toBeNull()
  })

  test('a settlement by another key is reported with its events and no fee', async () => {
    const other = await rig.stranger()
    const payments = rig.payments(2)
    const { call } = await rig.chain.plan(rig.partner, payments)
    await rig.asOwner('setOperator', other)
    const hash = await rig.transact(other, { to: rig.local.vault, data: call.data })
    expect(await rig.chain.divergence()).toMatchObject({
      kind: 'chain_ahead',
      detail: expect.stringContaining('sequence 1'),
    })
    expect(await rig.follow()).toMatchObject({
      transactions: [{ id: null, hash, fee: { totalWei: 0n } }],
      movements: [],
    })
    await rig.expectPaid({ payments })
    expect(await rig.chain.divergence()).toBeNull()
  })
})

describe('divergence', () => {
  test('someone else using our key is caught, booked, and then passed over', async () => {
    const displaced = await rig.enqueue()
    rig.proxy.dropSends(1)
    await rig.chain.send()
    const theft = await fromOperator({ to: rig.partner, value: 9n })
    await rig.mine(4)
    expect((await rig.chain.divergence()).detail).toContain(theft)
    await fromOperator({ to: rig.local.vault, data: encodeFunctionData({ abi: vaultAbi, functionName: 'paused' }) })

    expect(await rig.follow()).toMatchObject({
      transactions: [{ id: null, hash: theft }, { id: null }],
      displaced: [displaced.id],
      movements: [{ asset: 'ETH', amount: -9n, counterparty: rig.partner, txHash: theft }],
    })
    expect(await rig.chain.divergence()).toBeNull()
    const settlement = await rig.enqueue(displaced.payments)
    await rig.drain()
    await rig.expectPaid(settlement)
    expect(await rig.nonce()).toBe(3)
  })

  test.skipIf(!hasPostgres)('a nonce taken while a stranger’s use of it is being recorded is displaced', async () => {
    const { call } = await rig.chain.plan(rig.partner, rig.payments())
    await fromOperator({ to: rig.partner })
    const id = await rig.db.transaction(async (tx) => {
      const id = await rig.chain.enqueue(tx, call)
      await rig.follow()
      return id
    })
    expect((await rig.follow()).displaced).toEqual([id])
  })

  test('a database restored from an older backup is behind the chain, and pays nobody again', async () => {
    const settlement = await sendOne(rig.payments(3))
    await rig.db.execute(sql`truncate chain.transactions, chain.attempts`)
    const restored = rig.start()
    expect(await restored.divergence()).toMatchObject({ kind: 'chain_ahead' })
    expect(await restored.plan(rig.partner, settlement.payments)).toMatchObject({ sequences: [0, 1, 2] })
    expect((await rig.follow(restored)).transactions).toMatchObject([{ id: null }])
    await rig.expectPaid(settlement)
    expect(await restored.divergence()).toBeNull()
  })

  test('settlements sent and recorded by another process between any two reads raise no alarm', async () => {
    const watched = await startRpcProxy(rig.local.rpcUrl)
    for (const method of ['eth_getTransactionCount', 'eth_getTransactionByHash']) {
      const interfere = async ({ forward }) => {
        await rig.follow()
        await sendOne()
        return forward()
      }
      watched.on(method, interfere, 1)
    }
    expect(await rig.start({ rpcUrls: [watched.url] }).divergence()).toBeNull()
    await watched.stop()
    expect(await rig.nonce()).toBe(2)
  })

  test('a booked block that now has another hash is lost, and nothing more is observed', async () => {
    await sendOne()
    await rig.follow()
    await rig.rpc('anvil_reorg', 1, [])
    await rig.mine()
    expect(await rig.chain.divergence()).toMatchObject({ kind: 'block_lost' })
    expect(await rig.chain.observe()).toBeNull()
  })

  test('a booked block is lost although the node is too busy to show its other hash twice', async () => {
    await sendOne()
    await rig.follow()
    await rig.rpc('anvil_reorg', 1, [])
    rig.proxy.on('eth_getBlockByNumber', ({ forward }) => forward().finally(() => rig.proxy.rateLimit('*', 1)), 1)
    expect(await rig.chain.divergence()).toMatchObject({ kind: 'block_lost' })
  })

  test('a booked block that is missing is lost only once another has taken its place, however long a node lags', async () => {
    const behind = await rig.head()
    await rig.mine(3)
    await rig.follow()
    for (const head of [behind, behind + 1]) {
      const catchUp = rig.proxy.lagAt(head)
      await expect(rig.chain.divergence()).rejects.toThrow('the node is behind')
      expect(await rig.chain.observe().catch(() => null)).toBeNull()
      rig.pass(haltedAfterMs)
      await expect(rig.chain.divergence()).rejects.toThrow('the node is behind')
      catchUp()
    }
    expect(await rig.chain.divergence()).toBeNull()

    await rig.rpc('anvil_rollback', 2)
    await expect(rig.chain.divergence()).rejects.toThrow('the node is behind')
    await rig.rpc('anvil_mine', 2, 60)
    expect(await rig.chain.divergence()).toMatchObject({ kind: 'block_lost' })
  })
})

describe('the node', () => {
  test.each([
    ['is down', () => rig.proxy.goDown()],
    ['refuses the key', () => rig.proxy.on('*', () => Promise.reject(new HttpStatus(401)))],
    ['quotes the URL', (url) => rig.proxy.on('*', () => Promise.reject(new RpcError(`${url} has bad key s3cret`)))],
  ])('when it %s, reads throw and nothing that is said holds its URL', async (_, fault) => {
    const url = `${rig.proxy.url}/v2/s3cret?key=t0ken`
    const chain = rig.start({ rpcUrls: [url] })
    const { payments } = await rig.enqueue()
    fault(url)
    const reads = [chain.verify(), chain.divergence(), chain.observe(), chain.balances(), chain.estimateFeeWei()]
    const outcomes = await Promise.allSettled(reads)
    const report = await chain.send()
    expect(outcomes.map(({ status }) => status)).toEqual(reads.map(() => 'rejected'))
    expect(report.blockReason).toBe('node_unreachable')
    expect(await chain.plan(rig.partner, payments)).toEqual({ kind: 'wait', blockReason: 'node_unreachable' })
    expect(inspect([outcomes, report], { depth: null, showHidden: true })).not.toMatch(/s3cret|t0ken|127\.0\.0\.1/)
  })

  test('verify names the setting that does not match the chain', async () => {
    expect(await rig.chain.verify()).toEqual({ isAnvil: true })
    await expect(rig.start({ chainId: 84532 }).verify()).rejects.toThrow('chainId is 84532')
    await expect(rig.start({ vault: rig.partner }).verify()).rejects.toThrow(/^vault is/)
    await expect(rig.start({ usdc: rig.partner }).verify()).rejects.toThrow(/^usdc is/)
    rig.proxy.hideAnvil()
    expect(await rig.start().verify()).toEqual({ isAnvil: false })
  })
})
