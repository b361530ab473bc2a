import { expect, test } from 'vitest'
import {
  countNames,
  defaultThresholds,
  isJustUnder,
  isSplitByRail,
  keepsUnderLimit,
  mergeFindings,
  riseFrom,
} from './activity.ts'

test('spellings of one name are one name', () => {
  const spellings = ['Amina Otieno', 'OTIENO, Amina', 'Mrs Amina Otieno', 'Amina Akinyi Otieno', 'Amína  Otieno']
  expect([countNames(spellings), countNames([...spellings, 'Baraka Otieno'])]).toEqual([1, 2])
})

test('names that differ only by a digit or an initial are several', () => {
  const lists = [
    ['Worker 1', 'Worker 2'],
    ['Field Worker A', 'Field Worker B'],
    ['Amina W. Otieno', 'Amina Otieno'],
  ]
  expect(lists.map(countNames)).toEqual([2, 2, 1])
})

test('a sum is just under a limit from nine tenths of it up to the limit', () => {
  const near = [899n, 900n, 1000n, 1001n].map((amount) => isJustUnder(amount, 1000n, defaultThresholds))
  expect(near).toEqual([false, true, true, false])
})

test.each([
  [5, 60n, true],
  [4, 100n, false],
  [50, 59n, false],
])('%i sums near a limit that are %i in 100 of the money: %s', (count, sent, suspicious) => {
  expect(keepsUnderLimit({ count, sent, total: 100n }, defaultThresholds)).toBe(suspicious)
})

test('parts are one sum only if fewer would not have fitted the rail', () => {
  expect([1000n, 1200n].map((max) => isSplitByRail([900n, 900n, 900n, 900n], max))).toEqual([true, false])
})

const on = (day, sent = 100n) => ({ day: `2027-${day}`, sent })

test.each([
  ['a first payroll', [], undefined],
  ['a payroll a week after a trial payment', [on('03-21', 1n)], undefined],
  ['a payroll a month after a trial payment', [on('02-28', 9n)], undefined],
  ['the same payroll a month later', [on('02-28', 500n), on('03-10')], undefined],
  ['five times last month’s', [on('02-28')], 100n],
  ['five times each of five days', ['20', '21', '22', '23', '24'].map((day) => on(`03-${day}`)), 100n],
  ['the first after one that was refunded', [on('02-28', 0n)], undefined],
])('a rise is measured against known habits: %s', (_, history, busiest) => {
  const today = on('03-28', 500n)
  expect(riseFrom(today, [...history, today], 5, (sent) => sent < 10n)).toBe(busiest)
})

test('a case’s findings are bounded, and one rule does not crowd out another', () => {
  const names = (wallet, count) => ({
    rule: 'many_names',
    transfer_ids: Array.from({ length: count }, (_, at) => `${wallet}.${at}`),
  })
  const known = mergeFindings(
    [],
    Array.from({ length: 30 }, (_, wallet) => names(wallet, 5)),
  )
  const merged = mergeFindings(known, [names(0, 200), { rule: 'just_under_limit', transfer_ids: ['a'] }])
  expect(merged.map(({ transfer_ids }) => transfer_ids.length)).toEqual([50, ...Array(9).fill(5), 1])
})
