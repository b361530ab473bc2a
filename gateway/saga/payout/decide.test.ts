import { describe, expect, test } from 'vitest'
import { after, answers, attemptsIn, hour, minute, noon, transferAt } from '../../../test/support/saga-fixtures.ts'
import { lateCase } from './cases.ts'
import { decide, nextCall } from './decide.ts'

const usual = { now: noon, policy: { payoutAttemptsMax: 3 }, canRecall: true }
const at = (states, progress = {}) =>
  transferAt('payout', { attempts: attemptsIn(...states.split(' ').filter(Boolean)), ...progress })

/** The progress that comes of an event, with its attempts as states, its timeline and its outcome. */
function comesOf(transfer, event, context = {}) {
  const { transfer: next, ...decision } = decide(transfer, event, { ...usual, ...context })
  const states = next.progress.attempts.map(({ state }) => state).join(' ')
  return { ...next.progress, states, ...decision, code: decision.outcome?.reason?.code }
}
const hears = (transfer, answer, asked = 'status', context = {}) =>
  comesOf(transfer, { kind: 'reply', attempt: transfer.progress.attempts.length || 1, asked, answer }, context)

const [refund, paid] = [{ decision: 'refund' }, { decision: 'paid', receipt: 'BANK-4711' }]
const turnedAway = { tries: 1, since: 0, cause: 'turned_away' }
const noAnswers = ['try_later', 'unavailable', 'not_found', 'unauthorized', 'unknown']

describe('the next call', () => {
  const callFor = (transfer, context = {}) => {
    const call = nextCall(transfer, { ...usual, ...context })
    return call && `${call.question} ${call.attempt.number}`
  }

  test.each([
    ['a new payout', 'submit 1', at('')],
    ['one that was turned away', 'submit 1', at('unsent')],
    ['one that has failed', 'submit 2', at('failed')],
    ['one whose process died in the call', 'status 1', at('sending')],
    ['one that got no answer', 'status 1', at('unknown')],
    ['one of which the provider then had no record', 'submit 1', at('unknown', { retry: turnedAway })],
    ['one that was accepted, and is no longer found', 'status 1', at('accepted', { retry: turnedAway })],
    ['a cancelled one', 'recall 1', at('unknown', { cancel: 'requested', retry: turnedAway })],
    ['one whose recall was refused', 'status 1', at('accepted', { cancel: 'refused' })],
    ['one of which an earlier attempt was paid', 'recall 2', at('paid accepted')],
    ['one that an operator would refund', 'recall 1', at('unknown', { verdict: refund })],
    ['one that an operator calls paid', 'status 1', at('unknown', { verdict: paid })],
    ['one in conflict', undefined, at('conflict')],
    ['one that is out of attempts', undefined, at('failed failed failed')],
  ])('for %s is %s', (_, call, transfer) => {
    expect(callFor(transfer)).toBe(call)
  })

  test('is no submission while the gate is shut or no file is being made, and no question while nobody answers', () => {
    const callsWith = (context) => [at(''), at('accepted')].map((transfer) => callFor(transfer, context))
    expect(callsWith({ block: { cause: 'frozen' } })).toEqual([undefined, 'status 1'])
    expect(callsWith({ file: 'later' })).toEqual([undefined, 'status 1'])
    expect(callsWith({ block: { cause: 'rail_down', isSilent: true } })).toEqual([undefined, undefined])
    expect(callsWith({ block: { cause: 'halted' } })).toEqual([undefined, undefined])
  })
})

test('an intent is made only if the gate is open', () => {
  expect(comesOf(at(''), { kind: 'intent' }).states).toBe('sending')
  const stopped = comesOf(at(''), { kind: 'intent' }, { block: { cause: 'paused' } })
  expect(stopped).toMatchObject({ states: '', retry: { cause: 'paused' } })
})

test.each(['paid', 'returned'])('%s completes the payout, whatever was asked for or decided', (kind) => {
  const done = { states: kind, payout: { kind, receipt: 'R1' }, outcome: { kind: 'done' } }
  expect(hears(at('sending'), answers[kind])).toMatchObject(done)
  expect(hears(at('', { cancel: 'requested' }), answers[kind])).toMatchObject({ ...done, cancel: 'refused' })
  expect(hears(at('unknown', { verdict: refund }), answers[kind])).toMatchObject(done)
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
  const reason = { code, message: expect.stringMatching(message), nativeCode: 'AC04' }
  expect(hears(at('sending'), { ...answers.rejected, code }).outcome).toEqual({ kind: 'refused', reason })
})

describe('a wait', () => {
  test.each(['pending', 'throttled', ...noAnswers])('follows %s, and grows to a minute', (kind) => {
    expect(hears(at('sending'), answers[kind], 'submit')).toMatchObject({ dueAt: after(250), code: undefined })
    const often = at('unknown', { retry: { tries: 20, since: 0 } })
    expect(hears(often, answers[kind], 'submit').dueAt).toBe(after(minute))
  })

  test('is no shorter than the provider asks for, or than its limit on calls makes worthwhile', () => {
    expect(hears(at('sending'), { ...answers.throttled, retryAfterMs: 2 * minute }).dueAt).toBe(after(2 * minute))
    expect(hears(at('sending'), answers.pending, 'submit', { pendingWaitFirstMs: 10_000 }).dueAt).toBe(after(10_000))
  })

  test('for a payout that is expected later lasts until then, or an hour, and is not late before that', () => {
    const expected = (ms) => hears(at('sending'), { kind: 'pending', expectedAt: new Date(after(ms)) })
    expect(expected(minute)).toMatchObject({ dueAt: after(minute), retry: { since: after(minute), cause: 'pending' } })
    expect([48 * hour, 0].map((ms) => expected(ms).dueAt)).toEqual([after(hour), after(250)])
  })

  test('is not put off by what the provider tells us unasked', () => {
    const told = comesOf(at('unknown', { cancel: 'requested' }), { kind: 'reply', attempt: 1, answer: answers.pending })
    expect(told).toMatchObject({ states: 'accepted', dueAt: 0, cancel: 'requested' })
  })
})

describe('a failed attempt', () => {
  test('is followed by the next after a growing wait, or the one that the provider gives', () => {
    const waits = ['sending', 'failed sending'].map((states) => hears(at(states), answers.failed).dueAt)
    expect(waits).toEqual([after(1_000), after(5_000)])
    expect(hears(at('sending'), { ...answers.failed, retryAfterMs: hour }).dueAt).toBe(after(hour))
  })

  test('leads straight to a refund when it is the last, and one in an outage or for float is never that', () => {
    const last = at('failed failed sending')
    const unavailable = { ...answers.failed, code: 'rail_unavailable' }
    const codes = [
      hears(last, unavailable),
      hears(last, { ...answers.failed, code: 'float_low' }),
      hears(last, { ...unavailable, isOutage: true }),
      hears(last, unavailable, 'submit', { block: { cause: 'rail_down' } }),
    ].map(({ code }) => code)
    expect(codes).toEqual(['payout_failed', undefined, undefined, undefined])
  })
})

describe('a cancel', () => {
  const cancel = { kind: 'cancel' }
  const recalling = at('unknown', { cancel: 'requested' })

  test.each(['', 'unsent', 'failed', 'failed unsent'])('takes effect at once with the attempts “%s”', (states) => {
    expect(comesOf(at(states), cancel, { canRecall: false }).code).toBe('cancelled')
    expect(comesOf(at(states), { ...cancel, isRejected: true }).code).toBe('screening_rejected')
  })

  test.each(['recalled', 'rejected', 'failed'])('takes effect when the key is %s', (kind) => {
    expect(hears(recalling, answers[kind], 'recall').code).toBe('cancelled')
  })

  test('is too late if the recall is answered pending, or nothing can be recalled', () => {
    expect(hears(recalling, answers.pending, 'recall').cancel).toBe('refused')
    expect(comesOf(at('accepted'), cancel, { canRecall: false }).cancel).toBe('refused')
  })

  test.each(['throttled', ...noAnswers])('stays open when the recall is answered %s', (kind) => {
    expect(hears(recalling, answers[kind], 'recall')).toMatchObject({ cancel: 'requested', code: undefined })
  })

  test.each([
    ['restarted', 'recalled', 'cancelled', ''],
    ['restarted', 'not_found', 'cancelled', ''],
    ['restarted', 'try_later', 'cancelled', ''],
    ['restarted', 'pending', undefined, 'accepted'],
    ['restarted', 'unavailable', undefined, ''],
    ['restarted', 'unknown', undefined, ''],
    ['restored', 'recalled', 'cancelled', ''],
    ['restored', 'not_found', undefined, ''],
    ['restored', 'try_later', undefined, ''],
    ['restored', 'pending', undefined, 'accepted'],
    ['restored', 'unknown', undefined, ''],
  ])('in a database that was %s, recalls the next key first: %s gives %s', (doubt, kind, code, states) => {
    const cancelling = at('', { cancel: 'requested' })
    expect(comesOf(at(''), cancel, { doubt })).toMatchObject({ cancel: 'requested', code: undefined })
    expect(nextCall(cancelling, { ...usual, doubt })).toMatchObject({ question: 'recall', attempt: { number: 1 } })
    expect(hears(cancelling, answers[kind], 'recall', { doubt })).toMatchObject({ code, states })
  })

  test.each(['recall', undefined])('is not what ends a restored payout whose attempts ran out (asked: %s)', (asked) => {
    const reply = { kind: 'reply', attempt: 4, asked, answer: answers.recalled }
    expect(comesOf(at('failed failed failed'), reply, { doubt: 'restored' })).toMatchObject({
      code: 'payout_failed',
      states: 'failed failed failed',
    })
  })
})

describe('an operator’s verdict', () => {
  const restored = { doubt: 'restored' }

  test('to refund what a restore may have forgotten gives up no attempt, so the payment may be tried again', () => {
    expect(
      hears(at('', { cancel: 'requested', verdict: refund }), answers.not_found, 'recall', restored),
    ).toMatchObject({
      states: '',
      payout: { kind: 'unsent' },
      code: 'cancelled',
    })
  })

  test('that an unsent payout was paid is taken only after a restore, and closes no key', () => {
    const event = { kind: 'verdict', verdict: paid }
    expect(comesOf(at(''), event, { doubt: 'restarted' }).objection).toContain('never submitted')
    expect(comesOf(at(''), event, restored)).toMatchObject({ verdict: paid })
    expect(nextCall(at('', { verdict: paid }), { ...usual, ...restored }).question).toBe('status')
    expect(hears(at('', { verdict: paid }), answers.unknown, 'status', restored)).toMatchObject({
      payout: { kind: 'paid', receipt: paid.receipt },
      outcome: { kind: 'done' },
    })
  })

  test.each(['recalled', ...noAnswers])('to refund holds when the rail says %s', (kind) => {
    const states = kind === 'recalled' ? kind : 'abandoned'
    expect(hears(at('unknown', { verdict: refund }), answers[kind], 'recall')).toMatchObject({
      states,
      code: 'payout_failed',
    })
  })

  test('to refund is void when the rail says pending, and waits while the rail has not looked', () => {
    const refunding = at('unknown', { verdict: refund })
    expect(hears(refunding, answers.pending, 'recall')).toMatchObject({ verdict: undefined, code: undefined })
    expect(hears(refunding, answers.throttled, 'recall')).toMatchObject({ verdict: refund, code: undefined })
    expect(comesOf(refunding, { kind: 'due' }).outcome).toBeUndefined()
  })

  test('that it was paid completes the payout with its receipt, unless the rail has one or has rejected it', () => {
    const said = (answer) => hears(at('unknown', { verdict: paid }), answer)
    expect(said(answers.unknown)).toMatchObject({ outcome: { kind: 'done' }, payout: { receipt: 'BANK-4711' } })
    expect(said(answers.paid).payout.receipt).toBe('R1')
    expect(said(answers.rejected).code).toBe('account_closed')
  })

  test('whose receipt turns out to be an earlier attempt’s leaves one payment', () => {
    const completed = at('failed paid', { status: 'completed', verdict: paid })
    completed.progress.attempts[1].receipt = paid.receipt
    const told = (receipt) =>
      comesOf(completed, { kind: 'reply', attempt: 1, answer: { kind: 'paid', receipt } }).states
    expect([paid.receipt, 'another'].map(told)).toEqual(['paid abandoned', 'paid paid'])
  })

  test.each([
    ['', paid, /never submitted/],
    ['failed', paid, /did not pay/],
    ['paid unknown', refund, /has paid attempt 1/],
  ])('is refused with the attempts “%s”', (states, verdict, objection) => {
    expect(comesOf(at(states), { kind: 'verdict', verdict }).objection).toMatch(objection)
  })
})

test('a payout gets a case once it has waited as long as the policy allows, but not for being stopped', () => {
  const casesAfter = (retry) => lateCase(at('unknown', { retry }), answers.unknown, noon, { payoutStuckAfterMs: hour })
  const { id } = at('')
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
