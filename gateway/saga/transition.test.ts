import { describe, expect, test } from 'vitest'
import { after, minute, noon, transferAt } from '../../test/support/saga-fixtures.ts'
import { done, refused } from './step.ts'
import { askAgain, transition } from './transition.ts'

const waiting = { tries: 2, since: after(-minute) }
const frozen = refused('account_frozen', 'Frozen.')

/** Where a transfer stands after an outcome, and what its timeline gained. */
function moved(step, progress, outcome) {
  const { progress: next, unsaved } = transition(transferAt(step, { dueAt: after(0), ...progress }), outcome, noon)
  return [next.status, next.step, next.dueAt, ...unsaved.map((mark) => `${mark.step} ${mark.happening}`)]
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
    const submitted = { kind: 'waiting', until: null, happening: 'submitted' }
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
    const transfer = transferAt('payout', { remarks: { waiting, limitsWaived: true } })
    expect(transition(transfer, done, noon).progress.remarks).toEqual({ limitsWaived: true })
    const record = { receipt: 'R1', remarks: { waiting, cancel: 'refused' } }
    const { receipt, remarks } = transition(transfer, { kind: 'done', record }, noon).progress
    expect({ receipt, remarks }).toEqual({ receipt: 'R1', remarks: { cancel: 'refused' } })
  })
})

describe('unwinding', () => {
  test('a refusal starts from the step before, and records where and why', () => {
    expect(moved('swap', {}, frozen)).toEqual(['compensating', 'reserve', 0, 'swap refused'])
    expect(
      transition(transferAt('swap', { remarks: { limitsWaived: true } }), frozen, noon).progress.remarks,
    ).toStrictEqual({
      limitsWaived: true,
      failure: { step: 'swap', code: 'account_frozen', message: 'Frozen.' },
    })
  })

  test('an earlier cause of failure is not replaced by a later one', () => {
    const failure = { step: 'settle', code: 'cancelled' }
    expect(transition(transferAt('payout', { remarks: { failure } }), frozen, noon).progress.remarks).toEqual({
      failure,
    })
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
    const progress = { status: 'compensating', remarks: { failure: code && { code } } }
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
  expect(unwinding.unsaved).toEqual([
    { step: 'reserve', happening: 'done', at: noon },
    { step: 'swap', happening: 'refused', at: noon, change },
  ])
})

test('the wait doubles up to its cap, for ever, and remembers when it began', () => {
  const ask = (remarks) => askAgain(transferAt('payout', { remarks }), noon, minute)
  expect(ask({ cancel: 'refused' })).toEqual({
    kind: 'waiting',
    until: after(250),
    record: { remarks: { cancel: 'refused', waiting: { tries: 1, since: after(0) } } },
  })
  expect(ask({ waiting })).toMatchObject({
    until: after(1_000),
    record: { remarks: { waiting: { ...waiting, tries: 3 } } },
  })
  expect(ask({ waiting: { ...waiting, tries: 5_000 } }).until).toBe(after(minute))
})
