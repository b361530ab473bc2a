import { describe, expect, test, vi } from 'vitest'
import { useSaga } from '../../test/support/saga.ts'
import { madeWhole } from '../../test/support/saga-controls.ts'
import { after, answers, hour, minute, second } from '../../test/support/saga-fixtures.ts'
import { screeningsOf } from '../records/screenings.ts'
import { Halted } from './step.ts'
import { reserve } from './steps/reserve.ts'

const saga = useSaga()

const rateLockMs = 72 * hour
const forward = ['reserve', 'swap', 'settle']
const unwound = [...forward, 'undo settle', 'recovery_due', 'undo swap', 'undo reserve']
const failed = (status, failure) => ({ status, dueAt: null, failure })
const decisions = async ({ sequence }) => (await screeningsOf(saga.db, sequence)).map(({ decision }) => decision)

test('a transfer is held, screened, and booked step by step to the cent', async () => {
  const [transfer] = await saga.accept({})
  expect(await saga.funds(transfer)).toEqual({ sender: '1000.00', senderHeld: '1000.00', usdcHeld: '1150.193260' })

  await saga.run()
  expect(await saga.progress(transfer)).toMatchObject({ status: 'completed', payout: { kind: 'paid', receipt: 'R1' } })
  expect(await saga.funds(transfer)).toEqual({ sender: '0.00', senderHeld: '0.00', usdcHeld: '0.000000' })
  expect(await decisions(transfer)).toEqual(['clear'])
  expect(await saga.cases()).toEqual([])
  expect(await saga.timeline(transfer)).toEqual([
    ...['hold done', 'screen done', 'reserve done', 'swap done'],
    ...['settle submitted', 'settle done', 'payout submitted', 'payout done'],
  ])
  expect(await Promise.all([...forward, 'payout'].map((kind) => saga.entries(transfer, kind)))).toEqual([
    [
      'debit liabilities:customer 1000.00 EUR',
      'credit liabilities:in-transit 989.17 EUR',
      'credit revenue:corridor-fee 4.85 EUR',
      'credit revenue:network-fee 0.01 EUR',
      'credit revenue:fx-spread 5.97 EUR',
    ],
    [
      'debit liabilities:in-transit 989.17 EUR',
      'credit equity:fx-position 989.17 EUR',
      'debit equity:fx-position 1150.193260 USDC',
      'credit liabilities:in-transit 1150.193260 USDC',
    ],
    [
      'debit liabilities:in-transit 1150.193260 USDC',
      'credit assets:vault 1150.193260 USDC',
      'debit assets:partner:kenya 148789.00 KES',
      'credit liabilities:in-transit 148789.00 KES',
    ],
    ['debit liabilities:in-transit 148789.00 KES', 'credit assets:partner:kenya 148789.00 KES'],
  ])
})

describe('screen', () => {
  test('rejects a blocked country, posts nothing and releases both holds', async () => {
    const [transfer] = await saga.send({ country: 'KP' })
    const failure = { step: 'screen', code: 'country_blocked', message: expect.stringContaining('this country') }
    expect(await saga.progress(transfer)).toMatchObject(failed('rejected', failure))
    expect(await saga.story(transfer)).toEqual([])
    expect(await saga.funds(transfer)).toEqual(madeWhole)
  })

  test('holds a listed name for review until its rate lock ends, and not a moment longer', async () => {
    const [transfer] = await saga.send({ name: 'Test Sanctioned' })
    expect(await saga.progress(transfer)).toMatchObject({ status: 'in_review', dueAt: after(rateLockMs) })
    expect(await saga.cases()).toMatchObject([{ kind: 'review', transferId: transfer.id }])

    await saga.run(rateLockMs)
    const failure = {
      step: 'screen',
      code: 'rate_lock_expired',
      message: expect.stringContaining('nobody had decided'),
    }
    expect(await saga.progress(transfer)).toMatchObject(failed('compensated', failure))
    expect(await decisions(transfer)).toEqual(['review'])
    expect(await saga.story(transfer)).toEqual([])
    expect(await saga.funds(transfer)).toEqual(madeWhole)
  })

  test('lets nothing be posted for a transfer that was not reached before its rate lock ended', async () => {
    const [transfer] = await saga.accept({})
    await saga.run(rateLockMs)
    expect(await saga.progress(transfer)).toMatchObject(failed('compensated', { step: 'screen' }))
    expect(await saga.story(transfer)).toEqual([])
  })
})

test('a frozen sender waits at reserve, and the rest of the cohort goes on', async () => {
  const [frozen, other] = await saga.accept({}, {})
  await saga.freeze(frozen)
  await saga.work()
  expect(await saga.progress(frozen)).toMatchObject({
    status: 'processing',
    step: 'reserve',
    retry: { cause: 'frozen' },
  })
  expect(await saga.cases()).toMatchObject([{ kind: 'account_frozen' }])
  expect([await saga.story(frozen), await saga.story(other)]).toEqual([[], ['reserve', 'swap']])
})

test('swap refuses a rate lock that has only just ended, and the fees go back', async () => {
  const { execute } = reserve
  vi.spyOn(reserve, 'execute').mockImplementationOnce((...call) => {
    saga.nowMs += rateLockMs
    return execute(...call)
  })
  const [transfer] = await saga.send({})
  expect(await saga.progress(transfer)).toMatchObject(
    failed('compensated', { step: 'swap', code: 'rate_lock_expired' }),
  )
  expect(await saga.story(transfer)).toEqual(['reserve', 'undo reserve'])
  expect(await saga.funds(transfer)).toEqual(madeWhole)
})

describe('payout', () => {
  test('a rejection is unwound last step first, the partner owes the USDC, and the rest are paid', async () => {
    saga.rail.submit.mockResolvedValueOnce(answers.rejected)
    const [rejected, paid] = await saga.send({}, {})
    expect(await saga.statuses([rejected, paid])).toEqual(['compensated', 'completed'])
    expect([await saga.story(rejected), await saga.story(paid)]).toEqual([unwound, [...forward, 'payout']])
    expect(await saga.entries(rejected, 'recovery_due')).toEqual([
      'debit assets:receivable:kenya 1150.193260 USDC',
      'credit assets:vault 1150.193260 USDC',
    ])
    expect(await saga.debtors()).toEqual(['kenya 1150193260'])
    expect(await saga.funds(rejected)).toEqual(madeWhole)
    expect(await saga.cases()).toEqual([])
  })

  test('a refund to a frozen sender stops at reserve, with a case', async () => {
    const [transfer] = await saga.accept({})
    await saga.work()
    saga.rail.submit.mockImplementation(() => saga.freeze(transfer).then(() => answers.rejected))
    await saga.run()
    expect(await saga.progress(transfer)).toMatchObject({ status: 'compensation_failed', step: 'reserve' })
    expect(await saga.story(transfer)).toEqual(unwound.slice(0, -1))
    expect(await saga.cases()).toMatchObject([
      {
        kind: 'compensation_refused',
        transferId: transfer.id,
        summary: expect.stringContaining('Unfreeze it, then retry'),
        evidence: { step: 'reserve', code: 'account_frozen', failure: { code: 'account_closed' } },
      },
    ])
  })

  test('silence refunds nothing: it opens a case, which lasts until the rail answers', async () => {
    saga.rail.submit.mockRejectedValue(new Error('Timed out.'))
    const [transfer] = await saga.send({})
    await saga.run(15 * minute)
    await saga.run(second)
    expect(await saga.progress(transfer)).toMatchObject({ status: 'processing', step: 'payout' })
    expect(await saga.story(transfer)).toEqual(forward)
    expect(await saga.cases()).toMatchObject([{ kind: 'payout_stuck', transferId: transfer.id }])

    saga.rail.status.mockResolvedValue(answers.paid)
    await saga.run(minute)
    expect(await saga.statuses([transfer])).toEqual(['completed'])
    expect(await saga.cases('resolved')).toMatchObject([{ decisions: [{ reason: 'The transfer has moved on.' }] }])
  })

  test('a transfer cancelled before its intent is never submitted, and the rest only after theirs', async () => {
    const [cancelled, other] = await saga.accept({}, {})
    await saga.work()
    await saga.cancel(cancelled)
    const intents = []
    saga.rail.submit.mockImplementation(async ({ transferId }) => {
      intents.push([transferId, (await saga.progress(other)).payout.kind])
      return answers.paid
    })
    await saga.run()
    expect(intents).toEqual([[other.id, 'sending']])
    expect(await saga.progress(cancelled)).toMatchObject({ status: 'compensated', attempts: [] })
    expect(await saga.timeline(cancelled)).not.toContain('payout submitted')
    expect(await saga.story(cancelled)).toEqual(unwound)
    expect(await saga.statuses([other])).toEqual(['completed'])
  })

  test('a halted gateway asks no rail to pay', async () => {
    saga.rail.submit.mockResolvedValueOnce(answers.try_later)
    await saga.send({})
    await saga.halt()
    saga.rail.submit.mockClear()
    await expect(saga.run(second)).rejects.toThrow(Halted)
    expect(saga.rail.submit).not.toHaveBeenCalled()
  })
})
