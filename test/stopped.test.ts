// What was stopped is not paid, what was paid is not paid again, and the timeline says what happened.
import { describe, expect, test } from 'vitest'
import { rescreenTransfers } from '../gateway/operations/list-changes.ts'
import { askAboutAbandoned, takeNotification } from '../gateway/saga/notifications.ts'
import { readStatement } from '../gateway/saga/read-statements.ts'
import { money } from '../ledger/index.ts'
import { useSaga } from './support/saga.ts'
import { madeWhole } from './support/saga-controls.ts'
import { answers, hour, minute, second } from './support/saga-fixtures.ts'

const saga = useSaga()

const orders = (count) => Array(count).fill({})
const submitted = () => saga.rail.submit.mock.calls.map(([{ key }]) => key)
const keyOf = ({ id }, attempt = 1) => `${id}:payout${attempt > 1 ? `:${attempt}` : ''}`
const says = (answer) => {
  for (const method of [saga.rail.submit, saga.rail.status, saga.rail.recall]) method?.mockResolvedValue(answer)
}
async function recover(recall = answers.recalled) {
  saga.rail.submit.mockClear().mockResolvedValue(answers.paid)
  saga.rail.status.mockResolvedValue(answers.not_found)
  saga.rail.recall?.mockResolvedValue(recall)
  for (let rounds = 0; rounds < 3; rounds++) await saga.probe().then(() => saga.run(minute))
}

describe('a new list names a recipient whose payout is settled and not sent', () => {
  const name = 'Ivan Petrovich Sidorov'

  test.each([
    ['a rate limit', answers.throttled],
    ['an outage', answers.unavailable],
  ])('behind %s, it goes to review and the rest are paid', async (_, answer) => {
    says(answer)
    const transfers = await saga.send(...orders(39), { name })
    await saga.list(name)
    await recover()
    expect(await saga.statuses(transfers)).toEqual([...Array(39).fill('completed'), 'in_review'])
    expect(submitted()).not.toContain(keyOf(transfers[39]))

    await saga.resolve('approve', { kind: 'review' })
    await saga.run()
    expect(await saga.statuses(transfers.slice(39))).toEqual(['completed'])
  })

  test('in the middle of its cohort, it is stopped though the calls before it have left', async () => {
    saga.rail.concurrencyMax = 1
    await saga.reopenProviders()
    saga.rail.submit.mockImplementationOnce(() => saga.list(name).then(() => answers.paid))
    const transfers = await saga.send({}, {}, { name })
    expect(await saga.statuses(transfers)).toEqual(['completed', 'completed', 'in_review'])
  })

  test('after an unanswered call, a rejection is no cancel either', async () => {
    saga.rail.submit.mockResolvedValue(answers.unknown)
    const [transfer] = await saga.send({ name })
    await saga.list(name)
    await saga.run(minute)
    await saga.resolve('reject', { kind: 'review' })
    await saga.run()
    expect(await saga.statuses([transfer])).toEqual(['rejected'])
    expect((await saga.timeline(transfer)).join()).not.toContain('cancel')
  })

  test('after a failed attempt, compliance hears at once, and its rejection is no cancel', async () => {
    saga.rail.submit.mockResolvedValueOnce({ ...answers.failed, retryAfterMs: hour })
    const [transfer] = await saga.send({ name })
    await saga.list(name)
    await rescreenTransfers(saga.services)
    await saga.resolve('reject', { kind: 'review' })
    await saga.run(hour)
    expect(await saga.progress(transfer)).toMatchObject({ status: 'rejected', failure: { code: 'screening_rejected' } })
    expect((await saga.timeline(transfer)).join()).not.toContain('cancel')
    expect(await saga.funds(transfer)).toEqual(madeWhole)
    expect(submitted()).toHaveLength(1)
  })
})

describe('a cancel', () => {
  test.each(['can', 'cannot'])('stops all that wait behind a call, where the adapter %s recall', async (can) => {
    Object.assign(saga.rail, { concurrencyMax: 1 }, can === 'cannot' && { recall: undefined })
    await saga.reopenProviders()
    saga.rail.recall?.mockResolvedValue(answers.throttled)
    const transfers = await saga.accept(...orders(6))
    const told = []
    saga.rail.submit.mockImplementationOnce(async () => {
      for (const transfer of transfers.slice(1)) told.push(...(await saga.cancel(transfer)))
      return answers.paid
    })
    await saga.run()
    expect(told).toEqual(Array(5).fill('will_unwind'))
    expect(await saga.statuses(transfers)).toEqual(['completed', ...Array(5).fill('compensated')])
    expect(submitted()).toHaveLength(1)
  })

  test.each(['can', 'cannot'])('holds while a provider that %s recall is unreachable, and after', async (can) => {
    if (can === 'cannot') saga.rail.recall = undefined
    says(answers.unknown)
    const transfers = await saga.send(...orders(30))
    for (const transfer of transfers) expect(await saga.cancel(transfer)).not.toEqual(['too_late'])
    await recover()
    expect(submitted()).toEqual([])
    expect(await saga.statuses(transfers)).not.toContain('completed')
  })

  test('holds when the provider comes back with no record of the key, and cannot close it', async () => {
    says(answers.unknown)
    const transfers = await saga.send(...orders(30))
    for (const transfer of transfers) expect(await saga.cancel(transfer)).toEqual(['pending'])
    await recover(answers.not_found)
    expect(submitted()).toEqual([])
  })

  test('of a payout in review is carried out when its provider is back', async () => {
    const name = 'Ivan Petrovich Sidorov'
    saga.rail.submit.mockResolvedValue(answers.unknown)
    const [transfer] = await saga.send({ name })
    await saga.list(name)
    await saga.run(minute)
    says(answers.unauthorized)
    await saga.send({})
    expect(await saga.cancel(transfer)).toEqual(['pending'])
    await recover()
    expect(await saga.funds(transfer)).toEqual(madeWhole)
  })

  test('that the provider cannot confirm, since it has no record of the key, still stops the payout', async () => {
    says(answers.unknown)
    const [transfer] = await saga.send({})
    says(answers.not_found)
    expect(await saga.cancel(transfer)).toEqual(['pending'])
    await recover()
    expect(submitted()).toEqual([])
    expect(await saga.funds(transfer)).toEqual(madeWhole)
  })

  test('that comes too late stands in the timeline as that, and no further attempt follows it', async () => {
    says(answers.pending)
    const [paid, failed] = await saga.send({}, {})
    for (const transfer of [paid, failed]) expect(await saga.cancel(transfer)).toEqual(['too_late'])
    await saga.tell(keyOf(paid), answers.paid)
    await saga.tell(keyOf(failed), answers.failed)
    await recover()
    expect((await saga.timeline(paid)).filter((line) => line.includes('cancel'))).toEqual([
      'payout cancel_requested',
      'payout cancel_too_late',
    ])
    expect(await saga.progress(failed)).toMatchObject({ status: 'compensated', failure: { code: 'payout_failed' } })
    expect(submitted()).toEqual([])
  })

  describe('of a payout that a restored database shows as unsent', () => {
    async function restoredUnsent() {
      await saga.pause()
      const [transfer] = await saga.accept({})
      await saga.resume()
      await saga.work()
      await saga.pause()
      await saga.run()
      await saga.restoreAt(Date.now() + 1_000 * hour)
      return transfer
    }

    test('is too late if the lost copy has paid it', async () => {
      const transfer = await restoredUnsent()
      says(answers.paid)
      expect(await saga.cancel(transfer)).toEqual(['too_late'])
      expect(await saga.statuses([transfer])).toEqual(['completed'])
    })

    test('has the key closed against the lost copy’s call before the refund', async () => {
      const transfer = await restoredUnsent()
      saga.rail.status.mockResolvedValue(answers.not_found)
      expect(await saga.cancel(transfer)).toEqual(['will_unwind'])
      expect(saga.rail.recall.mock.calls.map(([{ key }]) => key)).toEqual([keyOf(transfer)])
      await saga.run()
      expect(await saga.funds(transfer)).toEqual(madeWhole)
      expect(await saga.timeline(transfer)).not.toContain('payout submitted')
    })

    test.each([
      ['an operator’s refund', () => saga.resolve('refund', { kind: 'payout_stuck' }), 'compensated'],
      ['an operator’s receipt', () => saga.resolve('paid', { kind: 'payout_stuck', receipt: 'R1' }), 'completed'],
      ['the lost call, which is paid', () => says(answers.paid), 'completed'],
    ])('waits, if the key cannot be closed, for %s', async (_, then, status) => {
      saga.rail.recall = undefined
      const transfer = await restoredUnsent()
      says(answers.not_found)
      expect(await saga.cancel(transfer)).toEqual(['pending'])
      await saga.resume()
      await saga.run(hour)
      expect(await saga.statuses([transfer])).toEqual(['processing'])
      expect(await saga.cases()).toMatchObject([{ kind: 'payout_stuck', summary: expect.stringContaining('restore') }])

      await then()
      await saga.run(minute)
      expect(await saga.statuses([transfer])).toEqual([status])
      expect(await saga.cases()).toEqual([])
      expect(submitted()).toEqual([])
    })
  })
})

describe.each([
  ['a callback', (transfer) => saga.tell(keyOf(transfer), answers.paid)],
  [
    'a statement',
    (transfer) => {
      const line = { kind: 'paid', key: keyOf(transfer), receipt: 'R1', amount: transfer.receive, at: new Date() }
      saga.rail.lines.push(line)
      return readStatement(saga.services, saga.provider)
    },
  ],
])('%s says that a failed attempt was paid', (_, hear) => {
  async function failOnce(then = answers.paid) {
    saga.rail.submit.mockResolvedValueOnce(answers.failed).mockResolvedValue({ ...then, receipt: 'R2' })
    return (await saga.send({}))[0]
  }

  test('during the back-off: it is the payment, and neither a cancel nor another attempt follows', async () => {
    const transfer = await failOnce()
    await hear(transfer)
    expect(await saga.cancel(transfer)).toEqual(['too_late'])
    await saga.run(hour)
    expect(await saga.progress(transfer)).toMatchObject({ status: 'completed', payout: { receipt: 'R1' } })
    expect(submitted()).toHaveLength(1)
    expect(await saga.cases()).toEqual([])
  })

  test('while the next is open: that one is recalled', async () => {
    const transfer = await failOnce(answers.pending)
    await saga.run(second)
    await hear(transfer)
    await saga.run()
    expect(saga.rail.recall.mock.calls).toMatchObject([[{ key: keyOf(transfer, 2) }, {}]])
    expect(await saga.story(transfer)).toEqual(['reserve', 'swap', 'settle', 'payout'])
  })

  test('after the next was paid: the second payment is a booked loss, with a case', async () => {
    const transfer = await failOnce()
    await saga.run(second)
    for (let times = 0; times < 2; times++) await hear(transfer)
    expect(await saga.story(transfer)).toEqual(['reserve', 'swap', 'settle', 'payout', 'payout_loss'])
    expect(await saga.cases()).toMatchObject([{ kind: 'paid_twice', evidence: { receipts: ['R1', 'R2'] } }])

    for (let times = 0; times < 2; times++)
      await saga.tell(keyOf(transfer), { ...answers.returned, charge: money(500_00n, 'KES') })
    expect((await saga.story(transfer)).slice(5)).toEqual(['return_charge', 'payout_loss_returned'])
    expect(await saga.statuses([transfer])).toEqual(['completed'])
  })

  test('after a cancel has refunded the sender: it is a booked loss, with a case', async () => {
    const transfer = await failOnce()
    await saga.cancel(transfer)
    await saga.run()
    await hear(transfer)
    expect((await saga.story(transfer)).at(-1)).toBe('payout_loss')
    expect(await saga.cases()).toMatchObject([{ kind: 'paid_after_refund' }])
  })
})

test('news that has both a rejection and a payment is a payment', async () => {
  says(answers.pending)
  const [transfer] = await saga.send({})
  const results = [answers.rejected, answers.paid].map((answer) => ({ key: keyOf(transfer), answer }))
  await takeNotification(saga.services, saga.provider, { results })
  expect(await saga.statuses([transfer])).toEqual(['completed'])
})

test('a callback that names a failed key is followed up until the provider answers, and the next attempt waits', async () => {
  saga.rail.submit.mockResolvedValueOnce(answers.failed)
  const [transfer] = await saga.send({})
  saga.rail.status.mockResolvedValueOnce(answers.throttled).mockResolvedValue(answers.paid)
  await takeNotification(saga.services, saga.provider, { keys: [keyOf(transfer)] })
  await saga.run(minute)
  await askAboutAbandoned(saga.services)
  await saga.run(hour)
  expect(await saga.statuses([transfer])).toEqual(['completed'])
  expect(submitted()).toHaveLength(1)
})
