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
                   unsent    sending   accepted  failed    conflict  paid      returned  rejected  recalled  abandoned
      intent       sending   .         .         sending   .         .         .         .         .         .
      paid         paid      paid      paid      paid      .         .         .         paid      paid      paid
      returned     returned  returned  returned  returned  .         returned  .         .         .         .
      rejected     rejected  rejected  rejected  rejected  .         .         .         .         .         .
      recalled     recalled  recalled  recalled  recalled  .         .         .         .         .         .
      failed       failed    failed    failed    .         .         .         .         .         .         .
      conflict     conflict  conflict  conflict  conflict  .         .         .         .         .         .
      pending      accepted  accepted  .         accepted  .         .         .         .         .         .
      not_found    rejected  .         .         rejected  .         .         .         .         .         .
      try_later    rejected  .         sending   rejected  .         .         .         .         .         .
      unavailable  .         .         .         .         .         .         .         .         .         .
      unauthorized .         .         .         .         .         .         .         .         .         .
      unknown      .         .         .         .         .         .         .         .         .         .
      throttled    .         .         .         .         .         .         .         .         .         .`,
    )
  })

  test('when it is being cancelled', () => {
    check(
      { cancel: 'requested' },
      `
                   unsent    sending   accepted  failed    conflict  paid      returned  rejected  recalled  abandoned
      intent       .         .         .         .         .         .         .         .         .         .
      paid         paid      paid      paid      paid      .         .         .         paid      paid      paid
      returned     returned  returned  returned  returned  .         returned  .         .         .         .
      rejected     rejected  rejected  rejected  rejected  .         .         .         .         .         .
      recalled     recalled  recalled  recalled  recalled  .         .         .         .         .         .
      failed       failed    failed    failed    .         .         .         .         .         .         .
      conflict     conflict  conflict  conflict  conflict  .         .         .         .         .         .
      pending      accepted  accepted  .         accepted  .         .         .         .         .         .
      not_found    recalled  .         .         recalled  .         .         .         .         .         .
      try_later    recalled  .         sending   recalled  .         .         .         .         .         .
      unavailable  .         .         .         .         .         .         .         .         .         .
      unauthorized .         .         .         .         .         .         .         .         .         .
      unknown      .         .         .         .         .         .         .         .         .         .
      throttled    .         .         .         .         .         .         .         .         .         .`,
    )
  })

  test('when an operator would refund it', () => {
    check(
      { verdict: { decision: 'refund' } },
      `
                   unsent    sending   accepted  failed    conflict  paid      returned  rejected  recalled  abandoned
      intent       .         .         .         .         .         .         .         .         .         .
      paid         paid      paid      paid      paid      abandoned .         .         paid      paid      paid
      returned     returned  returned  returned  returned  abandoned returned  .         .         .         .
      rejected     rejected  rejected  rejected  rejected  abandoned .         .         .         .         .
      recalled     recalled  recalled  recalled  recalled  abandoned .         .         .         .         .
      failed       failed    failed    failed    .         abandoned .         .         .         .         .
      conflict     conflict  conflict  conflict  conflict  abandoned .         .         .         .         .
      pending      accepted  accepted  .         accepted  abandoned .         .         .         .         .
      not_found    recalled  abandoned abandoned recalled  abandoned .         .         .         .         .
      try_later    recalled  abandoned abandoned recalled  abandoned .         .         .         .         .
      unavailable  abandoned abandoned abandoned abandoned abandoned .         .         .         .         .
      unauthorized abandoned abandoned abandoned abandoned abandoned .         .         .         .         .
      unknown      abandoned abandoned abandoned abandoned abandoned .         .         .         .         .
      throttled    .         .         .         .         abandoned .         .         .         .         .`,
    )
  })

  test('when an operator calls it paid', () => {
    check(
      { verdict: { decision: 'paid', receipt: 'B1' } },
      `
                   unsent    sending   accepted  failed    conflict  paid      returned  rejected  recalled  abandoned
      intent       .         .         .         .         .         .         .         .         .         .
      paid         paid      paid      paid      paid      paid      .         .         paid      paid      paid
      returned     returned  returned  returned  returned  paid      returned  .         .         .         .
      rejected     rejected  rejected  rejected  rejected  paid      .         .         .         .         .
      recalled     recalled  recalled  recalled  recalled  paid      .         .         .         .         .
      failed       failed    failed    failed    .         paid      .         .         .         .         .
      conflict     conflict  conflict  conflict  conflict  paid      .         .         .         .         .
      pending      paid      paid      paid      paid      paid      .         .         .         .         .
      not_found    recalled  paid      paid      recalled  paid      .         .         .         .         .
      try_later    recalled  paid      paid      recalled  paid      .         .         .         .         .
      unavailable  paid      paid      paid      paid      paid      .         .         .         .         .
      unauthorized paid      paid      paid      paid      paid      .         .         .         .         .
      unknown      paid      paid      paid      paid      paid      .         .         .         .         .
      throttled    .         .         .         .         paid      .         .         .         .         .`,
    )
  })
})

test('no attempt starts once they are used up', () => {
  expect(nextPayoutState({ kind: 'failed' }, events.intent, { isOutOfAttempts: true })).toEqual({ kind: 'failed' })
})

test('the receipt is the provider’s before an operator’s, and a return keeps it', () => {
  const instructions = { verdict: { decision: 'paid', receipt: 'B1' } }
  const receiptAfter = (state, answer) => nextPayoutState(state, answer, instructions).receipt
  expect(receiptAfter({ kind: 'accepted' }, answers.paid)).toBe('R1')
  expect(receiptAfter({ kind: 'accepted' }, answers.unknown)).toBe('B1')
  expect(receiptAfter({ kind: 'paid', receipt: 'B1' }, answers.returned)).toBe('B1')
})
