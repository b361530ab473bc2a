import { expect, test } from 'vitest'
import { answers, attemptsIn } from '../../../test/support/saga-fixtures.ts'
import { attemptStates, parsePayoutKey, payoutKey } from '../../records/transfers/payout.ts'
import { afterReply, nextAttempt } from './attempt.ts'

const stateAfter = (state, asked, answer) => afterReply(attemptsIn(state)[0], { asked, answer }).state

test('every state against every answer to a question', () => {
  // A dot means that the state stays.
  const [states, ...rows] = `
                 unsent    sending   unknown   accepted  conflict  paid      returned  failed    rejected  recalled  abandoned
    paid         paid      paid      paid      paid      .         .         .         paid      paid      paid      paid
    returned     returned  returned  returned  returned  .         returned  .         returned  returned  returned  returned
    rejected     rejected  rejected  rejected  rejected  .         .         .         .         .         .         rejected
    recalled     recalled  recalled  recalled  recalled  .         .         .         .         .         .         recalled
    failed       failed    failed    failed    failed    .         .         .         .         .         .         failed
    conflict     conflict  conflict  conflict  conflict  .         .         .         .         .         .         .
    pending      accepted  accepted  accepted  .         .         .         .         .         .         .         .
    not_found    .         unknown   .         .         .         .         .         .         .         .         .
    try_later    .         unknown   .         unknown   .         .         .         .         .         .         .
    unavailable  .         unknown   .         .         .         .         .         .         .         .         .
    throttled    .         unknown   .         .         .         .         .         .         .         .         .
    unauthorized .         unknown   .         .         .         .         .         .         .         .         .
    unknown      .         unknown   .         .         .         .         .         .         .         .         .`
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/ +/))
  expect(states).toEqual(attemptStates)
  expect(rows.map(([name]) => name).sort()).toEqual(Object.keys(answers).sort())
  const cell = (state, name) => stateAfter(state, 'status', answers[name]).replace(state, '.')
  expect(rows.map(([name]) => [name, ...states.map((state) => cell(state, name))])).toEqual(rows)
})

test.each(['try_later', 'unavailable', 'throttled'])(
  '%s leaves a key unused only if it answers the one call',
  (name) => {
    expect(['sending', 'unknown'].map((state) => stateAfter(state, 'submit', answers[name]))).toEqual([
      'unsent',
      'unknown',
    ])
  },
)

test('a return keeps the payment’s receipt', () => {
  const paid = { ...attemptsIn('paid')[0], receipt: 'B1' }
  expect(afterReply(paid, { answer: answers.returned })).toMatchObject({ receipt: 'B1', nativeCode: 'AC04' })
})

test('a key is used until something may have come of it', () => {
  const numbers = [[], ['unsent'], ['failed'], ['failed', 'unsent']].map(
    (states) => nextAttempt(attemptsIn(...states), 'a').number,
  )
  expect(numbers).toEqual([1, 1, 2, 2])
})

test('only a payout’s own keys name a transfer', () => {
  const id = `tr_${'0'.repeat(32)}`
  for (const attempt of [1, 2, 10]) expect(parsePayoutKey(payoutKey(id, attempt))).toEqual({ transferId: id, attempt })
  expect(
    [id, `${id}:refund`, `${id}:payout:1`, `${id}:payout:02`, 'tr_1:payout', '', null].filter(parsePayoutKey),
  ).toEqual([])
})
