import { expect, test } from 'vitest'
import { answers } from '../../../test/support/saga-fixtures.ts'
import { afterCheck, isDown, isSuspect, nextBreaker } from './breaker.ts'

const short = { kind: 'try_later', code: 'float_low', nativeCode: '1' }
const about = (sequence, answer, more = {}) => ({
  ...{ sequence, sender: sequence, bank: () => `bank ${sequence}`, amount: 100n },
  ...{ asked: 'submit', answer, isFirstTry: true, ...more },
})
const fiveFailures = (more = {}) => [1, 2, 3, 4, 5].map((sequence) => about(sequence, answers.unknown, more))
const withCanary = ({ outage }) => ({ outage: { ...outage, canary: { sequence: 9, since: 0 } } })

test('five failures open it if they have nothing in common and no answer comes among them', () => {
  expect(isDown(nextBreaker({}, fiveFailures(), 0))).toBe(true)
  expect(isDown(nextBreaker({}, fiveFailures().slice(1), 0))).toBe(false)
  expect(nextBreaker({}, [...fiveFailures(), about(6, answers.rejected)], 0)).toEqual({})
})

test.each([
  ['one sender', { sender: 1 }],
  ['one bank', { bank: () => 'dead' }],
  ['payouts that had failed before', { isFirstTry: false }],
])('five failures of %s open it only if a question about nobody fails too', (_, more) => {
  const breaker = nextBreaker({}, fiveFailures(more), 0)
  expect([isDown(breaker), isSuspect(breaker)]).toEqual([false, true])
  expect(isDown(afterCheck(breaker, answers.unknown, 0))).toBe(true)
  const cleared = afterCheck(breaker, answers.not_found, 0)
  expect([isDown(cleared), isSuspect(cleared)]).toEqual([false, false])
})

test.each([
  ['unauthorized', answers.unauthorized],
  ['not_accepting', { ...answers.unavailable, isOutage: true }],
  ['account_refused', { ...answers.failed, isOutage: true }],
])('one answer opens it as %s', (cause, answer) => {
  expect(nextBreaker({}, [about(1, answer)], 0).outage).toMatchObject({ cause })
})

test('only its canary closes it, and each that fails doubles the gap to the next', () => {
  let breaker = nextBreaker({}, fiveFailures(), 0)
  const gaps = [1, 2, 3].map(() => {
    breaker = nextBreaker(withCanary(breaker), [about(9, answers.unavailable), about(1, answers.paid)], 0)
    return breaker.outage.nextCanaryAt
  })
  expect(gaps).toEqual([1_000, 2_000, 4_000])
  expect(nextBreaker(withCanary(breaker), [about(9, answers.pending)], 0)).toEqual({})
})

test('a short float holds the amounts from the smallest that was refused, and the largest is tried by itself', () => {
  const breaker = nextBreaker({}, [about(1, short, { amount: 900n }), about(2, short, { amount: 500n })], 0)
  expect([isDown(breaker), breaker.outage.amountFrom]).toEqual([false, '500'])
  const after = (answer) => nextBreaker(withCanary(breaker), [about(9, answer, { amount: 500n })], 0).outage.amountFrom
  expect([answers.pending, answers.paid].map(after)).toEqual(['500', '900'])
})
