import { sql } from 'drizzle-orm'
import { keccak256, parseEther, parseGwei, parseTransaction } from 'viem'
import { describe, expect, test } from 'vitest'
import { bumpAfterMs, freshAccount, haltedAfterMs, useRig } from '../../test/support/chain-rig.ts'
import { hasPostgres } from '../../test/support/database.ts'
import { RpcError, startRpcProxy } from '../../test/support/rpc-proxy.ts'

const rig = useRig({ slotsInAnEpoch: 3 })

const enqueueMany = async (count) => {
  const settlements = []
  while (settlements.length < count) settlements.push(await rig.enqueue())
  return settlements
}
const broadcasts = () => rig.proxy.requests.filter(({ method }) => method === 'eth_sendRawTransaction')
const blockReason = async (chain = rig.chain) => (await chain.send()).blockReason

describe('broadcasting', () => {
  test('a send that gets 429, with more behind it, ends with all mined on consecutive nonces', async () => {
    const settlements = await enqueueMany(3)
    rig.proxy.rateLimit('eth_sendRawTransaction', 2)
    expect(await rig.chain.send()).toEqual({ open: 3, blockReason: null })
    await rig.drain()
    await rig.expectPaid(...settlements)
    expect(await rig.nonce()).toBe(3)
  })

  test('a send that is forwarded and then cut pays once', async () => {
    const settlement = await rig.enqueue()
    rig.proxy.cutAfterForwarding('eth_sendRawTransaction', 1)
    expect(await blockReason()).toBe('node_unreachable')
    await rig.drain(rig.start())
    await rig.expectPaid(settlement)
    expect(await rig.nonce()).toBe(1)
  })

  test.each(['one', 'all'])('when the pool drops %s, the same bytes are sent again', async (which) => {
    await rig.node.setAutomine(false)
    const settlements = await enqueueMany(3)
    await rig.chain.send()
    const hashes = Object.values(await rig.pool()).map(({ hash }) => hash)
    await rig.chain.send()
    expect(broadcasts()).toHaveLength(3)

    await (which === 'one' ? rig.rpc('anvil_dropTransaction', hashes[1]) : rig.rpc('anvil_dropAllTransactions'))
    await rig.chain.send()
    await rig.mine()
    await rig.follow()
    await rig.expectPaid(...settlements)
    expect(rig.seen.transactions.map(({ hash }) => hash)).toEqual(hashes)
  })

  test('no more than 16 are unmined at once', async () => {
    await rig.node.setAutomine(false)
    const settlements = await enqueueMany(18)
    await rig.chain.send()
    await rig.chain.send()
    expect(Object.keys(await rig.pool())).toHaveLength(16)
    await rig.mine()
    await rig.chain.send()
    await rig.mine()
    await rig.follow()
    await rig.expectPaid(...settlements)
  })

  test('a second node takes over from one that is down', async () => {
    const spare = await startRpcProxy(rig.local.rpcUrl)
    const chain = rig.start({ rpcUrls: [rig.proxy.url, spare.url] })
    const settlement = await rig.enqueue()
    rig.proxy.goDown()
    await rig.drain(chain)
    await spare.stop()
    await rig.expectPaid(settlement)
  })
})

describe('several processes', () => {
  test.skipIf(!hasPostgres)('connections that enqueue at once, some rolling back, leave no gap or repeat', async () => {
    const plans = await Promise.all(rig.payments(12).map((payment) => rig.chain.plan(rig.partner, [payment])))
    const enqueue = ({ call }, index) =>
      rig.db.transaction(async (tx) => {
        await rig.start().enqueue(tx, call)
        await tx.execute(sql`select pg_sleep(0.005)`)
        if (index % 3 === 0) tx.rollback()
      })
    await Promise.allSettled(plans.map(enqueue))
    const rows = await rig.db.execute(sql`select nonce::int from chain.transactions order by nonce`)
    expect(rows.map(({ nonce }) => nonce)).toEqual([0, 1, 2, 3, 4, 5, 6, 7])
  })

  test('followers racing each other and a stream of settlements book each once and raise no alarm', async () => {
    const settlements = []
    const alarms = []
    const follow = async (chain) => {
      while (rig.seen.transactions.length < 12) {
        alarms.push(await chain.divergence())
        await chain.send()
        await rig.follow(chain)
      }
    }
    const produce = async () => {
      while (settlements.length < 12) settlements.push(await rig.enqueue(rig.payments(5)))
    }
    await Promise.all([produce(), follow(rig.start()), follow(rig.start()), follow(rig.start())])
    await rig.expectPaid(...settlements)
    expect(alarms.filter(Boolean)).toEqual([])
    expect(rig.seen).toMatchObject({ movements: [], displaced: [] })
  })

  test('a process that froze while signing does not send bytes that the database lacks', async () => {
    const settlement = await rig.enqueue()
    const { operator } = rig.local
    const signTransaction = async (transaction) => {
      await rig.setBaseFee(parseGwei('3'))
      await rig.chain.send()
      return operator.signTransaction(transaction)
    }
    await rig.start({ operator: { ...operator, signTransaction } }).send()
    const stored = (await rig.attempts(settlement)).map(({ hash }) => hash)
    expect(broadcasts().map(({ params }) => keccak256(params[0]))).toEqual(stored)
    expect(stored).toHaveLength(1)
  })
})

describe('fees', () => {
  test('a tenfold base fee is outbid on both fields, even where no block comes until we send', async () => {
    const settlement = await rig.enqueue()
    rig.proxy.dropSends(1)
    await rig.chain.send()
    await rig.setBaseFee(parseGwei('10'))
    await rig.drain()

    await rig.expectPaid(settlement)
    const [first, second] = await rig.attempts(settlement)
    expect(second.maxFeePerGas * 10n).toBeGreaterThanOrEqual(first.maxFeePerGas * 11n)
    expect(second.maxPriorityFeePerGas * 10n).toBeGreaterThanOrEqual(first.maxPriorityFeePerGas * 11n)
    expect(rig.seen.transactions[0].hash).toBe(second.hash)
    expect((await rig.chain.viewTransaction(first.hash)).status).toBe('replaced')
  })

  test('above the ceiling the same bytes are sent until the base fee falls', async () => {
    const settlement = await rig.enqueue()
    await rig.setBaseFee(parseGwei('500'))
    for (let round = 0; round < 3; round++) {
      expect(await blockReason()).toBe('fee_ceiling')
      rig.pass(haltedAfterMs)
    }
    const offers = broadcasts().map(({ params }) => parseTransaction(params[0]).maxFeePerGas)
    expect(offers).toEqual(Array(3).fill(parseGwei('100')))
    await rig.setBaseFee(parseGwei('1'))
    await rig.drain()
    await rig.expectPaid(settlement)
    expect(await rig.attempts(settlement)).toHaveLength(1)
  })

  test('when a bump is acknowledged but the original mines, a restarted process books the original', async () => {
    await rig.node.setAutomine(false)
    const settlement = await rig.enqueue()
    rig.proxy.dropSends()
    await rig.chain.send()
    await rig.mine()
    await rig.chain.send()
    expect(await rig.attempts(settlement)).toHaveLength(1)
    rig.pass(bumpAfterMs)
    await rig.chain.send()
    await rig.rpc('eth_sendRawTransaction', broadcasts()[0].params[0])
    await rig.mine()
    const [original, bump] = await rig.attempts(settlement)
    expect((await rig.chain.viewTransaction(bump.hash)).status).toBe('replaced')

    const restarted = rig.start()
    expect(await restarted.divergence()).toBeNull()
    await rig.follow(restarted)
    expect(rig.seen.transactions).toMatchObject([{ id: settlement.id, hash: original.hash }])
    await rig.expectPaid(settlement)
  })

  test('a halted chain is reported and not outbid, and an idle one is not a halted one', async () => {
    await rig.node.setAutomine(false)
    await rig.chain.send()
    rig.pass(haltedAfterMs)
    const settlement = await rig.enqueue()
    expect(await blockReason()).toBeNull()
    rig.pass(haltedAfterMs)
    expect(await blockReason()).toBe('chain_halted')
    expect(await rig.attempts(settlement)).toHaveLength(1)
    await rig.mine()
    expect(await blockReason()).toBeNull()
    await rig.follow()
    await rig.expectPaid(settlement)
  })

  test('without gas money it waits, and goes on after a top-up', async () => {
    const settlement = await rig.enqueue()
    await rig.setGas(1_000n)
    expect(await blockReason()).toBe('gas_low')
    await rig.follow()
    await rig.setGas(parseEther('1'))
    await rig.drain()
    await rig.expectPaid(settlement)
  })

  test('the estimate for a lone transfer is within a tenth of what it then costs', async () => {
    await rig.enqueue()
    await rig.drain()
    const estimateWei = await rig.chain.estimateFeeWei()
    await rig.enqueue()
    await rig.drain()
    const ratio = Number(estimateWei) / Number(rig.seen.transactions[1].fee.totalWei)
    expect(Math.abs(ratio - 1)).toBeLessThan(0.1)
  })
})

describe('planning', () => {
  const plan = (payments = rig.payments(), partner = rig.partner) => rig.chain.plan(partner, payments)
  const blacklist = (address) => rig.asOfficer('blacklister', 'blacklist', address)

  test('a call is simulated once, and its gas covers a fresh bitmap word for every payment', async () => {
    const payments = rig.payments(700).map((payment) => ({ ...payment, sequence: payment.sequence * 256 }))
    await expect(plan(payments)).rejects.toThrow('Split them')
    rig.proxy.requests.length = 0
    const settlement = await rig.enqueue(payments.slice(0, 650))
    expect(rig.proxy.requests.map(({ method }) => method)).toEqual(['eth_call'])
    await rig.drain()
    await rig.expectPaid(settlement)
  })

  test('a simulation that fails for no lasting reason falls back on the estimate of the node', async () => {
    rig.proxy.on('eth_call', () => Promise.reject(new RpcError('out of gas')), 1)
    const settlement = await rig.enqueue()
    await rig.drain()
    await rig.expectPaid(settlement)
  })

  test('a blacklisted or delisted partner is refused without a nonce, and others are not', async () => {
    await blacklist(rig.partner)
    expect(await plan()).toEqual({ kind: 'refused', code: 'partner_blacklisted' })
    expect(await plan(rig.payments(), freshAccount().address)).toEqual({ kind: 'refused', code: 'partner_not_listed' })
    const settlement = await rig.enqueue(rig.payments(), rig.otherPartner)
    await rig.drain()
    await rig.expectPaid(settlement)
    expect(await rig.nonce()).toBe(1)
  })

  test('a partner’s standing is what a settlement would meet', async () => {
    await blacklist(rig.partner)
    const standings = [rig.partner, freshAccount().address, rig.otherPartner].map(rig.chain.partnerStatus)
    expect(await Promise.all(standings)).toEqual(['partner_blacklisted', 'partner_not_listed', 'payable'])
  })

  test('a partner blacklisted after signing gives a revert whose gas is booked, and then a refusal', async () => {
    const { id, payments } = await rig.enqueue()
    rig.proxy.dropSends(1)
    await rig.chain.send()
    await blacklist(rig.partner)
    await rig.drain()
    expect(rig.seen.transactions).toMatchObject([{ id, reverted: true, settled: [] }])
    await rig.expectPaid()
    expect(await plan(payments)).toEqual({ kind: 'refused', code: 'partner_blacklisted' })
  })

  test('a cohort that reverts on one settled payment names it, and the others then settle', async () => {
    const [a, b, c] = rig.payments(3)
    const lone = await rig.enqueue([b])
    await rig.enqueue([a, b, c])
    await rig.drain()
    expect(rig.seen.transactions.map(({ reverted }) => reverted)).toEqual([false, true])
    expect(await plan([a, b, c])).toEqual({ kind: 'already_settled', sequences: [b.sequence], recorded: [b.sequence] })
    const rest = await rig.enqueue([a, c])
    await rig.drain()
    await rig.expectPaid(lone, rest)

    await blacklist(rig.partner)
    expect(await plan([b])).toEqual({ kind: 'already_settled', sequences: [b.sequence], recorded: [b.sequence] })
  })

  test('a node that is behind the books cannot get a payment refused', async () => {
    await blacklist(rig.partner)
    const behind = await rig.head()
    await rig.asOfficer('blacklister', 'unBlacklist', rig.partner)
    const { payments } = await rig.enqueue()
    await rig.drain()
    rig.proxy.lagAt(behind)
    expect(await plan(payments)).toEqual({ kind: 'wait', blockReason: 'node_unreachable' })
  })

  const held = () => rig.usdcOf(rig.local.vault)
  const obstacles = {
    usdc_paused: [() => rig.asOfficer('pauser', 'pause'), () => rig.asOfficer('pauser', 'unpause')],
    vault_paused: [() => rig.asOwner('pause'), () => rig.asOwner('unpause')],
    vault_blacklisted: [
      () => blacklist(rig.local.vault),
      () => rig.asOfficer('blacklister', 'unBlacklist', rig.local.vault),
    ],
    vault_short: [
      async () => rig.asOwner('withdraw', rig.local.owner.address, await held()),
      () => rig.callUsdc(rig.local.owner.address, 'transfer', rig.local.vault, 5_000_000n),
    ],
    not_operator: [
      () => rig.asOwner('setOperator', freshAccount().address),
      () => rig.asOwner('setOperator', rig.local.operator.address),
    ],
  }

  test.each(Object.keys(obstacles))('%s reverts what was enqueued, then waits, then goes on', async (blockReason) => {
    const [begin, end] = obstacles[blockReason]
    const { payments } = await rig.enqueue()
    await begin()
    await rig.drain()
    expect(rig.seen.transactions).toMatchObject([{ reverted: true }])
    expect(await plan(payments)).toEqual({ kind: 'wait', blockReason })
    await end()
    const settlement = await rig.enqueue(payments)
    await rig.drain()
    await rig.expectPaid(settlement)
  })
})
