import { beforeEach, describe, expect, test, vi } from 'vitest'
import { answers, recipient, scriptedRail, transferAt } from '../../../test/support/saga-fixtures.ts'
import { parsePayoutKey, payoutKey } from '../../records/transfers/payout.ts'
import { ProviderSilent } from '../providers.ts'
import { askRail } from './ask-rail.ts'

const retry = { tries: 1, since: 0, cause: 'no_answer' }
const sender = { name: 'Jonas Weber', type: null, country: 'DE' }
const at = (kind, progress = {}, sequence = 1) => transferAt('payout', { payout: { kind }, ...progress }, { sequence })

let rail
beforeEach(() => {
  rail = scriptedRail()
})

async function ask(cohort, { maySubmit = true } = {}) {
  const provider = { adapter: rail, call: (call) => call({}).catch(() => Promise.reject(new ProviderSilent())) }
  const round = { provider, senders: { get: () => sender }, maySubmit: () => maySubmit, onStart() {} }
  return (await Promise.all(askRail(cohort, round))).flat().map(([, { asked, answer }]) => ({ asked, answer }))
}

test('a payout is submitted under a key that is derived from the transfer and the attempt, on every try', async () => {
  const { id, receive } = at('sending')
  await ask([at('sending')])
  await ask([at('sending', { retry })])
  await ask([at('sending', { failedAttempts: [{}] })])
  const first = {
    key: `${id}:payout`,
    transferId: id,
    attempt: 1,
    sender,
    amount: receive,
    recipient: { name: recipient.name, account: recipient.account },
    reference: 'Rent',
  }
  expect(rail.submit.mock.calls.map(([submitted]) => submitted)).toEqual([
    first,
    first,
    { ...first, key: `${id}:payout:2`, attempt: 2 },
  ])
  expect(rail.status).toHaveBeenCalledWith(first.key, { payout: first })
})

test('only a payout’s own keys name a transfer', () => {
  const { id } = at('sending')
  for (const attempt of [1, 2, 10]) expect(parsePayoutKey(payoutKey(id, attempt))).toEqual({ transferId: id, attempt })
  expect(
    [id, `${id}:refund`, `${id}:payout:1`, `${id}:payout:02`, 'tr_1:payout', '', null].filter(parsePayoutKey),
  ).toEqual([])
})

test.each([
  ['a new payout', 'submit', at('sending')],
  ['a payout that was turned away', 'submit', at('sending', { retry: { ...retry, cause: 'rate_limited' } })],
  ['a payout that got no answer', 'status', at('sending', { retry })],
  ['an accepted payout', 'status', at('accepted')],
  ['a cancelled payout', 'recall', at('accepted', { retry, cancel: 'requested' })],
  ['a payout whose recall was refused', 'status', at('sending', { retry, cancel: 'refused' })],
  ['a payout that an operator would refund', 'recall', at('sending', { verdict: { decision: 'refund' } })],
  ['a payout that an operator calls paid', 'status', at('sending', { verdict: { decision: 'paid' } })],
  ['a transfer cancelled before its intent', 'status', at('unsent', { cancel: 'requested' })],
  ['a transfer cancelled between attempts', 'status', at('failed', { cancel: 'requested' })],
])('%s is asked about by %s', async (_name, asked, transfer) => {
  rail[asked].mockResolvedValue(answers.pending)
  expect(await ask([transfer])).toEqual([{ asked, answer: answers.pending }])
})

describe.each(['not_found', 'try_later', 'unavailable'])('a payout whose status is %s', (kind) => {
  beforeEach(() => void rail.status.mockResolvedValue(answers[kind]))

  test('is submitted again', async () => {
    expect(await ask([at('sending', { retry })])).toEqual([{ asked: 'submit', answer: answers.paid }])
  })

  test('is not submitted without an intent, after a verdict, or while it is stopped', async () => {
    await ask([at('unsent'), at('failed'), at('sending', { verdict: { decision: 'paid' } })])
    await ask([at('sending'), at('sending', { retry })], { maySubmit: false })
    expect([rail.status.mock.calls.length, rail.submit.mock.calls.length]).toEqual([5, 0])
  })

  test('is submitted again after it was accepted only if the provider has handed it back', async () => {
    await ask([at('accepted')])
    expect(rail.submit).toHaveBeenCalledTimes(kind === 'try_later' ? 1 : 0)
  })
})

test('an adapter that throws, or gives nothing that we know, has said `unknown`', async () => {
  rail.submit.mockRejectedValueOnce(new Error('Timed out.')).mockResolvedValueOnce({ kind: 'SUCCESS' })
  rail.status.mockResolvedValue(undefined)
  expect(await ask([at('sending'), at('sending'), at('sending', { retry })])).toEqual(
    ['submit', 'submit', 'status'].map((asked) => ({ asked, answer: answers.unknown })),
  )
})

test('new payouts go many to a request where the adapter takes that, and a list of the wrong length says nothing', async () => {
  const submitMany = vi.fn(async () => [answers.paid, answers.rejected])
  Object.assign(rail, { submitMany, submitManyMax: 2 })
  const replies = await ask([at('accepted'), ...[2, 3, 4].map((sequence) => at('sending', {}, sequence))])
  expect(replies.map(({ answer }) => answer.kind)).toEqual(['not_found', 'paid', 'rejected', 'unknown'])
  expect(submitMany.mock.calls.map(([payouts]) => payouts.length)).toEqual([2, 1])
})
