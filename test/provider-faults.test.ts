// The ways in which a real provider, or an operator, could make the gateway pay twice or say what is not so.
import { setTimeout as sleep } from 'node:timers/promises'
import { privateKeyToAccount } from 'viem/accounts'
import { describe, expect, test, vi } from 'vitest'
import { preflight } from '../gateway/app/config/preflight.ts'
import { drive } from '../gateway/saga/drive.ts'
import { askAboutAbandoned } from '../gateway/saga/notifications.ts'
import { defaultChainPolicy } from '../gateway/saga/settings.ts'
import { useSaga } from './support/saga.ts'
import { madeWhole } from './support/saga-controls.ts'
import { after, answers, hour, minute, scriptedRail, second } from './support/saga-fixtures.ts'

const saga = useSaga()

const keysOf = (method) => method.mock.calls.map(([payout]) => payout.key ?? payout)
const says = (answer, rail = saga.rail) => {
  for (const method of [rail.submit, rail.status, rail.recall]) method?.mockResolvedValue(answer)
}
const refusalOf = (work) =>
  work.then(
    () => 'no refusal',
    (error) => error.message,
  )

/** A payout whose provider has given only this answer for so long that it has a case. */
async function stuckOn(answer) {
  says(answer)
  const [transfer] = await saga.send({})
  await saga.run(15 * minute)
  await saga.run(minute)
  expect(await saga.cases()).toMatchObject([{ kind: 'payout_stuck', transferId: transfer.id }])
  return transfer
}

describe('a corridor’s provider is changed', () => {
  async function switchTo(rail, draining) {
    saga.services.settings.corridors.mpesa = { partner: 'kenya', rail, draining }
    await saga.reopenProviders()
  }
  const start = () => {
    const operator = privateKeyToAccount(saga.chain.operatorKey)
    const chain = { ...defaultChainPolicy, ...saga.chain, rpcUrls: [saga.chain.rpcUrl], operator }
    return preflight({ chain, connection: { db: saga.db }, settings: saga.services.settings })
  }

  test('an open payout stays with the provider that it was accepted for', async () => {
    const [old, next] = [saga.rail, scriptedRail('next')]
    says(answers.pending, old)
    const [before] = await saga.send({})
    const [acceptedOnly] = await saga.accept({})
    await switchTo(next, [{ partner: 'kenya', rail: old }])
    const [since] = await saga.send({})
    says(answers.paid, old)
    await saga.run(minute)

    expect([keysOf(next.submit), keysOf(next.status)]).toEqual([[`${since.id}:payout`], []])
    expect(keysOf(old.submit)).toEqual([`${before.id}:payout`, `${acceptedOnly.id}:payout`])
    expect(await saga.statuses([before, acceptedOnly, since])).toEqual(['completed', 'completed', 'completed'])
  })

  test('the gateway does not start until the old one is listed as draining, or has nothing open', async () => {
    const old = saga.rail
    says(answers.pending)
    await saga.send({})
    await switchTo(scriptedRail('next'))
    expect(await refusalOf(start())).toMatch(/corridors\.mpesa\.draining: .* belong to scripted-mpesa/)

    await switchTo(scriptedRail('next'), [{ partner: 'kenya', rail: old }])
    await start()
    says(answers.paid, old)
    await saga.run(minute)
    await switchTo(scriptedRail('next'))
    await start()
  })

  test('a process that lacks the old one asks nobody else, and leaves a case if no process has it', async () => {
    says(answers.pending)
    const [transfer] = await saga.send({})
    const next = scriptedRail('next')
    await switchTo(next)
    await saga.run(minute)
    expect(await saga.cases()).toEqual([])
    await saga.run(minute)
    expect(await saga.cases()).toMatchObject([{ kind: 'transfer_error', transferId: transfer.id }])
    expect([keysOf(next.submit), keysOf(next.status)]).toEqual([[], []])
  })

  test('the new one has no say in the old one’s payouts', async () => {
    says(answers.pending)
    const [transfer] = await saga.send({})
    await switchTo(scriptedRail('next'), [{ partner: 'kenya', rail: saga.rail }])
    await saga.tell(`${transfer.id}:payout`, answers.rejected, saga.services.providers.find('mpesa', 'next'))
    await saga.run()
    expect(await saga.statuses([transfer])).toEqual(['processing'])
  })
})

describe('an operator decides', () => {
  test('a refund is refused while the provider says pending', async () => {
    const transfer = await stuckOn(answers.pending)
    expect(await refusalOf(saga.resolve('refund'))).toMatch(/scripted-mpesa says that this payout is pending/)
    await saga.run(minute)
    expect(await saga.statuses([transfer])).toEqual(['processing'])
    expect(await saga.cases()).toHaveLength(1)
  })

  test('a refund is dropped if the provider, silent until then, says pending', async () => {
    const transfer = await stuckOn(answers.unknown)
    await saga.resolve('refund')
    says(answers.pending)
    await saga.run(10 * second)
    expect(await saga.progress(transfer)).toMatchObject({ status: 'processing', payout: { kind: 'accepted' } })

    says(answers.unknown)
    await saga.run(minute)
    expect(await saga.statuses([transfer])).toEqual(['processing'])

    await saga.tell(`${transfer.id}:payout`, answers.failed)
    await saga.run(minute)
    expect(await saga.funds(transfer)).toEqual(madeWhole)
    expect(saga.rail.submit).toHaveBeenCalledOnce()
  })

  test('a refund submits nothing, though the provider has just said that it has no record', async () => {
    const transfer = await stuckOn(answers.unknown)
    says(answers.not_found)
    await saga.resolve('refund')
    await saga.run(10 * second)
    expect(await saga.funds(transfer)).toEqual(madeWhole)
    expect(saga.rail.submit).toHaveBeenCalledOnce()
  })

  test('a cancel is taken while a refund waits', async () => {
    const transfer = await stuckOn(answers.unknown)
    await saga.resolve('refund')
    expect(await saga.cancel(transfer)).toEqual(['pending'])
    await saga.run(10 * second)
    expect((await saga.progress(transfer)).failure.code).toBe('cancelled')
  })

  test('paid, and the provider then denies it, which opens a case', async () => {
    const transfer = await stuckOn(answers.unknown)
    await saga.resolve('paid', { receipt: 'BANK-4711' })
    await saga.run()
    await saga.tell(`${transfer.id}:payout`, answers.rejected)
    expect(await saga.cases()).toMatchObject([{ kind: 'provider_alert', transferId: transfer.id }])
  })

  test.each([
    ['is asked later', () => askAboutAbandoned(saga.services)],
    ['calls back', ({ id }) => saga.tell(`${id}:payout`, answers.paid)],
  ])('a provider that pays after a refund, and %s, is a booked loss with a case', async (_, hear) => {
    const transfer = await stuckOn(answers.unknown)
    await saga.resolve('refund')
    await saga.run(10 * second)
    expect(await saga.debtors()).toEqual(['kenya 1150193260'])

    says(answers.paid)
    for (let times = 0; times < 2; times++) {
      saga.nowMs += hour
      await hear(transfer)
    }
    expect((await saga.story(transfer)).slice(-2)).toEqual(['undo reserve', 'payout_loss'])
    expect(await saga.entries(transfer, 'payout_loss')).toEqual([
      'debit expenses:payout-loss 1150.193260 USDC',
      'credit assets:receivable:kenya 1150.193260 USDC',
    ])
    expect(await saga.debtors()).toEqual(['kenya 0'])
    expect(await saga.funds(transfer)).toEqual(madeWhole)
    expect(await saga.cases()).toMatchObject([{ kind: 'paid_after_refund', evidence: { receipt: 'R1' } }])
  })

  test('paid needs the provider’s receipt, and the reason never stands in for it', async () => {
    const transfer = await stuckOn(answers.unknown)
    for (const receipt of [undefined, ''])
      expect(await refusalOf(saga.resolve('paid', { receipt }))).toMatch(/Give the provider’s receipt/)

    await saga.resolve('paid', { receipt: 'BANK-4711' })
    await saga.run()
    expect(await saga.progress(transfer)).toMatchObject({ status: 'completed', payout: { receipt: 'BANK-4711' } })
  })
})

describe('a provider is slow', () => {
  test('a second worker does not ask about a key that the first is still asking about', async () => {
    const answer = []
    saga.rail.submit.mockImplementation(() => new Promise((give) => answer.push(give)))
    const [transfer] = await saga.accept({})
    const first = saga.run()
    await expect.poll(() => answer, { timeout: 30_000 }).toHaveLength(1)

    const second = drive(saga.services, [{ cohort: [transfer.sequence], dueAt: 0 }])
    // It leaves a job for later, and ends.
    await expect.poll(() => saga.jobs.length > 0 || answer.length > 1, { timeout: 30_000 }).toBe(true)
    const calls = answer.length + saga.rail.status.mock.calls.length
    for (const give of answer) give(answers.paid)
    await Promise.allSettled([first, second])
    expect(calls).toBe(1)
    expect(await saga.statuses([transfer])).toEqual(['completed'])
  })

  test('each call has a deadline of its own, however many wait before it', async () => {
    Object.assign(saga.rail, { concurrencyMax: 1, timeoutMs: 1_000 })
    await saga.reopenProviders()
    saga.rail.submit.mockImplementation(() => sleep(900, answers.paid))
    const transfers = await saga.send({}, {})
    expect(await saga.statuses(transfers)).toEqual(['completed', 'completed'])
  })

  test('a call past its deadline is aborted, and the key is asked about before it is sent again', async () => {
    saga.rail.timeoutMs = 20
    await saga.reopenProviders()
    saga.rail.submit.mockImplementation((_, { signal }) => new Promise((_give, fail) => (signal.onabort = fail)))
    saga.rail.status.mockResolvedValue(answers.paid)
    const [transfer] = await saga.send({})
    expect(await saga.progress(transfer)).toMatchObject({ status: 'processing', retry: { cause: 'no_answer' } })
    await saga.run(second)
    expect(await saga.statuses([transfer])).toEqual(['completed'])
    expect(saga.rail.submit).toHaveBeenCalledOnce()
  })
})

test('a conflict is neither completed nor refunded, whatever the key’s other payment comes to', async () => {
  saga.rail.submit.mockResolvedValue(answers.conflict)
  saga.rail.status.mockResolvedValue(answers.paid)
  const [transfer] = await saga.send({})
  await saga.run(hour)
  await saga.tell(`${transfer.id}:payout`, answers.paid)
  await saga.tell(`${transfer.id}:payout`, answers.rejected)
  expect(await saga.progress(transfer)).toMatchObject({ status: 'processing', payout: { kind: 'conflict' } })
  expect(await saga.cases()).toMatchObject([{ kind: 'payout_stuck', summary: expect.stringContaining('another') }])
  expect(await saga.cancel(transfer)).toEqual(['too_late'])

  await saga.resolve('refund')
  await saga.run(10 * second)
  expect(await saga.funds(transfer)).toEqual(madeWhole)
})

test('a cancel is too late once a provider that cannot recall has the payout', async () => {
  saga.rail.recall = undefined
  says(answers.pending)
  const [transfer] = await saga.send({})
  expect(await saga.cancel(transfer)).toEqual(['too_late'])
  says(answers.paid)
  await saga.run(minute)
  expect(await saga.statuses([transfer])).toEqual(['completed'])
})

test('a cancel after an unanswered call waits for a person, if the provider can neither find nor close the key', async () => {
  saga.rail.recall = undefined
  saga.rail.submit.mockResolvedValue(answers.unknown)
  const [transfer] = await saga.send({})
  expect(await saga.cancel(transfer)).toEqual(['pending'])
  await saga.run(hour)
  expect(await saga.cases()).toMatchObject([{ kind: 'payout_stuck', summary: expect.stringContaining('may still') }])
  await saga.resolve('refund')
  await saga.run(10 * second)
  expect(await saga.funds(transfer)).toEqual(madeWhole)
  expect(saga.rail.submit).toHaveBeenCalledOnce()
})

test('a provider that has forgotten what it accepted is not sent it again', async () => {
  saga.rail.submit.mockResolvedValue(answers.pending)
  const [transfer] = await saga.send({})
  await saga.run(minute)
  await saga.run(minute)
  expect(saga.rail.submit).toHaveBeenCalledOnce()
  expect(await saga.cases()).toMatchObject([{ transferId: transfer.id, summary: expect.stringContaining('no record') }])
})

describe('an attempt fails', () => {
  test('and the next has a key of its own, with no second settlement', async () => {
    saga.rail.submit.mockResolvedValueOnce(answers.failed)
    const [transfer] = await saga.send({})
    await saga.run(second)
    expect(saga.rail.submit.mock.calls.map(([{ key, attempt }]) => [key, attempt])).toEqual([
      [`${transfer.id}:payout`, 1],
      [`${transfer.id}:payout:2`, 2],
    ])
    expect(await saga.story(transfer)).toEqual(['reserve', 'swap', 'settle', 'payout'])
    expect(await saga.settled()).toEqual([transfer.id])
  })

  async function failFiveTimes() {
    saga.rail.submit.mockResolvedValue(answers.failed)
    const [transfer] = await saga.send({})
    for (const seconds of [1, 5, 25, 125]) await saga.run(seconds * second)
    expect(new Set(keysOf(saga.rail.submit)).size).toBe(5)
    return transfer
  }

  test('five times, and the sender is refunded', async () => {
    const transfer = await failFiveTimes()
    const failure = { code: 'payout_failed', nativeCode: 'UNSPECIFIED' }
    expect(await saga.progress(transfer)).toMatchObject({ status: 'compensated', failure })
    expect(await saga.funds(transfer)).toEqual(madeWhole)
    expect(await saga.cases()).toEqual([])
  })

  test('for the last time, but a sixth that a restored database has forgotten was paid', async () => {
    await saga.restoreAt(after(hour))
    saga.rail.recall.mockImplementation(async ({ key }) => (key.endsWith(':6') ? answers.paid : answers.failed))
    expect(await saga.statuses([await failFiveTimes()])).toEqual(['completed'])
  })

  test('and a cancel before the next is honoured, even by a provider that cannot recall', async () => {
    saga.rail.recall = undefined
    saga.rail.submit.mockResolvedValue(answers.failed)
    const [transfer] = await saga.send({})
    expect(await saga.cancel(transfer)).toEqual(['will_unwind'])
    await saga.run(hour)
    expect(saga.rail.submit).toHaveBeenCalledOnce()
    expect(await saga.funds(transfer)).toEqual(madeWhole)
  })

  test('and late news that it was not paid does not touch the next', async () => {
    saga.rail.submit.mockResolvedValueOnce(answers.failed).mockResolvedValue(answers.pending)
    const [transfer] = await saga.send({})
    await saga.run(second)
    for (const answer of [answers.failed, answers.rejected]) await saga.tell(`${transfer.id}:payout`, answer)
    expect((await saga.progress(transfer)).attempts).toMatchObject([{ state: 'failed' }, { state: 'accepted' }])
  })
})

describe('many are submitted at once', () => {
  async function sendThree(submitMany) {
    Object.assign(saga.rail, { submitMany: vi.fn(submitMany), submitManyMax: 2 })
    await saga.reopenProviders()
    return saga.send({}, {}, {})
  }

  test('in requests of the adapter’s size, and each gets its own answer', async () => {
    const transfers = await sendThree(async (payouts) => [answers.paid, answers.rejected].slice(0, payouts.length))
    expect(saga.rail.submitMany.mock.calls.map(([payouts]) => payouts.length)).toEqual([2, 1])
    expect(await saga.statuses(transfers)).toEqual(['completed', 'compensated', 'completed'])
  })

  test('and a list of the wrong length is believed for none', async () => {
    const transfers = await sendThree(async () => [answers.rejected])
    expect(await saga.statuses(transfers)).toEqual(['processing', 'processing', 'compensated'])
  })
})
