import { keccak256, parseGwei } from 'viem'
import { expect, test } from 'vitest'
import { defaultChainPolicy } from '../../gateway/saga/settings.ts'
import { feeCeilingWei, useFaultRig } from './rig.ts'

const rig = useFaultRig()

const beginThree = async () => [await rig.beginSettling(), await rig.beginSettling(), await rig.beginSettling()]
const hashOf = async ({ id }) => (await rig.transfer(id)).settlement.tx_hash
const nonceOf = async (transfer) => (await rig.node.getTransaction({ hash: await hashOf(transfer) })).nonce
const pooled = async () => Object.values(await rig.pool()).map(({ hash }) => hash)

test('a send that gets 429, with more queued behind it, ends with all mined on consecutive nonces', async () => {
  const first = await rig.nonce()
  const relent = rig.proxy.rateLimit()
  const transfers = await beginThree()
  await rig.until(() => rig.broadcasts()).not.toEqual([])
  expect(await rig.nonce()).toBe(first)
  relent()

  await rig.expectPaidOnce(...transfers)
  expect(await Promise.all(transfers.map(nonceOf))).toEqual([first, first + 1, first + 2])
  await rig.expectAllInOrder()
})

test('a send that is forwarded and then cut off is paid once', async () => {
  const first = await rig.nonce()
  rig.proxy.cutAfterForwarding()
  await rig.expectPaidOnce(await rig.begin())
  expect(await rig.nonce()).toBe(first + 1)
  await rig.expectAllInOrder()
})

test('a used nonce with no receipt for 20 blocks is neither a failure nor a reason to pay again', async () => {
  const first = await rig.nonce()
  const reveal = rig.proxy.hideReceipts()
  const transfer = await rig.begin()
  await rig.until(rig.nonce).toBe(first + 1)
  await rig.mine(20)
  rig.pass(defaultChainPolicy.bumpAfterMs)
  await rig.rounds()
  expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'processing', step: 'settle' })
  expect(await rig.openCases()).toEqual([])
  reveal()

  await rig.expectPaidOnce(transfer)
  expect(await rig.nonce()).toBe(first + 1)
  await rig.expectAllInOrder()
})

test.each(['one transaction', 'all'])('when the pool drops %s, the same bytes are sent again', async (which) => {
  await rig.node.setAutomine(false)
  const transfers = await beginThree()
  await rig.until(pooled).toHaveLength(3)
  const hashes = await pooled()
  await (which === 'all' ? rig.rpc('anvil_dropAllTransactions') : rig.rpc('anvil_dropTransaction', hashes[1]))
  await rig.until(pooled).toEqual(hashes)
  await rig.mine()

  await rig.expectPaidOnce(...transfers)
  expect((await Promise.all(transfers.map(hashOf))).toSorted()).toEqual(hashes.toSorted())
  await rig.expectAllInOrder()
})

test('when a bump is acknowledged but the original mines, a restarted gateway books the original', async () => {
  const { begun: transfer, signed: original } = await rig.holdSigned()
  await rig.mine()
  rig.pass(defaultChainPolicy.bumpAfterMs)
  await rig.until(() => rig.broadcasts()).toMatchObject([original, { nonce: original.nonce }])
  await rig.stopGateway()
  await rig.node.sendRawTransactionSync({ serializedTransaction: original.raw })
  await rig.startAgain()

  await rig.expectPaidOnce(transfer)
  const hash = keccak256(original.raw)
  expect(await rig.feesBooked(transfer)).toEqual([{ hash, wei: await rig.feePaid(hash) }])
  await rig.expectAllInOrder()
})

test('a base fee that jumps tenfold is outbid by 10% or more on both fields, under the ceiling', async () => {
  await rig.setBaseFee(parseGwei('1'))
  const { begun: transfer, signed: first, release } = await rig.holdSigned()
  await rig.setBaseFee(parseGwei('10'))
  release()

  await rig.expectPaidOnce(transfer)
  const mined = await rig.node.getTransaction({ hash: await hashOf(transfer) })
  expect(mined.nonce).toBe(first.nonce)
  expect(mined.maxFeePerGas * 10n).toBeGreaterThanOrEqual(first.maxFeePerGas * 11n)
  expect(mined.maxPriorityFeePerGas * 10n).toBeGreaterThanOrEqual(first.maxPriorityFeePerGas * 11n)
  expect(mined.maxFeePerGas).toBeLessThanOrEqual(feeCeilingWei)
  await rig.expectAllInOrder()
})
