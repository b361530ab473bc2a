import { describe, expect, test } from 'vitest'
import { money } from '../../ledger/index.ts'
import { useSaga } from '../../test/support/saga.ts'
import { madeWhole } from '../../test/support/saga-controls.ts'
import { answers, hour, minute, second } from '../../test/support/saga-fixtures.ts'

const saga = useSaga()

/** Each has a sender and a wallet of its own. */
const orders = (count, order = {}) =>
  Array.from({ length: count }, (_, index) => ({ account: { phone: `+25471234560${index}` }, ...order }))
const says = (answer) => {
  for (const method of [saga.rail.submit, saga.rail.status]) method.mockResolvedValue(answer)
}
const recovers = () => {
  saga.rail.submit.mockResolvedValue(answers.paid)
  saga.rail.status.mockResolvedValue(answers.not_found)
}
const callCount = () => saga.rail.submit.mock.calls.length + saga.rail.status.mock.calls.length
const short = { kind: 'failed', code: 'float_low', nativeCode: '1', isOutage: true }
const kinds = async () => (await saga.cases()).map(({ kind }) => kind)
async function probeAfter(ms) {
  await saga.run(ms)
  await saga.probe()
  await saga.run()
}

describe('a provider that stops answering', () => {
  async function takeDown(count = 6) {
    says(answers.unavailable)
    const transfers = await saga.send(...orders(count))
    expect(await saga.cases()).toMatchObject([{ kind: 'rail_down', subject: 'scripted-mpesa' }])
    return transfers
  }

  test('gets one case and only probes, nothing more is settled for it, and other rails go on', async () => {
    const caught = await takeDown()
    const calls = callCount()
    const [waiting, other] = await saga.send({}, { rail: 'sepa_instant' })
    await saga.run(hour)
    await saga.run(hour)
    expect(callCount()).toBe(calls)

    await saga.probe()
    // A key that nobody has is asked about, and no payout is tried until that gets an answer.
    expect(callCount()).toBe(calls + 1)
    expect(await kinds()).toEqual(['rail_down'])
    expect(await saga.settled()).toEqual([...caught, other].map(({ id }) => id))
    expect(await saga.progress(waiting)).toMatchObject({ step: 'settle', retry: { cause: 'rail_down' } })
    expect(await saga.statuses([other])).toEqual(['completed'])
  })

  test('comes back by itself, and each payout is made under its first key', async () => {
    const transfers = [...(await takeDown()), ...(await saga.send({}))]
    recovers()
    for (let probes = 0; probes < 2; probes++) await probeAfter(second)
    expect(await saga.statuses(transfers)).toEqual(Array(7).fill('completed'))
    expect(await saga.cases()).toEqual([])
    expect(new Set(saga.rail.submit.mock.calls.map(([{ attempt }]) => attempt))).toEqual(new Set([1]))
  })

  test('for good leaves an operator a case for each payout, on request', async () => {
    await takeDown(5)
    await saga.run(minute)
    await saga.resolve('escalate')
    expect(await kinds()).toEqual(Array(5).fill('payout_stuck'))
  })

  test('is not kept down by one payout that always fails, which is then refunded', async () => {
    const [doomed, ...recalled] = await takeDown(5)
    for (const { id } of recalled) await saga.tell(`${id}:payout`, answers.recalled)
    saga.rail.status.mockResolvedValue(answers.not_found)
    saga.rail.submit.mockResolvedValue({ kind: 'failed', code: 'rail_unavailable', nativeCode: '91' })
    await saga.probe()
    expect(await saga.cases()).toEqual([])
    for (let attempts = 0; attempts < 5; attempts++) await saga.run(hour)
    expect(await saga.funds(doomed)).toEqual(madeWhole)
  })

  test('about four payouts, however often, is not down', async () => {
    says(answers.unknown)
    await saga.send(...orders(4))
    for (let looks = 0; looks < 3; looks++) await saga.run(minute)
    expect(await saga.cases()).toEqual([])
  })
})

describe('a provider that answers, and fails every payout that is open', () => {
  const failed = { kind: 'failed', code: 'rail_unavailable', nativeCode: '91' }

  test.each([
    ['fail', failed],
    ['are turned away', answers.unavailable],
    ['get no answer', answers.unknown],
  ])('is up once it pays another, if its first five always %s', async (_, answer) => {
    saga.rail.status.mockResolvedValue(answers.not_found)
    saga.rail.submit.mockImplementation(async ({ recipient }) =>
      recipient.name === 'Ida Doomed' ? answer : answers.paid,
    )
    await saga.send(...orders(5, { name: 'Ida Doomed' }))
    const healthy = await saga.send({}, {}, {})
    expect(await kinds()).toEqual(['rail_down'])
    expect(await saga.settled()).toHaveLength(5)

    await probeAfter(second)
    expect((await saga.statuses(healthy)).sort()).toEqual(['completed', 'processing', 'processing'])
    await probeAfter(second)
    expect(await saga.statuses(healthy)).toEqual(Array(3).fill('completed'))
    await probeAfter(minute)
    expect(await saga.cases()).toEqual([])
  })

  test('is sent one more transfer at a time, less and less often, if it fails those too', async () => {
    saga.rail.status.mockResolvedValue(answers.not_found)
    saga.rail.submit.mockResolvedValue(failed)
    const transfers = [...(await saga.send(...orders(5))), ...(await saga.send(...orders(5)))]
    const settled = []
    for (let seconds = 0; seconds < 8; seconds++) {
      await probeAfter(second)
      settled.push((await saga.settled()).length)
    }
    expect(settled).toEqual([6, 7, 7, 8, 8, 8, 8, 9])
    expect(await kinds()).toEqual(['rail_down'])
    expect(await saga.statuses(transfers)).toEqual(Array(10).fill('processing'))
  })
})

test.each([
  ['has paid it', second, answers.paid],
  ['has not failed it for two minutes', 2 * minute, answers.pending],
])('a provider without float is not up on accepting a payout, but once it %s', async (_, ms, answer) => {
  saga.rail.submit.mockResolvedValue(answers.pending)
  saga.rail.status.mockResolvedValue(short)
  await saga.send({})
  await saga.run(second)
  const [{ id }] = await saga.cases()
  await saga.run(second)
  await saga.send({})
  for (let probes = 0; probes < 4; probes++) {
    await saga.probe()
    await saga.work()
    if (probes === 1) await saga.run(second).then(() => saga.run(second))
    expect(await saga.cases()).toMatchObject([{ id, evidence: { cause: 'float_low' } }])
  }
  expect(saga.rail.submit).toHaveBeenCalledTimes(3)
  expect(await saga.settled()).toHaveLength(1)

  says(answer)
  await saga.run(ms)
  await saga.probe()
  await saga.run()
  expect(await saga.cases()).toEqual([])
  expect(await saga.settled()).toHaveLength(2)
})

test('a provider that only limits our calls is not down', async () => {
  says(answers.throttled)
  await saga.send(...orders(6))
  await saga.run(minute)
  expect(await saga.cases()).toEqual([])
})

test('refused credentials take a provider down at once, and refund nobody', async () => {
  says(answers.unauthorized)
  const [transfer] = await saga.send({})
  await saga.probe()
  await saga.run(hour)
  expect(await saga.cases()).toMatchObject([{ kind: 'rail_down', evidence: { cause: 'unauthorized' } }])
  expect(await saga.statuses([transfer])).toEqual(['processing'])
})

test('attempts that fail for want of float do not use up a payout’s five', async () => {
  saga.rail.submit.mockResolvedValue(short)
  const [transfer] = await saga.send({})
  for (let probes = 0; probes < 6; probes++) await probeAfter(5 * minute)
  expect(await kinds()).toEqual(['float_low'])
  expect((await saga.progress(transfer)).attempts).toHaveLength(7)

  recovers()
  await probeAfter(5 * minute)
  expect(await saga.statuses([transfer])).toEqual(['completed'])
})

test.each([
  ['fails', short],
  ['turns away', { ...short, kind: 'try_later' }],
])('a payout that a provider %s for want of float waits alone, and can be cancelled', async (_, answer) => {
  saga.rail.submit.mockImplementation(async ({ amount }) => (amount.amount > 100_000_00n ? answer : answers.paid))
  const [large] = await saga.send({})
  const [small, larger] = await saga.send({ receive: money(1_500_00n, 'KES') }, { receive: money(200_000_00n, 'KES') })
  expect(await saga.statuses([large, small, larger])).toEqual(['processing', 'completed', 'processing'])
  expect(await saga.settled()).toEqual([large.id, small.id])
  expect(await kinds()).toEqual(['float_low'])

  for (const transfer of [large, larger]) expect(await saga.cancel(transfer)).toEqual(['will_unwind'])
  await probeAfter(second)
  expect(await saga.funds(large)).toEqual(madeWhole)
  expect(await kinds()).toEqual([])
})

test.each([
  ['whose operator is closed', answers.unavailable],
  ['whose wallet is full until tomorrow', { ...answers.try_later, retryAfterMs: 9 * hour }],
])('after a top-up, the smallest payout, %s, holds up no other', async (_, answer) => {
  saga.rail.submit.mockResolvedValue({ ...short, kind: 'try_later' })
  const [small, ...rest] = await saga.send(...[100n, 200n, 300n].map((kes) => ({ receive: money(kes * 100n, 'KES') })))
  saga.rail.submit.mockImplementation(async ({ transferId }) => (transferId === small.id ? answer : answers.paid))
  for (let probes = 0; probes < 4; probes++) await probeAfter(5 * minute)
  expect(await saga.statuses(rest)).toEqual(['completed', 'completed'])
})

test.each([
  ['fails', { kind: 'failed', code: 'rail_unavailable', nativeCode: '91' }],
  ['turns away', answers.unavailable],
  ['leaves unanswered', answers.unknown],
])('payouts to one dead bank, which a provider %s, stop nobody else', async (_, answer) => {
  saga.rail.submit.mockImplementation(async ({ recipient }) =>
    recipient.name === 'Ida Doomed' ? answer : answers.paid,
  )
  for (let times = 0; times < 2; times++) {
    await saga.send(...Array(6).fill({ name: 'Ida Doomed' }))
    await saga.run(minute)
    expect(await saga.statuses(await saga.send({}))).toEqual(['completed'])
  }
  expect(await saga.cases()).toEqual([])
})

describe('a pause', () => {
  test('settles and submits nothing, follows what was submitted, and lets the rest be cancelled', async () => {
    says(answers.pending)
    const [submitted] = await saga.send({})
    const [settling] = await saga.accept({})
    await saga.work()
    await saga.pause('mpesa')
    const [unsettled, cancelled, other] = await saga.send({}, {}, { rail: 'sepa_instant' })
    expect(await saga.cancel(cancelled)).toEqual(['will_unwind'])
    says(answers.paid)
    await saga.run(hour)

    expect(await saga.statuses([submitted, other, cancelled])).toEqual(['completed', 'completed', 'compensated'])
    expect(await saga.progress(settling)).toMatchObject({ step: 'payout', payout: { kind: 'unsent' } })
    expect(await saga.settled()).toEqual([submitted.id, settling.id, other.id])
    expect(saga.rail.submit).toHaveBeenCalledOnce()
    expect(await saga.cases()).toEqual([])

    await saga.resume('mpesa')
    await saga.probe()
    await saga.run()
    expect(await saga.statuses([settling, unsettled])).toEqual(['completed', 'completed'])
    expect(await saga.funds(cancelled)).toEqual(madeWhole)
  })

  test('of one rail outlasts a pause of everything', async () => {
    await saga.pause('all')
    await saga.pause('mpesa')
    const transfers = await saga.send({}, { rail: 'sepa_instant' })
    expect(await saga.settled()).toEqual([])
    await saga.resume('all')
    await saga.probe()
    await saga.run()
    expect(await saga.statuses(transfers)).toEqual(['processing', 'completed'])
  })
})
