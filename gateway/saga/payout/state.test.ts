import { describe, expect, test } from 'vitest'
import { answers } from '../../../test/support/saga-fixtures.ts'
import { payoutStateKinds } from '../../records/transfers/payout.ts'
import { nextPayoutState } from './state.ts'

const events = { intent: { kind: 'intent' }, ...answers }

/** A row for each event and a column for each state. A dot means that the state stays. */
function cells(table) {
  const [states, ...rows] = table
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/ +/))
  expect([states, rows.map(([event]) => event)].map((names) => names.toSorted())).toEqual([
    payoutStateKinds.toSorted(),
    Object.keys(events).sort(),
  ])
  return rows.flatMap(([event, ...nexts]) =>
    nexts.map((next, column) => [states[column], event, next === '.' ? states[column] : next]),
  )
}

const check = (instructions, table) => {
  const expected = cells(table)
  const found = expected.map(([kind, event]) => [
    kind,
    event,
    nextPayoutState({ kind }, events[event], instructions).kind,
  ])
  expect(found).toEqual(expected)
}

describe('every state against every event', () => {
  test('left to itself', () => {
    check(
      {},
      `
                 unsent     sending    accepted   paid       returned   rejected   recalled   abandoned
      intent     sending    .          .          .          .          .          .          .
      paid       paid       paid       paid       .          .          .          .          .
      returned   returned   returned   returned   returned   .          .          .          .
      rejected   rejected   rejected   rejected   .          .          .          .          .
      recalled   recalled   recalled   recalled   .          .          .          .          .
      pending    accepted   accepted   .          .          .          .          .          .
      try_later  sending    .          sending    .          .          .          .          .
      not_found  recalled   .          sending    .          .          .          .          .
      conflict   .          .          .          .          .          .          .          .
      unknown    .          .          .          .          .          .          .          .`,
    )
  })

  test('when it is being cancelled', () => {
    check(
      { cancel: 'requested' },
      `
                 unsent     sending    accepted   paid       returned   rejected   recalled   abandoned
      intent     .          .          .          .          .          .          .          .
      paid       paid       paid       paid       .          .          .          .          .
      returned   returned   returned   returned   returned   .          .          .          .
      rejected   rejected   rejected   rejected   .          .          .          .          .
      recalled   recalled   recalled   recalled   .          .          .          .          .
      pending    accepted   accepted   .          .          .          .          .          .
      try_later  sending    .          sending    .          .          .          .          .
      not_found  recalled   .          sending    .          .          .          .          .
      conflict   .          .          .          .          .          .          .          .
      unknown    .          .          .          .          .          .          .          .`,
    )
  })

  test('when an operator would refund it', () => {
    check(
      { verdict: { decision: 'refund' } },
      `
                 unsent     sending    accepted   paid       returned   rejected   recalled   abandoned
      intent     sending    .          .          .          .          .          .          .
      paid       paid       paid       paid       .          .          .          .          .
      returned   returned   returned   returned   returned   .          .          .          .
      rejected   rejected   rejected   rejected   .          .          .          .          .
      recalled   recalled   recalled   recalled   .          .          .          .          .
      pending    abandoned  abandoned  abandoned  .          .          .          .          .
      try_later  abandoned  abandoned  abandoned  .          .          .          .          .
      not_found  abandoned  abandoned  abandoned  .          .          .          .          .
      conflict   abandoned  abandoned  abandoned  .          .          .          .          .
      unknown    abandoned  abandoned  abandoned  .          .          .          .          .`,
    )
  })

  test('when an operator calls it paid', () => {
    check(
      { verdict: { decision: 'paid', receipt: 'B1' } },
      `
                 unsent     sending    accepted   paid       returned   rejected   recalled   abandoned
      intent     sending    .          .          .          .          .          .          .
      paid       paid       paid       paid       .          .          .          .          .
      returned   returned   returned   returned   returned   .          .          .          .
      rejected   rejected   rejected   rejected   .          .          .          .          .
      recalled   recalled   recalled   recalled   .          .          .          .          .
      pending    paid       paid       paid       .          .          .          .          .
      try_later  paid       paid       paid       .          .          .          .          .
      not_found  paid       paid       paid       .          .          .          .          .
      conflict   paid       paid       paid       .          .          .          .          .
      unknown    paid       paid       paid       .          .          .          .          .`,
    )
  })
})

test('the receipt is the provider’s before an operator’s, and a return keeps it', () => {
  const instructions = { verdict: { decision: 'paid', receipt: 'B1' } }
  const receiptAfter = (state, answer) => nextPayoutState(state, answer, instructions).receipt
  expect(receiptAfter({ kind: 'accepted' }, answers.paid)).toBe('R1')
  expect(receiptAfter({ kind: 'accepted' }, answers.unknown)).toBe('B1')
  expect(receiptAfter({ kind: 'paid', receipt: 'B1' }, answers.returned)).toBe('B1')
})
