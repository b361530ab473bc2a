import fc from 'fast-check'
import { composeIBAN } from 'ibantools'
import { describe, expect, test } from 'vitest'
import { railNames, railRules } from '../rules/all.ts'

const seeded = { seed: 1, numRuns: 200 }
const digits = (length) => fc.stringMatching(new RegExp(`^[0-9]{${length}}$`))
const examples = (rules) => Object.fromEntries(rules.recipientFields.map(({ name, example }) => [name, example]))

test.each([
  '0712 345 678',
  '254712345678',
  '+254712345678',
  '00254712345678',
  '712345678',
  '+254 (0)712 345-678',
  '(0712) 345.678',
  '\u202a+254\u00a0712\u2011345678\u202c',
  "'0712345678\n",
  'tel:+254712345678',
  '＋２５４７１２３４５６７８',
])('%j is one M-Pesa wallet', (phone) => {
  expect(railRules.mpesa.checkAccount({ phone })).toEqual({
    ok: true,
    account: { phone: '+254712345678' },
    country: 'KE',
  })
})

test.each([
  ['mpesa', { phone: '254708374149' }, { phone: '+254708374149' }, 'KE'],
  ['mpesa', { phone: '0110 123456', iban: '', sort_code: undefined }, { phone: '+254110123456' }, 'KE'],
  ['mtn_momo', { phone: '0772 123456' }, { phone: '+256772123456' }, 'UG'],
  ['sepa_instant', { iban: 'iban: de89 3704 0044 0532 0130 00' }, { iban: 'DE89370400440532013000' }, 'DE'],
  ['sepa_credit', { iban: 'FR14-2004-1010-0505-0001-3m02-606' }, { iban: 'FR1420041010050500013M02606' }, 'FR'],
  ['sepa_credit', { iban: 'CH93 0076 2011 6238 5295 7' }, { iban: 'CH9300762011623852957' }, 'CH'],
  ['sepa_credit', { iban: 'ME25 5050 0001 2345 6789 51' }, { iban: 'ME25505000012345678951' }, 'ME'],
  [
    'faster_payments',
    { sort_code: '20.00.00', account_number: '0577 9911' },
    { sort_code: '200000', account_number: '05779911' },
    'GB',
  ],
  [
    'eft',
    { branch_code: '051 001', account_number: '123-4567' },
    { branch_code: '051001', account_number: '1234567' },
    'ZA',
  ],
])('%s reads %j', (rail, typed, account, country) => {
  expect(railRules[rail].checkAccount(typed)).toEqual({ ok: true, account, country })
})

test.each([
  ['mpesa', 'phone', '2.54708E+11', /scientific notation: a spreadsheet/],
  ['mpesa', 'phone', '2,54708e11', /scientific notation/],
  ['mpesa', 'phone', '020 2012345', /landline/],
  ['mpesa', 'phone', '+256772123456', /another country/],
  ['mpesa', 'phone', '256772123456', /another country/],
  ['mpesa', 'phone', '0049 151 23456789', /another country/],
  ['mpesa', 'phone', '071234567', /too few or too many/],
  ['mpesa', 'phone', '07123456789', /too few or too many/],
  ['mpesa', 'phone', '0312345678', /does not start as any Kenyan mobile/],
  ['mpesa', 'phone', 'O712345678', /only digits/],
  ['mpesa', 'phone', ' \u200e', /missing/],
  ['mpesa', 'iban', 'NL91ABNA0417164300', /does not use this field.*give phone/],
  ['mtn_momo', 'phone', '0414 123456', /landline/],
  ['mtn_momo', 'phone', '+254712345678', /another country/],
  ['sepa_instant', 'iban', 'DE89370400440532013001', /check digits/],
  ['sepa_instant', 'iban', 'DE8937040044053201300', /22 characters.*has 21/],
  ['sepa_instant', 'iban', 'TR330006100519786457841326', /outside SEPA/],
  ['sepa_instant', 'iban', '0532013001', /two letters of a country/],
  ['faster_payments', 'sort_code', '40004', /leading zeros/],
  ['faster_payments', 'account_number', undefined, /missing/],
  ['nip', 'account_number', '14578', /leading zeros/],
  ['nip', 'account_number', '0000014578', /check digit/],
  ['nip', 'bank_code', '0111', /3, 5 or 6 digits.*leading zeros/],
  ['nip', 'bank_code', 'GTBank', /3, 5 or 6 digits/],
  ['nip', 'account_number', '0000000000', /all zeros/],
  ['faster_payments', 'sort_code', '00-00-00', /all zeros/],
  ['faster_payments', 'account_number', '00000000', /all zeros/],
  ['faster_payments', 'account_number', '12345', /6, 7 or 8 digits, and has 5/],
  ['eft', 'branch_code', '000000', /all zeros/],
  ['eft', 'account_number', '12345678.0', /ends in decimals/],
  ['eft', 'account_number', '123456789012', /and has 12/],
])('%s refuses the %s %j, and names the cause without quoting it', (rail, field, value, cause) => {
  const { problems } = railRules[rail].checkAccount({ ...examples(railRules[rail]), [field]: value })
  expect(problems).toEqual([{ field, message: expect.stringMatching(cause) }])
  expect(problems[0].message).not.toContain(value)
})

test('every field at fault is reported together', () => {
  const { problems } = railRules.faster_payments.checkAccount({ phone: '0712345678' })
  expect(problems.map(({ field }) => field)).toEqual(['sort_code', 'account_number', 'phone'])
})

test.each([
  ['011', '0000014579'],
  ['011', '0000000220'],
  ['50547', '0000214579'],
])('bank %s with %s is a NUBAN, and is not with any one digit changed', (bank_code, valid) => {
  const accepted = new Set()
  for (let at = 0; at < 10; at++) {
    for (const digit of '0123456789') {
      const account_number = valid.slice(0, at) + digit + valid.slice(at + 1)
      if (railRules.nip.checkAccount({ bank_code, account_number }).ok) accepted.add(account_number)
    }
  }
  expect([...accepted]).toEqual([valid])
})

test.each([
  ['999992', '8031234567'],
  ['999991', '9061234567'],
  ['100004', '8031234567'],
  ['090267', '2001234565'],
  ['000013', '0123456785'],
  ['950211', '2001234565'],
  ['035A', '0123456788'],
  ['50515', '8031234567'],
  ['305', '8031234567'],
  ['MFB50094', '1100123456'],
])('institution %s with %s can be paid', (bank_code, account_number) => {
  const account = { bank_code, account_number }
  expect(railRules.nip.checkAccount(account)).toEqual({ ok: true, account, country: 'NG' })
})

test.each([
  ['950211', '2001234566'],
  ['035A', '0123456789'],
  ['058', '8031234568'],
])('institution %s has check digits, and %s fails them', (bank_code, account_number) => {
  expect(railRules.nip.checkAccount({ bank_code, account_number }).problems[0].message).toMatch(/check digit/)
})

test.each(['0803 123 4567', '+234 803 123 4567'])(
  'the wallet of %s is the number without its zero',
  (account_number) => {
    expect(railRules.nip.checkAccount({ bank_code: '999992', account_number }).account.account_number).toBe(
      '8031234567',
    )
  },
)

test.each([
  ['123456', '00123456'],
  ['1234567', '01234567'],
])('the British account %s is %s', (account_number, padded) => {
  const { account } = railRules.faster_payments.checkAccount({ sort_code: '200000', account_number })
  expect(account.account_number).toBe(padded)
})

test('any Dutch IBAN is accepted, and refused with one digit changed', () => {
  fc.assert(
    fc.property(digits(10), fc.integer({ min: 8, max: 17 }), fc.integer({ min: 1, max: 9 }), (number, at, step) => {
      const iban = composeIBAN({ countryCode: 'NL', bban: `ABNA${number}` })
      const mistyped = iban.slice(0, at) + ((Number(iban[at]) + step) % 10) + iban.slice(at + 1)
      expect(railRules.sepa_credit.checkAccount({ iban })).toEqual({ ok: true, account: { iban }, country: 'NL' })
      expect(railRules.sepa_credit.checkAccount({ iban: mistyped }).ok).toBe(false)
    }),
    seeded,
  )
})

describe.each(railNames)('%s', (name) => {
  const rules = railRules[name]
  const clean = rules.checkAccount(examples(rules))

  test('gives the same account whatever separators and invisible marks come with it', () => {
    const noise = fc.constantFrom(
      '',
      '',
      ' ',
      '\u00a0',
      '\u202f',
      '\t',
      '-',
      '–',
      '(',
      ')',
      '\u200e',
      '\u2066',
      '\ufeff',
    )
    expect(clean.ok).toBe(true)
    fc.assert(
      fc.property(fc.infiniteStream(noise), (marks) => {
        const smudge = (value) => [...value.toLowerCase()].map((character) => marks.next().value + character).join('')
        const typed = Object.entries(clean.account).map(([field, value]) => [field, smudge(value)])
        expect(rules.checkAccount(Object.fromEntries(typed))).toEqual(clean)
      }),
      seeded,
    )
  })

  test('answers any text, and accepts again what it made canonical', () => {
    const text = fc.oneof(fc.string({ unit: 'binary' }), fc.stringMatching(/^\+?[0-9 .E]{0,14}$/), digits(8))
    fc.assert(
      fc.property(fc.constantFrom(...Object.keys(clean.account)), text, (field, value) => {
        const check = rules.checkAccount({ ...clean.account, [field]: value })
        if (check.ok) expect(rules.checkAccount(check.account)).toEqual(check)
        else expect(check.problems).toHaveLength(1)
      }),
      seeded,
    )
  })
})

test.each([
  ['momo_gh', ['024 123 4567', '241234567', '233241234567', '+233 (0)24 123 4567'], '+233241234567'],
  ['momo_bj', ['01 97 12 34 56', '97123456', '197123456', '22997123456', '+229 0197123456'], '+2290197123456'],
  ['momo_ci', ['05 12 34 56 78', '512345678', '002250512345678'], '+2250512345678'],
  ['momo_cg', ['06 123 4567', '61234567', '242061234567'], '+242061234567'],
  ['momo_bf', ['02 34 56 78', '22602345678'], '+22602345678'],
  ['momo_ga', ['074 12 34 56', '74123456', '+241 074123456'], '+24174123456'],
  ['momo_ng', ['0803 123 4567', '2348031234567'], '+2348031234567'],
  ['momo_sl', ['076 123456', '23276123456'], '+23276123456'],
])('on %s, %j are one wallet', (rail, spellings, phone) => {
  for (const typed of spellings) expect(railRules[rail].checkAccount({ phone: typed }).account).toEqual({ phone })
})

test('no mobile-money rail takes another country’s number, or one that has lost a digit', () => {
  const wallets = Object.values(railRules).filter(({ numberField }) => numberField === 'phone')
  for (const rules of wallets) {
    const { phone } = examples(rules)
    const takers = (typed) => wallets.filter(({ checkAccount }) => checkAccount({ phone: typed }).ok)
    expect(new Set(takers(phone).map(({ country }) => country))).toEqual(new Set([rules.country]))
    expect(takers(phone.slice(0, -1))).toEqual([])
  }
})
