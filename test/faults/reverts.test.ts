import { randomBytes } from 'node:crypto'
import { keccak256 } from 'viem'
import { describe, expect, test } from 'vitest'
import { encodeSettle, paymentsIn } from '../../chain/payments.ts'
import { kindsOf, useFaultRig } from './rig.ts'

const rig = useFaultRig()

const kenya = () => rig.chain.partners.kenya.address
const blacklist = () => rig.asOfficer('blacklister', 'blacklist', kenya())
const unBlacklist = () => rig.asOfficer('blacklister', 'unBlacklist', kenya())
const cancel = ({ id }) => rig.request('POST', `/v1/transfers/${id}/cancel`)

/** Has the vault make a payment through another key, which the owner makes its operator for a moment. */
async function settleElsewhere(payment) {
  const other = await rig.stranger()
  await rig.asOwner('setOperator', other)
  await rig.transact(other, { to: rig.chain.vault, data: encodeSettle(kenya(), [payment]) })
  await rig.asOwner('setOperator', rig.chain.operator.address)
}

async function expectRevertBooked(transfer, signed) {
  const hash = keccak256(signed.raw)
  expect((await rig.node.getTransactionReceipt({ hash })).status).toBe('reverted')
  expect(await rig.feesBooked(transfer)).toContainEqual({ hash, wei: await rig.feePaid(hash) })
}

test('a partner blacklisted before sending costs no nonce, and other partners are paid', async () => {
  const first = await rig.nonce()
  await rig.post('/v1/pause', { reason: 'So that the partner is barred after the transfer is accepted.' })
  const [blocked, other] = await Promise.all([rig.begin(), rig.begin({ rail: 'sepa_instant' })])
  await blacklist()
  await rig.post('/v1/resume', { reason: 'It is barred.' })
  await rig.expectRefunded(blocked, 'partner_blacklisted')
  await rig.expectPaidOnce(other)
  expect(await rig.nonce()).toBe(first + 1)
  await unBlacklist()
  await rig.expectAllInOrder()
})

test('a partner blacklisted after signing reverts the call: the sender is refunded and the gas stays spent', async () => {
  const { begun: transfer, signed, release } = await rig.holdSigned()
  await blacklist()
  release()
  await rig.expectRefunded(transfer, 'partner_blacklisted')
  await expectRevertBooked(transfer, signed)
  expect(kindsOf(await rig.journals(transfer.id))).toEqual(['reserve', 'swap', 'network_fee', 'reversal', 'reversal'])
  await unBlacklist()
  await rig.expectAllInOrder()
})

test('when one of a cohort is settled already, the call reverts, the others settle, and none is refunded', async () => {
  const { begun: cohort, signed, release } = await rig.holdSigned(() => rig.beginCohort(3))
  await settleElsewhere(paymentsIn(signed.data)[1])
  release()
  await rig.expectPaidOnce(...cohort)
  await expectRevertBooked(cohort[0], signed)
  await rig.expectAllInOrder()
})

describe('a cancel that races a signed settlement', () => {
  test('waits for it to confirm, then refunds the sender and leaves the partner in debt', async () => {
    const { begun: transfer, release } = await rig.holdSigned()
    expect((await cancel(transfer)).status).toBe(202)
    await rig.rounds()
    expect(kindsOf(await rig.journals(transfer.id))).toEqual(['reserve', 'swap'])
    release()

    await rig.expectRefunded(transfer, 'cancelled', { settlements: 1 })
    const { settlement } = await rig.transfer(transfer.id)
    expect((await rig.books())['assets:receivable:kenya USDC']).toBe(settlement.amount.amount)
    await rig.expectAllInOrder()
  })

  test('refunds the sender once it has reverted, and signs nothing more', async () => {
    const { begun: transfer, signed, release } = await rig.holdSigned()
    expect((await cancel(transfer)).status).toBe(202)
    await rig.asOwner('pause')
    release()

    await rig.expectRefunded(transfer, 'cancelled')
    await expectRevertBooked(transfer, signed)
    await rig.asOwner('unpause')
    expect(await rig.nonce()).toBe(signed.nonce + 1)
    await rig.expectAllInOrder()
  })

  test('refunds nothing after a revert until the vault can be asked whether it has paid', async () => {
    const { begun: transfer, signed, release } = await rig.holdSigned()
    await cancel(transfer)
    await rig.asOwner('pause')
    const simulations = []
    const answerAgain = rig.proxy.on('eth_call', ({ params, forward }) => {
      if (params[0].data !== signed.data) return forward()
      simulations.push(params)
      throw new Error('The connection is cut.')
    })
    release()
    await rig.until(() => simulations.length).toBeGreaterThan(1)
    expect(await rig.transfer(transfer.id)).toMatchObject({ status: 'processing', step: 'settle' })

    answerAgain()
    await rig.expectRefunded(transfer, 'cancelled')
    await rig.asOwner('unpause')
    await rig.expectAllInOrder()
  })
})

test('a transfer whose number the vault has paid under another id is set aside, and can be cancelled', async () => {
  const { begun: transfer, signed, release } = await rig.holdSigned()
  const digits = randomBytes(16).toString('hex')
  await settleElsewhere({ ...paymentsIn(signed.data)[0], transferId: `0x${digits}` })
  await rig.until(() => rig.openCases()).toMatchObject([{ kind: 'chain_diverged' }])
  expect((await rig.resolve((await rig.openCases())[0], 'resume')).status).toBe(200)
  release()
  await rig.until(() => rig.openCases()).toMatchObject([{ kind: 'transfer_error', transfer_id: transfer.id }])

  expect((await cancel(transfer)).status).toBe(202)
  await rig.expectRefunded(transfer, 'cancelled')
  const { breaks } = await rig.get('/v1/reconciliation')
  expect(breaks).toMatchObject([{ kind: 'settlement_unknown', transfer_id: `tr_${digits}` }])
  await rig.expectBooksTrue()
})
