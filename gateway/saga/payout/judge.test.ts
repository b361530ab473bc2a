import { describe, expect, test } from 'vitest'
import { after, answers, hour, minute, noon, transferAt } from '../../../test/support/saga-fixtures.ts'
import { lateCase } from './cases.ts'
import { judgePayout } from './judge.ts'

const judge = (
  answer,
  { asked = 'status', payout = { kind: 'sending' }, stop, pendingWaitFirstMs, ...progress } = {},
) =>
  judgePayout(
    transferAt('payout', { payout, ...progress }),
    { asked, answer },
    { now: noon, policy: { payoutAttemptsMax: 3 }, stop, pendingWaitFirstMs },
  )

const unsent = { kind: 'unsent' }
const refusal = (code, message) => (kind) => ({
  kind: 'refused',
  reason: { code, message },
  record: { payout: { kind } },
})
const cancelled = refusal('cancelled', 'The transfer was cancelled.')
const refunded = refusal('payout_failed', 'The provider confirmed that the payout was not made and will not be.')
const causes = {
  pending: 'pending',
  try_later: 'limit_reached',
  unavailable: 'rail_unavailable',
  throttled: 'rate_limited',
}
const firstWait = (answer, kind, change = {}) => ({
  kind: 'waiting',
  until: after(250),
  record: {
    payout: { kind },
    retry: {
      tries: 1,
      since: after(0),
      cause: causes[answer] ?? 'no_answer',
      ...(['unknown', 'unauthorized', 'unavailable'].includes(answer) && { hasFailed: true }),
    },
    ...change,
  },
})
const noAnswers = ['try_later', 'unavailable', 'not_found', 'unauthorized', 'unknown']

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

test.each(['pending', 'throttled', ...noAnswers])(
  '%s closes nothing, so the rail is asked again, at least once a minute',
  (kind) => {
    expect(judge(answers[kind])).toEqual(firstWait(kind, kind === 'pending' ? 'accepted' : 'sending'))
    expect(judge(answers[kind], { retry: { tries: 20, since: 0 } }).until).toBe(after(minute))
  },
)

test('a provider is not asked again sooner than it says, or than its limit on calls makes worthwhile', () => {
  expect(judge({ ...answers.throttled, retryAfterMs: 2 * minute }).until).toBe(after(2 * minute))
  expect(judge(answers.pending, { pendingWaitFirstMs: 10_000 }).until).toBe(after(10_000))
})

test('a transfer whose turn never came is due again, and no verdict is carried out unasked', () => {
  const unasked = { asked: 'nothing', verdict: { decision: 'refund' } }
  expect(judge(answers.unknown, unasked)).toEqual({ kind: 'waiting', until: after(1) })
})

test('a payout that is expected later is looked at then, or within the hour, and is not late before that', () => {
  const expected = (ms) => judge({ kind: 'pending', expectedAt: new Date(after(ms)) })
  const record = { payout: { kind: 'accepted' }, retry: { tries: 0, since: after(minute), cause: 'pending' } }
  expect(expected(minute)).toEqual({ kind: 'waiting', until: after(minute), record })
  expect(expected(48 * hour).until).toBe(after(hour))
  expect(expected(0)).toEqual(firstWait('pending', 'accepted'))
})

test('what a provider tells us unasked puts off nothing that was due', () => {
  const told = judge(answers.pending, { asked: 'told', cancel: 'requested', dueAt: 0 })
  expect(told).toEqual({ kind: 'waiting', until: 0, record: { payout: { kind: 'accepted' } } })
})

describe('a failed attempt', () => {
  const failedTimes = (count, more) => ({ failedAttempts: Array(count).fill({ code: 'other', ...more }) })

  test('is followed by the next after a growing wait, or the one that the provider gives', () => {
    expect([0, 1].map((count) => judge(answers.failed, failedTimes(count)).until)).toEqual([after(1_000), after(5_000)])
    expect(judge({ ...answers.failed, retryAfterMs: hour }).until).toBe(after(hour))
  })

  test('leads straight to a refund when it is the last, and one in an outage is never that', () => {
    expect(judge(answers.failed, failedTimes(2)).until).toBe(0)
    expect(judge(answers.failed, failedTimes(2, { isExcused: true })).until).toBeGreaterThan(after(0))
    const lowFloat = { ...answers.failed, code: 'float_low' }
    expect(judge({ ...lowFloat, isOutage: true }, failedTimes(2)).until).toBe(after(1_000))
    expect(judge(lowFloat, { ...failedTimes(2), stop: { cause: 'rail_down' } }).until).toBe(after(1_000))
  })
})

describe('a cancel', () => {
  const recalling = { asked: 'recall', cancel: 'requested' }

  test.each(['recalled', 'rejected'])('takes effect when the key is %s', (kind) => {
    expect(judge(answers[kind], recalling)).toEqual(cancelled(kind))
  })

  test.each(['pending', 'not_found', 'try_later', 'unavailable'])(
    'is void if the recall is answered %s, and only the recall',
    (kind) => {
      const state = kind === 'pending' ? 'accepted' : 'sending'
      expect(judge(answers[kind], recalling)).toEqual(firstWait(kind, state, { cancel: 'refused' }))
      expect(judge(answers[kind], { cancel: 'requested' })).toEqual(firstWait(kind, state))
    },
  )

  test.each(['unknown', 'unauthorized', 'throttled'])('stays open when the recall is answered %s', (kind) => {
    expect(judge(answers[kind], recalling)).toEqual(firstWait(kind, 'sending'))
  })

  const intent = { kind: 'waiting', until: 0, event: 'submitted', record: { payout: { kind: 'accepted' } } }
  test.each([
    ['not_found', 'takes effect', cancelled('recalled')],
    ['try_later', 'takes effect', cancelled('recalled')],
    ['pending', 'restores the forgotten intent', intent],
    ['unavailable', 'waits', firstWait('unavailable', 'unsent')],
    ['unknown', 'waits', firstWait('unknown', 'unsent')],
  ])('before the intent, where the rail says %s, %s', (kind, _effect, outcome) => {
    expect(judge(answers[kind], { payout: unsent, cancel: 'requested' })).toEqual(outcome)
  })
})

describe('an operator’s verdict', () => {
  const refunding = { asked: 'recall', verdict: { decision: 'refund' } }

  test.each(['recalled', ...noAnswers])('to refund holds when the rail says %s', (kind) => {
    expect(judge(answers[kind], refunding)).toEqual(refunded(kind === 'recalled' ? kind : 'abandoned'))
  })

  test('to refund is void when the rail says pending', () => {
    expect(judge(answers.pending, refunding)).toStrictEqual(firstWait('pending', 'accepted', { verdict: undefined }))
  })

  test('that it was paid completes the payout with the provider’s receipt, unless the rail has rejected it', () => {
    const verdict = { decision: 'paid', receipt: 'BANK-4711' }
    const paid = { kind: 'done', record: { payout: { kind: 'paid', receipt: 'BANK-4711' } } }
    expect(judge(answers.unknown, { verdict })).toEqual(paid)
    expect(judge(answers.rejected, { verdict }).kind).toBe('refused')
  })
})

test('a payout gets a case once it has waited as long as the policy allows, but not for being stopped', () => {
  const casesAfter = (retry) =>
    lateCase(transferAt('payout', { retry }), answers.unknown, noon, { payoutStuckAfterMs: hour })
  const { id } = transferAt('payout')
  expect(casesAfter(undefined)).toEqual([])
  expect(casesAfter({ tries: 9, since: after(1 - hour) })).toEqual([])
  expect(casesAfter({ tries: 0, since: after(-hour), cause: 'rail_down' })).toEqual([])
  expect(casesAfter({ tries: 9, since: after(-hour) })).toEqual([
    {
      kind: 'payout_stuck',
      transferId: id,
      summary: expect.stringContaining('scripted-mpesa has given no final answer since 2027-01-04 11:00 UTC'),
      evidence: {
        rail: 'mpesa',
        provider: 'scripted-mpesa',
        key: `${id}:payout`,
        amount: { amount: '148789.00', currency: 'KES' },
        since: '2027-01-04T11:00:00.000Z',
        tries: 9,
        last_answer: answers.unknown,
      },
    },
  ])
})
