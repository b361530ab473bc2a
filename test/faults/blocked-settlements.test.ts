import { parseEther, parseGwei } from 'viem'
import { expect, test } from 'vitest'
import { baseFeeWei, nextBaseFee } from '../../chain/local/fees.ts'
import { defaultChainPolicy } from '../../gateway/saga/settings.ts'
import { feeCeilingWei, useFaultRig } from './rig.ts'

const rig = useFaultRig()

const pauseUsdc = () => rig.asOfficer('pauser', 'pause')
const unpauseUsdc = () => rig.asOfficer('pauser', 'unpause')

/** `nudge` moves a clock, for an obstacle that counts only once it has lasted. */
async function expectWaiting(transfer, obstacle, nudge = () => {}) {
  const cases = async () => {
    await nudge()
    return rig.openCases()
  }
  await rig.until(cases).toMatchObject([{ kind: 'settlement_blocked', evidence: { obstacle } }])
  expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'processing', step: 'settle' })
  expect(await rig.settled(transfer.id)).toEqual([])
}

async function acknowledgeOutflow() {
  const outflows = () => rig.openCases('kind=unexplained_outflow')
  await rig.until(outflows).toHaveLength(1)
  await rig.resolve((await outflows())[0], 'acknowledge')
}

async function drainGas() {
  await rig.setGas(1_000n)
  await acknowledgeOutflow()
}

/** The local chain puts the base fee back a moment after each block, which would overwrite one that is set meanwhile. */
async function untilBaseFeeIsRestored() {
  const floorWei = Math.min(Number((await rig.node.getBlock()).baseFeePerGas), Number(baseFeeWei))
  await expect.poll(async () => Number(await nextBaseFee(rig.rpc))).toBeGreaterThanOrEqual(floorWei)
}

async function expectGoesOn(transfer) {
  await rig.expectPaidOnce(transfer)
  await rig.expectAllInOrder()
}

test('USDC paused before signing: it waits with a case, uses no nonce, and goes on by itself', async () => {
  await pauseUsdc()
  const transfer = await rig.begin()
  await expectWaiting(transfer, 'usdc_paused')
  expect(rig.broadcasts()).toEqual([])
  await unpauseUsdc()
  await expectGoesOn(transfer)
})

test('USDC paused after signing: the revert is booked, and it waits with a case and goes on by itself', async () => {
  const { begun: transfer, release } = await rig.holdSigned()
  await pauseUsdc()
  release()
  await expectWaiting(transfer, 'usdc_paused')
  await unpauseUsdc()
  await expectGoesOn(transfer)
  expect(await rig.feesBooked(transfer)).toHaveLength(2)
})

test('the chain halts: it waits with a case, offers no more, and goes on by itself', async () => {
  await rig.node.setAutomine(false)
  const transfer = await rig.beginSettling()
  await expectWaiting(transfer, 'chain_halted', () => rig.pass(defaultChainPolicy.haltedAfterMs))
  expect(rig.broadcasts()).toHaveLength(1)
  await rig.mine()
  await expectGoesOn(transfer)
})

test('gas money runs out: it waits with a case, and goes on after a top-up', async () => {
  await drainGas()
  const transfer = await rig.begin()
  await expectWaiting(transfer, 'gas_low')
  await rig.transact(await rig.stranger(), { to: rig.chain.operator.address, value: parseEther('1') })
  await expectGoesOn(transfer)
})

test('the owner withdraws held USDC: that is booked, and it waits with a case until the vault is topped up', async () => {
  const { owner, vault } = rig.chain
  const { begun: transfer, release } = await rig.holdSigned()
  const all = await rig.usdcOf(vault)
  await rig.asOwner('withdraw', owner.address, all)
  release()
  await rig.until(() => rig.eventsOf(transfer)).toContain('settle reverted')
  await acknowledgeOutflow()
  await expectWaiting(transfer, 'vault_short')
  await rig.expectBooksTrue()
  await rig.callUsdc(owner.address, 'transfer', vault, all)
  await expectGoesOn(transfer)
})

test('gas costs more than the ceiling: it waits with a case, and goes on when the price falls', async () => {
  await untilBaseFeeIsRestored()
  await rig.setBaseFee(feeCeilingWei * 2n)
  const transfer = await rig.begin()
  await expectWaiting(transfer, 'fee_ceiling')
  await rig.setBaseFee(parseGwei('1'))
  await expectGoesOn(transfer)
})

test('a node that answers reads but takes no transaction opens a case once that has lasted', async () => {
  const relent = rig.proxy.rateLimit()
  const transfer = await rig.beginSettling()
  await expectWaiting(transfer, 'node_unreachable', () => rig.clock.advance(10_000))
  relent()
  await expectGoesOn(transfer)
})

test('the case of a node that was down lifts when it is back, although nothing is sent', async () => {
  const comeBack = rig.proxy.goDown()
  await rig
    .until(() => rig.clock.advance(10_000).then(() => rig.openCases()))
    .toMatchObject([{ evidence: { obstacle: 'node_unreachable' } }])
  comeBack()
  await rig.expectAllInOrder()
})

test('an obstacle that an operator has acknowledged opens no second case at once', async () => {
  await drainGas()
  const transfer = await rig.begin()
  await expectWaiting(transfer, 'gas_low')
  await rig.resolve((await rig.openCases())[0], 'acknowledge')
  await rig.rounds()
  expect(await rig.openCases()).toEqual([])
  await rig.setGas(parseEther('1'))
  await expectGoesOn(transfer)
})
