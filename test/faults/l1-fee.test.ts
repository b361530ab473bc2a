import { expect, test } from 'vitest'
import { seedL1Block } from '../support/rpc-proxy.ts'
import { minor } from '../support/witness.ts'
import { useFaultRig } from './rig.ts'

const rig = useFaultRig({ chain: { network: 'optimism' }, prepare: ({ chain }) => seedL1Block(chain.rpcUrl) })

const wallet = () => rig.node.getBalance(rig.chain.operator)

test('with an L1 fee, the gas account equals the wallet to the wei, and a cohort’s shares add up to its fee', async () => {
  rig.proxy.reportL1Fee()
  const before = await wallet()
  const cohort = await rig.beginCohort(7)
  await rig.expectPaidOnce(...cohort)

  const settlements = await Promise.all(cohort.map(async ({ id }) => (await rig.transfer(id)).settlement))
  const spent = before - (await wallet())
  expect(spent).toBeGreaterThan(await rig.feePaid(settlements[0].tx_hash))
  expect(settlements.reduce((sum, { gas_share }) => sum + minor(gas_share.amount), 0n)).toBe(spent)
  await rig.expectAllInOrder()
})

test('the L1 fee of a reverted transaction is booked too', async () => {
  rig.proxy.reportL1Fee()
  const before = await wallet()
  const { begun: transfer, release } = await rig.holdSigned()
  await rig.asOwner('setPartner', rig.chain.partners.kenya.address, false)
  release()
  await rig.expectRefunded(transfer, 'partner_not_listed')

  const [{ hash, wei }] = await rig.feesBooked(transfer)
  expect(wei).toBe(before - (await wallet()))
  expect(wei).toBeGreaterThan(await rig.feePaid(hash))
  await rig.asOwner('setPartner', rig.chain.partners.kenya.address, true)
  await rig.expectAllInOrder()
})

test('when the node reports a wrong L1 fee, reconciliation shows the exact difference', async () => {
  for (const [errorWei, amount] of [
    [12_345n, '0.000000000000012345'],
    [-20_000n, '-0.000000000000007655'],
  ]) {
    const heal = rig.proxy.reportL1Fee(errorWei)
    await rig.expectPaidOnce(await rig.begin())
    const { breaks } = await rig.get('/v1/reconciliation')
    expect(breaks).toMatchObject([{ kind: 'gas_balance', difference: { amount, currency: 'ETH' } }])
    heal()
  }
})
