import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { pad, parseEther } from 'viem'
import { base } from 'viem/chains'
import { describe, expect, test } from 'vitest'
import { useRig } from '../test/support/chain-rig.ts'
import { seedL1Block } from '../test/support/rpc-proxy.ts'
import { feeOf, shareFee } from './fee.ts'

const feeOfJson = (receipt) => feeOf(base.formatters.transactionReceipt.format(receipt), { isAnvil: false })

const referenceData = process.env.REFERENCE_DATA
if (!referenceData) console.warn('REFERENCE_DATA is not set: the tests on real Base receipts are skipped.')

describe.skipIf(!referenceData)('real Base receipts', () => {
  const feeIn = (name) =>
    feeOfJson(JSON.parse(readFileSync(join(referenceData, 'base-receipts', `${name}.json`), 'utf8')))

  test('cost what Base charged', () => {
    expect(feeIn('2025-02-with-logs').totalWei).toBe(2868513578441n)
    expect(feeIn('2025-07-no-logs').totalWei).toBe(3834047507153n)
  })

  test('are refused with a zero block hash', () => {
    expect(() => feeIn('2026-03-preconfirmed-zero-blockhash')).toThrow('in no block')
  })
})

test('the operator fee is counted, and blob gas is not', () => {
  const charges = { gasUsed: '0xa', effectiveGasPrice: '0x2', l1Fee: '0x3', blobGasUsed: '0xff' }
  const receipt = { ...charges, blockHash: pad('0x1'), operatorFeeScalar: '0x4', operatorFeeConstant: '0x5' }
  expect(feeOfJson(receipt)).toEqual({
    executionWei: 20n,
    l1Wei: 3n,
    operatorWei: 4_005n,
    totalWei: 4_028n,
  })
})

test('shares of a fee add up to the wei and differ by one at most', () => {
  fc.assert(
    fc.property(fc.bigInt(0n, 10n ** 20n), fc.integer({ min: 1, max: 1_000 }), (totalWei, count) => {
      const shares = shareFee(totalWei, count)
      expect(shares).toHaveLength(count)
      expect(shares.reduce((sum, share) => sum + share)).toBe(totalWei)
      expect(shares[0] - shares.at(-1)).toBeOneOf([0n, 1n])
    }),
  )
})

describe('on a chain that charges for L1 data', () => {
  const rig = useRig({ network: 'optimism', prepare: ({ local }) => seedL1Block(local.rpcUrl) })
  const topUp = (value) => rig.transact(rig.partner, { to: rig.local.operator.address, value })

  async function sendOne() {
    const nonce = await rig.nonce()
    await rig.enqueue()
    await rig.chain.send()
    await expect.poll(rig.nonce, { interval: 2 }).toBe(nonce + 1)
  }

  test('the books equal the wallet to the wei, after a success and after a revert', async () => {
    rig.proxy.reportL1Fee()
    const settlement = await rig.enqueue(rig.payments(50))
    await rig.drain()
    await rig.enqueue()
    await rig.asOwner('pause')
    await rig.drain()
    expect(rig.seen.transactions.map(({ reverted, fee }) => [reverted, fee.l1Wei > 0n])).toEqual([
      [false, true],
      [true, true],
    ])
    expect(rig.seen.movements).toEqual([])
    await rig.expectPaid(settlement)
  })

  test.each([12_345n, -12_345n])('an L1 fee that is out by %d wei stays as just that difference', async (errorWei) => {
    const beHonest = rig.proxy.reportL1Fee(errorWei)
    await topUp(5n)
    await sendOne()
    await topUp(6n)
    await rig.follow()
    expect(await rig.difference()).toEqual({ USDC: 0n, ETH: -errorWei })
    expect(await rig.chain.observe()).toBeNull()

    beHonest()
    rig.proxy.reportL1Fee()
    await sendOne()
    await topUp(7n)
    await rig.follow()
    expect(rig.seen.movements.map(({ amount }) => amount)).toEqual([5n, 6n, 7n])
    expect(await rig.difference()).toEqual({ USDC: 0n, ETH: -errorWei })
  })

  test('where only old state could tell a top-up from a wrong fee, it gives their total, marked as one', async () => {
    rig.proxy.reportL1Fee(1n)
    await sendOne()
    await topUp(parseEther('1'))
    await rig.mine(3)
    rig.proxy.pruneState(2)
    const { movements } = await rig.start({ haltedAfterMs: 0 }).observe()
    expect(movements).toMatchObject([{ asset: 'ETH', amount: parseEther('1') + 1n, isTotal: true }])
  })

  test('a wallet that covers the gas limit but not the L1 fee is low', async () => {
    const { call } = await rig.enqueue()
    const feePerGasMaxWei = 2n * (await rig.node.getGasPrice()) - (await rig.node.estimateMaxPriorityFeePerGas())
    const chain = rig.start({ feePerGasMaxWei })
    await rig.setGas(call.gasLimit * feePerGasMaxWei)
    expect((await chain.send()).blockReason).toBe('gas_low')
    await rig.setGas(call.gasLimit * feePerGasMaxWei + 10n ** 12n)
    expect((await chain.send()).blockReason).toBeNull()
    await expect.poll(rig.nonce).toBe(1)
  })
})
