import { expect, test } from 'vitest'
import { accountChangedWarnings } from './payees.ts'

const createdAt = new Date('2027-01-28T10:00:00Z')
const paid = (name, phone, more = {}) => ({
  id: `tr_${phone}`,
  name,
  account: { phone },
  createdAt,
  savedId: null,
  payeeId: null,
  isPaid: true,
  send: 1000n,
  ...more,
})
const paying = (name, phone, ids = {}) => ({
  line: 2,
  send: { amount: 1000n },
  recipient: { name, account: { phone }, ...ids },
})
const warns = (payment, ...earlier) => accountChangedWarnings([payment], earlier, new Map()).length === 1

test.each([
  'Amina Wanjiru Otieno',
  'OTIENO, Amina Wanjiru',
  'Amína  Wanjirũ Otieno',
  'Аmina Wanjiru Otieno',
  'Amina Otieno',
  'Amina W. Otieno',
  'Mrs Amina Wanjiru Otieno',
])('%s is the payee who was paid to another number', (name) => {
  expect(warns(paying(name, '2'), paid('Amina Wanjiru Otieno', '1'))).toBe(true)
  expect(warns(paying(name, '1'), paid('Amina Wanjiru Otieno', '1'))).toBe(false)
})

test.each([
  ['Amina Mwangi', 'Amina Otieno'],
  ['Amina', 'Amina Otieno'],
  ['Amina Akinyi Otieno', 'Amina Wanjiru Otieno'],
  ['Field Worker 12', 'Field Worker'],
  ['Worker 2', 'Worker 1'],
])('%s is not %s', (name, other) => {
  expect(warns(paying(name, '2'), paid(other, '1'))).toBe(false)
})

test('a salary that is sent to a colleague’s number is warned of, and two namesakes are not once both are paid', () => {
  expect(warns(paying('Amina Otieno', '2'), paid('Amina Otieno', '1'), paid('Baraka Mwangi', '2'))).toBe(true)
  expect(warns(paying('Amina Otieno', '1'), paid('Amina Otieno', '1'), paid('Amina Otieno', '2'))).toBe(false)
})

test('a payee whose name has changed too is known by being saved', () => {
  expect(
    warns(paying('Baraka Mwangi', '2', { savedId: 'rcp_1' }), paid('Amina Otieno', '1', { savedId: 'rcp_1' })),
  ).toBe(true)
  expect(warns(paying('Baraka Mwangi', '2'), paid('Amina Otieno', '1'))).toBe(false)
})

test('a trial payment to the new account, or one that has not been paid, does not end the warning', () => {
  const after = (more) => warns(paying('Amina Otieno', '2'), paid('Amina Otieno', '1'), paid('Amina Otieno', '2', more))
  expect([after({ send: 99n }), after({ isPaid: false }), after({ send: 100n })]).toEqual([true, true, false])
})

test('an employee’s number that passes to a colleague is warned of if it is saved, and not if it only counts the rows', () => {
  const earlier = [
    paid('Amina Otieno', '1', { payeeId: '1' }),
    paid('Tom Kamau', '2', { payeeId: '2', savedId: 'rcp_2' }),
  ]
  expect(warns(paying('Tom Kamau', '2', { payeeId: '1', savedId: 'rcp_2' }), ...earlier)).toBe(true)
  expect(warns(paying('Tom Kamau', '2', { payeeId: '1' }), ...earlier)).toBe(false)
})
