import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { startRpcProxy } from '../../../test/support/rpc-proxy.ts'
import { useSaga } from '../../../test/support/saga.ts'
import { madeWhole } from '../../../test/support/saga-controls.ts'
import { answers, minute, second } from '../../../test/support/saga-fixtures.ts'
import { chainClient } from '../../../test/support/saga-stage.ts'
import { randomId } from '../../platform/ids.ts'
import { refused } from '../step.ts'
import { reserve } from '../steps/reserve.ts'

const saga = useSaga()

const unsettled = ['reserve', 'swap']
const refunded = [...unsettled, 'undo swap', 'undo reserve']
const waiting = { status: 'processing', step: 'settle', settlement: null }

async function cutOffFromNode() {
  const proxy = await startRpcProxy(saga.chain.rpcUrl)
  onTestFinished(proxy.stop)
  proxy.goDown()
  saga.services.chain = chainClient(saga.db, saga.chain, proxy.url)
}

async function expectRefunded(transfer, failure) {
  expect(await saga.progress(transfer)).toMatchObject({ status: 'compensated', failure })
  expect(await saga.story(transfer)).toEqual(refunded)
}

test('nothing is booked or paid out until the settlement is confirmed', async () => {
  const cohort = await saga.accept({}, {})
  await saga.work()
  expect(saga.rail.submit).not.toHaveBeenCalled()
  expect(await saga.story(cohort[0])).toEqual(unsettled)

  await saga.run()
  expect(await saga.statuses(cohort)).toEqual(['completed', 'completed'])
  expect(await saga.settled()).toEqual(cohort.map(({ id }) => id))
})

test.each([
  ['partner_blacklisted', /has blocked/, (partner) => saga.asOfficer('blacklister', 'blacklist', partner)],
  ['partner_not_listed', /not listed/, (partner) => saga.asOwner('setPartner', partner, false)],
])('%s is a refusal, and the sender is made whole', async (code, message, bar) => {
  await bar(saga.chain.partners.kenya)
  const [transfer] = await saga.send({})
  await expectRefunded(transfer, { step: 'settle', code, message: expect.stringMatching(message) })
  expect(await saga.funds(transfer)).toEqual(madeWhole)
})

test('a paused vault is waited out, with a case', async () => {
  await saga.asOwner('pause')
  const [transfer] = await saga.send({})
  expect(await saga.progress(transfer)).toMatchObject(waiting)
  expect(await saga.cases()).toMatchObject([{ kind: 'settlement_blocked', subject: 'vault_paused' }])

  await saga.asOwner('unpause')
  await saga.run(second)
  expect(await saga.statuses([transfer])).toEqual(['completed'])
})

test('a node that is unreachable gets a case only when one transfer has tried it nine times', async () => {
  await cutOffFromNode()
  await saga.send({})
  for (let tries = 1; tries < 7; tries++) await saga.run(5 * second)
  await saga.accept({})
  await saga.run(5 * second)
  expect(await saga.cases()).toEqual([])

  await saga.run(5 * second)
  expect(await saga.cases()).toMatchObject([{ kind: 'settlement_blocked', subject: 'node_unreachable' }])
})

test('a cancel during the simulation keeps that transfer out of the settlement, and the rest together', async () => {
  const [cancelled, ...others] = await saga.accept({}, {}, {})
  const { plan } = saga.services.chain
  vi.spyOn(saga.services.chain, 'plan').mockImplementationOnce(async (...call) => {
    await saga.cancel(cancelled)
    return plan(...call)
  })
  await saga.run()
  await expectRefunded(cancelled, { code: 'cancelled' })
  expect(await saga.settled()).toEqual(others.map(({ id }) => id))
  expect(await saga.nonce()).toBe(1)
})

describe('a cancelled transfer whose settlement reverted', () => {
  /** Leaves it, and another of its cohort, due to settle again. */
  async function afterRevert({ paused = false } = {}) {
    const cohort = await saga.accept({}, {})
    await saga.work()
    await saga.cancel(cohort[0])
    await saga.asOwner('pause')
    await saga.confirm()
    if (!paused) await saga.asOwner('unpause')
    return cohort
  }

  test('is refunded, and the rest of its cohort is sent again', async () => {
    const [cancelled, other] = await afterRevert()
    await saga.run()
    await expectRefunded(cancelled, { code: 'cancelled' })
    expect(await saga.settled()).toEqual([other.id])
  })

  test('is refunded while the vault is paused', async () => {
    const [cancelled] = await afterRevert({ paused: true })
    await saga.work()
    await expectRefunded(cancelled, { code: 'cancelled' })
  })

  test('is refunded if the vault has paid only another of its cohort', async () => {
    const [cancelled, other] = await afterRevert()
    await saga.settleElsewhere(other)
    await saga.work()
    await expectRefunded(cancelled, { code: 'cancelled' })
  })

  test('is refunded if the books show that its number paid another transfer', async () => {
    const [cancelled] = await afterRevert()
    await saga.settleElsewhere({ ...cancelled, id: randomId('tr') })
    await saga.reconcile()
    await saga.work()
    await expectRefunded(cancelled, { code: 'cancelled' })
  })

  test.each([
    ['the node is unreachable', cutOffFromNode],
    ['another key operates the vault', async () => saga.asOwner('setOperator', await saga.stranger())],
    ['the vault has paid it, unseen by the books', (transfer) => saga.settleElsewhere(transfer)],
  ])('is not refunded while %s', async (_name, cloud) => {
    const [cancelled] = await afterRevert()
    await cloud(cancelled)
    await saga.work()
    expect(await saga.progress(cancelled)).toMatchObject(waiting)
    expect(await saga.story(cancelled)).toEqual(unsettled)
  })
})

describe('a transfer that the vault has paid in someone else’s transaction', () => {
  async function paidElsewhere(...others) {
    const cohort = await saga.accept({}, ...others)
    await saga.settleElsewhere(cohort[0])
    return cohort
  }

  test('is parked until the books have its event, then takes that payment over, and holds up no other', async () => {
    const [paid, other] = await paidElsewhere({})
    await saga.work()
    const summary = expect.stringContaining('The vault has paid its number')
    expect(await saga.cases()).toMatchObject([{ kind: 'transfer_error', transferId: paid.id, summary }])

    await saga.reconcile()
    await saga.run(minute)
    expect(await saga.statuses([paid, other])).toEqual(['completed', 'completed'])
    expect(await saga.settled()).toEqual([paid.id, other.id])
  })

  test('is paid out even when it joins a payout that is under way', async () => {
    const [paid, other] = await paidElsewhere({})
    await saga.work()
    await saga.reconcile()
    saga.rail.submit.mockResolvedValueOnce(answers.unknown)
    await saga.run()
    await saga.run(minute)
    expect(await saga.statuses([paid, other])).toEqual(['completed', 'completed'])
    expect((await saga.timeline(other)).filter((line) => line === 'payout submitted')).toHaveLength(1)
  })

  test('is not refunded by a refusal before the settlement, unlike the rest of its cohort', async () => {
    const [paid, other] = await paidElsewhere({})
    await saga.reconcile()
    const refusing = vi
      .spyOn(reserve, 'execute')
      .mockImplementation(async (cohort) => cohort.map(() => refused('planted', 'Planted.')))
    onTestFinished(() => refusing.mockRestore())
    await saga.run()
    expect(await saga.statuses([paid, other])).toEqual(['processing', 'compensated'])
    const summary = expect.stringContaining('the chain shows that it was settled')
    expect(await saga.cases()).toMatchObject([{ kind: 'transfer_error', transferId: paid.id, summary }])
  })

  test('is unwound like any other when the rail rejects it', async () => {
    const [paid, other] = await paidElsewhere({})
    await saga.reconcile()
    saga.rail.submit.mockImplementationOnce(() => saga.freeze(paid).then(() => answers.rejected))
    await saga.run()
    expect(await saga.statuses([paid, other])).toEqual(['compensation_failed', 'completed'])
    expect(await saga.debtors()).toEqual(['kenya 1150193260'])
  })
})
