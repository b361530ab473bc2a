import { expect, test } from 'vitest'
import { defineRail } from './define-rail.ts'

const clabe = {
  name: 'clabe',
  label: 'CLABE',
  example: '002010077777777771',
  pattern: /\d{18}/g,
  check: (value) => value.endsWith('2') && 'It fails.',
}
const spei = { title: 'SPEI', country: 'mx', currency: 'MXN', amountMin: '1', amountMax: '100.50', fields: [clabe] }
const read = (field, typed) => {
  const check = defineRail('own', { ...spei, fields: [{ name: 'key', label: 'Key', ...field }] }).checkAccount({
    key: typed,
  })
  return check.ok ? check.account.key : check.problems[0].message
}

test.each([
  ['JPY', '100', 100n],
  ['MXN', '100.5', 100_50n],
  ['KWD', '100.005', 100_005n],
])('in %s, %s is %s minor units', (currency, amountMax, minorUnits) => {
  expect(defineRail('own', { ...spei, currency, amountMax })).toMatchObject({ country: 'MX', amountMax: minorUnits })
})

test.each([
  '002010077777777771',
  '002 010 07777777777 1',
  '002-010-07777777777-1',
  "'002010077777777771\n",
  '００2010077777777771',
])('%j is one CLABE, however often it is read', (typed) => {
  const { checkAccount } = defineRail('spei', spei)
  for (const _ of [1, 2])
    expect(checkAccount({ clabe: typed })).toEqual({ ok: true, account: { clabe: clabe.example }, country: 'MX' })
})

const { name: _, ...digits } = clabe
const ifsc = { example: 'HDFC0001234', pattern: '[A-Z]{4}0[A-Z0-9]{6}' }
const address = { example: 'user@upi', pattern: /[\w.-]+@\w+/ }

test.each([
  [digits, '002010077777777772', /^It fails\.$/],
  [digits, '2010077777777771', /leading zeros/],
  [digits, '2.01008E+15', /scientific notation/],
  [digits, '0020100777777777710', /not in the form/],
  [ifsc, 'hdfc 0001234', /^HDFC0001234$/],
  [address, ' First.Last@okbank', /^first\.last@okbank$/],
  [{ example: 'savings', pattern: /checking|savings/ }, 'Checking', /^checking$/],
  [{ example: '11222333000181', pattern: /\w{14}/ }, '12345678E00135', /^12345678E00135$/],
  [address, 'first last@okbank', /not in the form/],
  [{ example: '12-34', pattern: /\d\d-\d\d/ }, '56-78', /^56-78$/],
  [
    { example: '1', check: (value) => JSON.parse(value) && undefined },
    'secret',
    /^Key could not be checked\. Give one like 1\.$/,
  ],
])('a field like %j reads %j as %s', (field, typed, expected) => {
  expect(read(field, typed)).toMatch(expected)
})

test('the account’s own number is the field so named, or else the longest', () => {
  const field = (name, example, optional?) => ({ name, label: name, example, optional })
  const numberFieldOf = (...fields) => defineRail('own', { ...spei, fields }).numberField
  expect(numberFieldOf(field('routing', '021000021'), field('account_number', '1234'), field('kind', 'savings'))).toBe(
    'account_number',
  )
  expect(
    numberFieldOf(field('key', '52998224725'), field('key_type', 'cpf'), field('note', 'x'.repeat(40), true)),
  ).toBe('key')
})

test.each([
  [{ currency: 'USDC' }, /currency: Give a currency of ISO 4217/],
  [{ currency: 'XAU' }, /currency: Give a currency of ISO 4217/],
  [{ country: 'Mexico' }, /country: Give a two-letter/],
  [{ amountMax: 100 }, /amountMax: Give the amount in quotes/],
  [{ amountMax: '1,000' }, /amountMax: .*plain digits with at most 2 decimals/],
  [{ amountMin: '0' }, /amountMin: Give MXN above zero/],
  [{ amountMin: '200' }, /amountMax: It is less than amountMin/],
  [{ payableUnit: '1' }, /payableUnit: .*multiples/],
  [{ fields: [] }, /fields: Give at least one/],
  [{ fields: [clabe, clabe] }, /fields.1.name: Another field/],
  [{ fields: [{ ...clabe, name: 'amount' }] }, /fields.0.name: .*another meaning/],
  [{ fields: [{ ...clabe, pattern: '(' }] }, /fields.0.pattern: Give a regular expression/],
  [{ fields: [{ ...clabe, check: () => true }] }, /fields.0.example: .*must give nothing for a good value/],
  [{ fields: [{ ...clabe, check: async () => undefined }] }, /fields.0.example: .*must give nothing/],
  [{ country: 'UK' }, /country: Give a two-letter/],
  [{ dailyCap: { amountMax: '0.50', utcOffsetHours: -6 } }, /dailyCap.amountMax: It is less/],
  [{ arrivalAt: (at) => +at + 60_000 }, /arrivalAt: It must give a Date/],
  [{ checkAccount: async (account) => ({ ok: true, account }) }, /checkAccount: It refuses the fields’ examples/],
  [{ numberField: 'iban' }, /numberField: Give one of: clabe/],
  [{ amountMaximum: '5' }, /amountMaximum/],
])('a definition with %o is refused by name', (change, fault) => {
  expect(() => defineRail('spei', { ...spei, ...change })).toThrow(fault)
})

test('a rail’s own functions add no field, lose none, hide no country, and never throw', () => {
  const rules = defineRail('spei', {
    ...spei,
    fields: [clabe, { name: 'note', label: 'Note', example: 'a', optional: true }],
    checkAccount({ clabe, note }) {
      if (note === 'throw') throw new Error(clabe)
      return { ok: true, account: { clabe: clabe.trim(), kind: 'extra' }, country: 'cu' }
    },
    arrivalAt: (at) => (at.getTime() > 0 ? at : 'never'),
    simulation: { receipt: (serial) => serial },
  })
  const typed = { clabe: `'${clabe.example}`, note: 'a' }
  expect(rules.checkAccount(typed)).toEqual({
    ok: true,
    account: { clabe: clabe.example },
    extras: { note: 'a' },
    country: 'CU',
  })
  expect(rules.checkAccount({ phone: '1' }).problems.map(({ field }) => field)).toEqual(['clabe', 'phone'])
  expect(rules.checkAccount({ ...typed, note: 'throw' }).problems).toEqual([
    { field: 'clabe', message: expect.not.stringContaining(clabe.example) },
  ])
  expect([rules.arrivalAt(new Date(0)), rules.simulation.receipt(1, new Date())]).toEqual([new Date(60_000), '1'])
})
