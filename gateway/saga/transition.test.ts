import { describe, expect, test } from 'vitest'
import { after, minute, noon, transferAt } from '../../test/support/saga-fixtures.ts'
import { backOff, waiting } from './progress.ts'
import { done, refused } from './step.ts'
import { transition } from './transition.ts'

const retry = { tries: 2, since: after(-minute) }
const frozen = refused('account_frozen', 'Frozen.')

/** Where a transfer stands after an outcome, and what its timeline gained. */
function moved(step, progress, outcome) {
  const { progress: next, unsavedTimeline } = transition(
    transferAt(step, { dueAt: after(0), ...progress }),
    outcome,
    noon,
  )
  return [next.status, next.step, next.dueAt, ...unsavedTimeline.map((entry) => `${entry.step} ${entry.event}`)]
}

describe('going forward', () => {
  test.each([
    ['screen', ['processing', 'reserve', 0, 'screen done']],
    ['settle', ['processing', 'payout', 0, 'settle done']],
    ['payout', ['completed', 'payout', null, 'payout done']],
  ])('a done %s leads on, and only the last step completes', (step, expected) => {
    expect(moved(step, {}, done)).toEqual(expected)
  })

  test('a wait changes only the due time, and is on the timeline only if something happened', () => {
    expect(moved('settle', {}, { kind: 'waiting', until: 7 })).toEqual(['processing', 'settle', 7])
    const submitted = { kind: 'waiting', until: null, event: 'submitted' }
    expect(moved('settle', {}, submitted)).toEqual(['processing', 'settle', null, 'settle submitted'])
  })

  test('a review lasts until the time that it names', () => {
    expect(moved('screen', {}, { kind: 'review', until: 7 })).toEqual([
      'in_review',
      'screen',
      7,
      'screen sent_to_review',
    ])
  })

  test('an answer ends the wait, and what the outcome records is kept', () => {
    const transfer = transferAt('payout', { retry, limitsWaived: true })
    expect(transition(transfer, done, noon).progress).toMatchObject({ retry: undefined, limitsWaived: true })
    const record = { payout: { kind: 'paid', receipt: 'R1' }, retry, cancel: 'refused' }
    expect(transition(transfer, { kind: 'done', record }, noon).progress).toMatchObject({ ...record, retry: undefined })
  })
})

describe('unwinding', () => {
  test('a refusal starts from the step before, and records where and why', () => {
    expect(moved('swap', {}, frozen)).toEqual(['compensating', 'reserve', 0, 'swap refused'])
    const { limitsWaived, failure } = transition(transferAt('swap', { limitsWaived: true }), frozen, noon).progress
    expect({ limitsWaived, failure }).toStrictEqual({
      limitsWaived: true,
      failure: { step: 'swap', code: 'account_frozen', message: 'Frozen.' },
    })
  })

  test('an earlier cause of failure is not replaced by a later one', () => {
    const failure = { step: 'settle', code: 'cancelled' }
    expect(transition(transferAt('payout', { failure }), frozen, noon).progress.failure).toEqual(failure)
  })

  test('each compensation leads to the one before, and screening has none to show', () => {
    const unwinding = { status: 'compensating' }
    expect(moved('swap', unwinding, done)).toEqual(['compensating', 'reserve', 0, 'swap undone'])
    expect(moved('screen', unwinding, done)).toEqual(['compensating', 'hold', 0])
  })

  test.each([
    ['country_blocked', 'rejected'],
    ['screening_rejected', 'rejected'],
    ['account_closed', 'compensated'],
    [undefined, 'compensated'],
  ])('a transfer that failed with %s ends %s', (code, status) => {
    const progress = { status: 'compensating', failure: code && { code } }
    expect(moved('hold', progress, done)).toEqual([status, 'hold', null, 'hold undone'])
  })

  test('a refused compensation stops where it is, for a person', () => {
    const stopped = ['compensation_failed', 'reserve', null, 'reserve undo_refused']
    expect(moved('reserve', { status: 'compensating' }, frozen)).toEqual(stopped)
  })
})

test('every line of the timeline raises the version, and only a change of status makes an event', () => {
  const unwinding = transition(transition(transferAt('reserve'), done, noon), frozen, noon)
  const change = { from: 'processing', to: 'compensating', step: 'reserve', version: 5 }
  expect(unwinding.unsavedTimeline).toEqual([
    { step: 'reserve', event: 'done', at: noon },
    { step: 'swap', event: 'refused', at: noon, change },
  ])
})

test('the wait doubles up to its cap, for ever, and remembers when it began', () => {
  const ask = (progress) => waiting(backOff(transferAt('payout', progress), noon, minute))
  expect(ask({ cancel: 'refused' })).toEqual({
    kind: 'waiting',
    until: after(250),
    record: { retry: { tries: 1, since: after(0) } },
  })
  expect(ask({ retry })).toMatchObject({
    until: after(1_000),
    record: { retry: { ...retry, tries: 3 } },
  })
  expect(ask({ retry: { ...retry, tries: 5_000 } }).until).toBe(after(minute))
})
