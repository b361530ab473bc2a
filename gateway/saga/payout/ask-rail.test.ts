import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { answers, recipient, scriptedRail, transferAt } from '../../../test/support/saga-fixtures.ts'
import { transferIdOfKey } from '../../records/transfers/payout.ts'
import { askRail, railTimeoutMs } from './ask-rail.ts'

const retry = { tries: 1, since: 0 }
const intended = (progress = {}, sequence = 1) =>
  transferAt('payout', { payout: { kind: 'sending' }, ...progress }, { sequence })
const cohortOf = (size, progress?) => Array.from({ length: size }, (_, sequence) => intended(progress, sequence))
const slowly = (ms, answer) => () => new Promise((resolve) => setTimeout(resolve, ms, answer))

const sender = { name: 'Jonas Weber', type: null, country: 'DE' }

let rail
beforeEach(() => {
  rail = scriptedRail()
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
})
afterEach(() => vi.useRealTimers())

/** What was heard about each transfer once `ms` have passed, or `still asking`. */
async function ask(cohort, ms = 0) {
  const asking = askRail(cohort, { settings: { corridors: { mpesa: { rail } } } }, { get: () => sender })
  await vi.advanceTimersByTimeAsync(ms)
  const heard = await Promise.race([asking, undefined])
  return heard ? [...heard.values()] : 'still asking'
}

test('a payout is submitted under a key that is derived from the transfer, on every try', async () => {
  const { id, receive } = intended()
  await ask([intended()])
  await ask([intended({ retry })])
  const payout = {
    key: `${id}:payout`,
    transferId: id,
    attempt: 1,
    sender,
    amount: receive,
    recipient: { name: recipient.name, account: recipient.account },
    reference: 'Rent',
  }
  expect(rail.submit.mock.calls.map(([submitted]) => submitted)).toEqual([payout, payout])
  expect(rail.status).toHaveBeenCalledWith(payout.key, expect.anything())
})

test('only a payout’s own key names a transfer', () => {
  const { id } = intended()
  expect(transferIdOfKey(`${id}:payout`)).toBe(id)
  expect([id, `${id}:refund`, 'tr_1:payout', ''].filter(transferIdOfKey)).toEqual([])
})

test.each([
  ['a new payout', 'submit', intended()],
  ['a payout that has been tried', 'status', intended({ retry })],
  ['a cancelled payout', 'recall', intended({ retry, cancel: 'requested' })],
  ['a payout whose recall was refused', 'status', intended({ retry, cancel: 'refused' })],
  ['a payout that an operator would refund', 'recall', intended({ verdict: { decision: 'refund' } })],
  ['a payout that an operator calls paid', 'status', intended({ verdict: { decision: 'paid' } })],
  ['a transfer cancelled before its intent', 'status', transferAt('payout', { cancel: 'requested' })],
])('%s is asked about by %s', async (_name, asked, transfer) => {
  rail[asked].mockResolvedValue(answers.pending)
  expect(await ask([transfer])).toEqual([{ asked, answer: answers.pending }])
})

describe.each(['not_found', 'try_later'])('a payout whose status is %s', (kind) => {
  beforeEach(() => void rail.status.mockResolvedValue(answers[kind]))

  test('is submitted again', async () => {
    expect(await ask([intended({ retry })])).toEqual([{ asked: 'submit', answer: answers.paid }])
  })

  test('is not submitted without an intent, after a verdict, or after the deadline', async () => {
    await ask([transferAt('payout'), intended({ verdict: { decision: 'paid' } }, 2)])
    rail.status.mockImplementation(slowly(railTimeoutMs + 1, answers[kind]))
    await ask([intended({ retry })], railTimeoutMs + 1)
    expect(rail.submit).not.toHaveBeenCalled()
  })
})

test('an adapter that throws or gives nothing has said `unknown`', async () => {
  rail.submit.mockRejectedValueOnce(new Error('Timed out.')).mockResolvedValueOnce(undefined)
  rail.status.mockResolvedValue(undefined)
  expect(await ask([intended({}, 1), intended({}, 2), intended({ retry }, 3)])).toEqual(
    ['submit', 'submit', 'status'].map((asked) => ({ asked, answer: answers.unknown })),
  )
  expect(vi.getTimerCount()).toBe(0)
})

test.each([
  [undefined, 16],
  [2, 2],
])('a rail whose limit is %s has %d calls in flight', async (concurrencyMax, inFlight) => {
  Object.assign(rail, { concurrencyMax }).submit.mockImplementation(slowly(10, answers.paid))
  expect(await ask(cohortOf(20))).toBe('still asking')
  expect(rail.submit).toHaveBeenCalledTimes(inFlight)
})

test('at the deadline a call in flight is aborted and unknown, and the rest are never made', async () => {
  Object.assign(rail, { concurrencyMax: 1 }).submit.mockImplementation(slowly(0.6 * railTimeoutMs, answers.paid))
  expect(await ask(cohortOf(3), 2 * railTimeoutMs)).toEqual([
    { asked: 'submit', answer: answers.paid },
    { asked: 'submit', answer: answers.unknown },
    { asked: 'nothing', answer: answers.unknown },
  ])
  expect(rail.submit.mock.calls.map(([, { signal }]) => signal.aborted)).toEqual([true, true])
})
