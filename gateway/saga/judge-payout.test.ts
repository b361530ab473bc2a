import { describe, expect, test } from 'vitest'
import { after, answers, hour, minute, noon, transferAt } from '../../test/support/saga-fixtures.ts'
import { judgePayout, stuckPayoutCase } from './judge-payout.ts'

const judge = (answer, { asked = 'status', payoutIntent = true, ...remarks } = {}) =>
  judgePayout(transferAt('payout', { payoutIntent, remarks }), { asked, answer }, noon)

const refusal = (code, message) => ({ kind: 'refused', reason: { code, message } })
const cancelled = refusal('cancelled', 'The transfer was cancelled.')
const refunded = refusal('payout_failed', 'The provider confirmed that the payout was not made and will not be.')
const firstWait = (remarks = {}) => ({
  kind: 'waiting',
  until: after(250),
  record: { remarks: { ...remarks, waiting: { tries: 1, since: after(0) } } },
})
const openAnswers = ['pending', 'try_later', 'not_found', 'conflict', 'unknown']

test.each(['paid', 'returned'])('%s completes the payout, whatever was asked for or decided', (kind) => {
  const paid = (remarks) => ({ kind: 'done', record: { receipt: 'R1', payoutIntent: true, remarks } })
  expect(judge(answers[kind])).toEqual(paid({}))
  const cancelling = { payoutIntent: false, cancel: 'requested', failure: cancelled.reason }
  expect(judge(answers[kind], cancelling)).toEqual(paid({ cancel: 'refused' }))
  expect(judge(answers[kind], { verdict: { decision: 'refund' } }).kind).toBe('done')
})

test.each([
  ['account_closed', /is closed/],
  ['account_blocked', /cannot take payments/],
  ['invalid_account', /does not exist/],
  ['name_mismatch', /name does not match/],
  ['amount_out_of_range', /this amount/],
  ['recipient_deceased', /has died/],
  ['an_adapter’s_own_code', /refused the payout/],
])('a rejection for %s unwinds, and says why', (code, message) => {
  expect(judge({ ...answers.rejected, code })).toEqual({
    kind: 'refused',
    reason: { code, message: expect.stringMatching(message), nativeCode: 'AC04' },
  })
})

test.each(openAnswers)('%s closes nothing, so the rail is asked again, at least once a minute', (kind) => {
  expect(judge(answers[kind])).toEqual(firstWait())
  expect(judge(answers[kind], { waiting: { tries: 20, since: 0 } }).until).toBe(after(minute))
})

test('a transfer whose turn never came is due again at once, and no verdict is carried out unasked', () => {
  const unasked = { asked: 'nothing', verdict: { decision: 'refund' } }
  expect(judge(answers.unknown, unasked)).toEqual({ kind: 'waiting', until: 0 })
})

test('a payout that is expected later is looked at then, or within the hour, and is not late before that', () => {
  const expected = (ms) => judge({ kind: 'pending', expectedAt: new Date(after(ms)) }, { limitsWaived: true })
  const record = { remarks: { limitsWaived: true, waiting: { tries: 0, since: after(minute) } } }
  expect(expected(minute)).toEqual({ kind: 'waiting', until: after(minute), record })
  expect(expected(48 * hour).until).toBe(after(hour))
  expect(expected(0)).toEqual(firstWait({ limitsWaived: true }))
})

describe('a cancel', () => {
  const recalling = { asked: 'recall', cancel: 'requested' }

  test.each(['recalled', 'rejected'])('takes effect when the key is %s', (kind) => {
    expect(judge(answers[kind], recalling)).toEqual(cancelled)
  })

  test('is void if the payout is still pending after the recall, and only then', () => {
    expect(judge(answers.pending, recalling)).toEqual(firstWait({ cancel: 'refused' }))
    expect(judge(answers.pending, { cancel: 'requested' })).toEqual(firstWait({ cancel: 'requested' }))
  })

  test.each(openAnswers.slice(1))('stays open when the recall is answered %s', (kind) => {
    expect(judge(answers[kind], recalling)).toEqual(firstWait({ cancel: 'requested' }))
  })

  const intent = { kind: 'waiting', until: 0, happening: 'submitted', record: { payoutIntent: true } }
  test.each([
    ['not_found', 'takes effect', cancelled],
    ['pending', 'restores the forgotten intent', intent],
    ['try_later', 'restores the forgotten intent', intent],
    ['unknown', 'waits', firstWait({ cancel: 'requested' })],
  ])('before the intent, where the rail says %s, %s', (kind, _effect, outcome) => {
    expect(judge(answers[kind], { payoutIntent: false, cancel: 'requested' })).toEqual(outcome)
  })
})

describe('an operator’s verdict', () => {
  test.each(['recalled', ...openAnswers])('to refund holds when the rail says %s', (kind) => {
    expect(judge(answers[kind], { asked: 'recall', verdict: { decision: 'refund' } })).toEqual(refunded)
  })

  test('that it was paid completes the payout with the provider’s receipt, unless the rail has rejected it', () => {
    const verdict = { decision: 'paid', receipt: 'BANK-4711' }
    const paid = { kind: 'done', record: { receipt: 'BANK-4711', remarks: { verdict } } }
    expect(judge(answers.unknown, { verdict })).toEqual(paid)
    expect(judge(answers.rejected, { verdict }).kind).toBe('refused')
  })
})

test('a payout gets a case once it has waited as long as the policy allows', () => {
  const casesAfter = (waiting) =>
    stuckPayoutCase(transferAt('payout', { remarks: { waiting } }), { answer: answers.unknown }, noon, {
      payoutStuckAfterMs: hour,
    })
  expect(casesAfter(undefined)).toEqual([])
  expect(casesAfter({ tries: 9, since: after(1 - hour) })).toEqual([])
  expect(casesAfter({ tries: 9, since: after(-hour) })).toEqual([
    {
      kind: 'payout_stuck',
      transferId: transferAt('payout').id,
      summary: expect.stringContaining('mpesa has given no final answer since 2027-01-04T11:00:00.000Z'),
      evidence: { rail: 'mpesa', since: '2027-01-04T11:00:00.000Z', tries: 9, last_answer: answers.unknown },
    },
  ])
})
