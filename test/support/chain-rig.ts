import { randomBytes } from 'node:crypto'
import { sql } from 'drizzle-orm'
import { createTestClient, erc20Abi, http, parseAbi, parseGwei, publicActions, walletActions } from 'viem'
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts'
import { afterAll, afterEach, beforeAll, beforeEach, expect, vi } from 'vitest'
import { createChain, migrateChain, startLocalChain, vaultAbi } from '../../chain/index.ts'
import { openDatabase } from './database.ts'
import { callNode, startRpcProxy } from './rpc-proxy.ts'

export const bumpAfterMs = 10_000
export const haltedAfterMs = 60_000
export const freshAccount = () => privateKeyToAccount(generatePrivateKey())

const usdcAbi = [
  ...erc20Abi,
  ...parseAbi([
    'function blacklister() view returns (address)',
    'function pauser() view returns (address)',
    'function blacklist(address)',
    'function unBlacklist(address)',
    'function pause()',
    'function unpause()',
  ]),
]

/** What a test does to the chain, and reads from it, without going through the code under test. */
export function outsideWorld(local) {
  const transport = http(local.rpcUrl, { retryCount: 0 })
  const node = createTestClient({ mode: 'anvil', transport, cacheTime: 0 }).extend(publicActions).extend(walletActions)
  const usdc = { address: local.usdc, abi: usdcAbi }
  const vault = { address: local.vault, abi: vaultAbi }
  const rpc = (method, ...params) => callNode(local.rpcUrl, method, ...params)

  /** Sends as anyone, and mines it. The high tip puts it first in its block. */
  async function transact(from, request) {
    await node.impersonateAccount({ address: from })
    const fees = { maxFeePerGas: parseGwei('20'), maxPriorityFeePerGas: parseGwei('10') }
    const options = { account: from, chain: null, gas: 500_000n, ...fees, ...request }
    const hash = await (request.abi ? node.writeContract(options) : node.sendTransaction(options))
    if (!(await node.getAutomine())) await node.mine({ blocks: 1 })
    const receipt = await vi.waitUntil(() => rpc('eth_getTransactionReceipt', hash), { interval: 2, timeout: 45_000 })
    expect(receipt).toMatchObject({ status: '0x1' })
    return hash
  }
  const callUsdc = (from, functionName, ...args) => transact(from, { ...usdc, functionName, args })

  return {
    node,
    rpc,
    transact,
    callUsdc,
    asOfficer: async (role, ...call) => callUsdc(await node.readContract({ ...usdc, functionName: role }), ...call),
    asOwner: (functionName, ...args) => transact(local.owner.address, { ...vault, functionName, args }),
    mine: (blocks = 1) => node.mine({ blocks }),
    setBaseFee: (baseFeePerGas) => node.setNextBlockBaseFeePerGas({ baseFeePerGas }),
    setGas: (value) => node.setBalance({ address: local.operator.address, value }),
    pool: async () => (await rpc('txpool_content')).pending[local.operator.address.toLowerCase()] ?? {},
    head: async () => Number(await node.getBlockNumber()),
    nonce: () => node.getTransactionCount(local.operator),
    usdcOf: (address, blockNumber) =>
      node.readContract({ ...usdc, functionName: 'balanceOf', args: [address], blockNumber }),
    settledIds: async () =>
      (await node.getContractEvents({ ...vault, eventName: 'Settled', fromBlock: 0n })).map((e) => e.args.transferId),
    async stranger() {
      const { address } = freshAccount()
      await node.setBalance({ address, value: 10n ** 20n })
      return address
    },
  }
}

/** A stand-in for the gateway: it enqueues, follows, and keeps the two balances that it would book. */
function gateway(rig) {
  let nowMs = Date.now()
  let sequence = 0
  const books = { USDC: 0n, ETH: 0n }
  const seen = { transactions: [], movements: [], displaced: [] }

  return {
    seen,
    pass: (ms) => {
      nowMs += ms
    },
    /** Another process on the same database, or this one after a restart. */
    start: (options = {}) =>
      createChain({
        ...rig.local,
        db: rig.db,
        rpcUrls: [rig.proxy.url],
        confirmation: 'latest',
        feePerGasMaxWei: parseGwei('100'),
        bumpAfterMs,
        haltedAfterMs,
        now: () => new Date(nowMs),
        ...options,
      }),
    payments: (count = 1) =>
      Array.from({ length: count }, () => ({
        transferId: `0x${randomBytes(16).toString('hex')}`,
        sequence: sequence++,
        amount: 1_000_000n + BigInt(sequence),
      })),
    async enqueue(payments = rig.payments(), partner = rig.partner) {
      const plan = await rig.chain.plan(partner, payments)
      expect(plan.kind).toBe('ready')
      const id = await rig.db.transaction((tx) => rig.chain.enqueue(tx, plan.call))
      return { id, payments, call: plan.call }
    },
    /** Records one observation, and gives it. */
    async follow(chain = rig.chain) {
      const observation = await chain.observe()
      if (!observation || !(await rig.db.transaction((tx) => chain.record(tx, observation)))) return null
      for (const { asset, amount } of observation.movements) books[asset] += amount
      for (const { fee, settled } of observation.transactions) {
        books.ETH -= fee.totalWei
        for (const { amount } of settled) books.USDC -= amount
      }
      for (const [name, list] of Object.entries(seen)) list.push(...observation[name])
      return observation
    },
    /** Sends and follows until nothing is open. */
    async drain(chain = rig.chain) {
      const round = async () => {
        const { open } = await chain.send()
        await rig.follow(chain)
        return open
      }
      await expect.poll(round, { interval: 1, timeout: 15_000 }).toBe(0)
    },
    /** The hashes signed for a settlement, oldest first, with what each offered. */
    async attempts({ id }) {
      const [first] = await rig.db.execute(sql`select hash from chain.attempts where transaction_id = ${id}`)
      return first ? (await rig.chain.viewTransaction(first.hash)).attempts : []
    },
    /** The books less the chain, at the observed block. */
    async difference(wallet = rig.local.operator.address) {
      const blockNumber = BigInt(await rig.chain.observedBlock(rig.db))
      return {
        USDC: books.USDC - (await rig.usdcOf(rig.local.vault, blockNumber)),
        ETH: books.ETH - (await rig.node.getBalance({ address: wallet, blockNumber })),
      }
    },
    /** The chain paid exactly these, once each, and the books equal it. */
    async expectPaid(...settlements) {
      const ids = settlements.flatMap(({ payments }) => payments.map(({ transferId }) => transferId))
      expect(await rig.settledIds()).toEqual(ids)
      expect(seen.transactions.flatMap(({ settled }) => settled.map(({ transferId }) => transferId))).toEqual(ids)
      expect(await rig.difference()).toEqual({ USDC: 0n, ETH: 0n })
    },
  }
}

/** One Anvil and one database for a file. Each test starts from the same block, with the books just opened. */
export function useRig({ engine, prepare, options, ...localOptions } = {}) {
  const rig = {}
  let connection
  let snapshot

  beforeAll(async () => {
    const partners = ['first', 'second']
    ;[rig.local, connection] = await Promise.all([startLocalChain({ partners, ...localOptions }), openDatabase(engine)])
    await migrateChain(connection.db)
    Object.assign(rig, outsideWorld(rig.local), {
      db: connection.db,
      partner: rig.local.partners.first.address,
      otherPartner: rig.local.partners.second.address,
    })
    await prepare?.(rig)
  })
  beforeEach(async () => {
    snapshot = await rig.node.snapshot()
    await rig.setBaseFee(parseGwei('1'))
    Object.assign(rig, gateway(rig), { proxy: await startRpcProxy(rig.local.rpcUrl) })
    rig.chain = rig.start(options)
    await rig.follow()
    rig.opening = rig.seen.movements.splice(0)
  })
  afterEach(async () => {
    await rig.proxy.stop()
    await rig.rpc('anvil_dropAllTransactions')
    await rig.node.revert({ id: snapshot })
    await rig.node.setAutomine(true)
    await rig.db.execute(sql`truncate chain.cursor, chain.watch, chain.transactions, chain.attempts`)
  })
  afterAll(() => Promise.all([rig.local?.stop(), connection?.close()]))
  return rig
}
