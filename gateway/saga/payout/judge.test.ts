import { describe, expect, test } from 'vitest'
import { after, answers, hour, minute, noon, transferAt } from '../../../test/support/saga-fixtures.ts'
import { judgePayout, stuckPayoutCase } from './judge.ts'

const judge = (answer, { asked = 'status', payout = { kind: 'sending' }, ...progress } = {}) =>
  judgePayout(transferAt('payout', { payout, ...progress }), { asked, answer }, noon)

const unsent = { kind: 'unsent' }
const refusal = (code, message) => (kind) => ({
  kind: 'refused',
  reason: { code, message },
  record: { payout: { kind } },
})
const cancelled = refusal('cancelled', 'The transfer was cancelled.')
const refunded = refusal('payout_failed', 'The provider confirmed that the payout was not made and will not be.')
const firstWait = (kind, change = {}) => ({
  kind: 'waiting',
  until: after(250),
  record: { payout: { kind }, retry: { tries: 1, since: after(0) }, ...change },
})
const openAnswers = ['pending', 'try_later', 'not_found', 'conflict', 'unknown']

test.each(['paid', 'returned'])('%s completes the payout, whatever was asked for or decided', (kind) => {
  const paid = (change) => ({ kind: 'done', record: { payout: { kind, receipt: 'R1' }, ...change } })
  expect(judge(answers[kind])).toEqual(paid({}))
  const cancelling = { payout: unsent, cancel: 'requested', failure: cancelled().reason }
  expect(judge(answers[kind], cancelling)).toStrictEqual(paid({ cancel: 'refused', failure: undefined }))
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
    record: { payout: { kind: 'rejected' } },
  })
})

test.each(openAnswers)('%s closes nothing, so the rail is asked again, at least once a minute', (kind) => {
  expect(judge(answers[kind])).toEqual(firstWait(kind === 'pending' ? 'accepted' : 'sending'))
  expect(judge(answers[kind], { retry: { tries: 20, since: 0 } }).until).toBe(after(minute))
})

test('a transfer whose turn never came is due again at once, and no verdict is carried out unasked', () => {
  const unasked = { asked: 'nothing', verdict: { decision: 'refund' } }
  expect(judge(answers.unknown, unasked)).toEqual({ kind: 'waiting', until: 0 })
})

test('a payout that is expected later is looked at then, or within the hour, and is not late before that', () => {
  const expected = (ms) => judge({ kind: 'pending', expectedAt: new Date(after(ms)) })
  const record = { payout: { kind: 'accepted' }, retry: { tries: 0, since: after(minute) } }
  expect(expected(minute)).toEqual({ kind: 'waiting', until: after(minute), record })
  expect(expected(48 * hour).until).toBe(after(hour))
  expect(expected(0)).toEqual(firstWait('accepted'))
})

describe('a cancel', () => {
  const recalling = { asked: 'recall', cancel: 'requested' }

  test.each(['recalled', 'rejected'])('takes effect when the key is %s', (kind) => {
    expect(judge(answers[kind], recalling)).toEqual(cancelled(kind))
  })

  test('is void if the payout is still pending after the recall, and only then', () => {
    expect(judge(answers.pending, recalling)).toEqual(firstWait('accepted', { cancel: 'refused' }))
    expect(judge(answers.pending, { cancel: 'requested' })).toEqual(firstWait('accepted'))
  })

  test.each(openAnswers.slice(1))('stays open when the recall is answered %s', (kind) => {
    expect(judge(answers[kind], recalling)).toEqual(firstWait('sending'))
  })

  const intent = (kind) => ({ kind: 'waiting', until: 0, event: 'submitted', record: { payout: { kind } } })
  test.each([
    ['not_found', 'takes effect', cancelled('recalled')],
    ['pending', 'restores the forgotten intent', intent('accepted')],
    ['try_later', 'restores the forgotten intent', intent('sending')],
    ['unknown', 'waits', firstWait('unsent')],
  ])('before the intent, where the rail says %s, %s', (kind, _effect, outcome) => {
    expect(judge(answers[kind], { payout: unsent, cancel: 'requested' })).toEqual(outcome)
  })
})

describe('an operator’s verdict', () => {
  test.each(['recalled', ...openAnswers])('to refund holds when the rail says %s', (kind) => {
    expect(judge(answers[kind], { asked: 'recall', verdict: { decision: 'refund' } })).toEqual(
      refunded(kind === 'recalled' ? kind : 'abandoned'),
    )
  })

  test('that it was paid completes the payout with the provider’s receipt, unless the rail has rejected it', () => {
    const verdict = { decision: 'paid', receipt: 'BANK-4711' }
    const paid = { kind: 'done', record: { payout: { kind: 'paid', receipt: 'BANK-4711' } } }
    expect(judge(answers.unknown, { verdict })).toEqual(paid)
    expect(judge(answers.rejected, { verdict }).kind).toBe('refused')
  })
})

test('a payout gets a case once it has waited as long as the policy allows', () => {
  const casesAfter = (retry) =>
    stuckPayoutCase(transferAt('payout', { retry }), { answer: answers.unknown }, noon, {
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
