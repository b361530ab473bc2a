import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { formatMoney } from '../../ledger/money.ts'
import { defineRail } from '../../rails/define-rail.ts'
import { createRegistry } from '../../rails/index.ts'
import { railNames, railRules } from '../../rails/rules/all.ts'
import { workbook } from '../../test/support/workbook.ts'
import { parseMapping } from './columns.ts'
import { payrollRailsOf } from './glossary.ts'
import { readPayroll } from './read-payroll.ts'
import { templateFor } from './template.ts'

const read = async (file, options = {}) =>
  readPayroll(Buffer.from(file), {
    rails: payrollRailsOf(createRegistry(), railNames),
    accountCurrency: 'EUR',
    rail: 'mpesa',
    ...options,
  })
const inShillings = (file, options = {}) => read(file, { amountCurrency: 'KES', ...options })
const brief = (findings) => findings.map(({ line, field, code }) => `${line} ${field} ${code}`)
const paid = ({ rows }) =>
  rows.map(({ recipient, account, amount }) =>
    [recipient.name, ...Object.values(account), amount && `${amount.side} ${formatMoney(amount.money)}`].join('|'),
  )
const withAmounts = (...amounts) => `name;phone;amount\n${amounts.map((each) => `Amina;0712345678;${each}\n`).join('')}`
const amountsOf = ({ rows }) => rows.map(({ amount }) => amount && formatMoney(amount.money))

describe('a file as people save it', () => {
  const clean = 'name,phone,amount\nAmina Otieno,0712345678,1500\nWanjirũ O’Brien,0722345678,22000.50\n'
  const expected = ['Amina Otieno|0712345678|receive 1500.00 KES', 'Wanjirũ O’Brien|0722345678|receive 22000.50 KES']

  test.each([
    ['clean', clean, [2, 3]],
    ['a byte-order mark and CRLF', `\ufeff${clean.replaceAll('\n', '\r\n')}`, [2, 3]],
    ['Excel’s Unicode text', Buffer.from(`\ufeff${clean.replaceAll(',', '\t')}`, 'utf16le'), [2, 3]],
    [
      'semicolons',
      `sep=;\n${clean.replaceAll(',', ';').replace('1500', '1.500').replace('22000.', '22.000,')}`,
      [3, 4],
    ],
    ['a title, blanks and a total', `Acme, Ltd\n"Pay for\r\nMarch",,\n,,\n${clean}\nTOTAL:,,"23,500.50"\n`, [6, 7]],
    ['a total with no label', `${clean},,23500.5`, [2, 3]],
    ['padding and case', clean.replace('name,phone', ' Full NAME , "Phone No." ').replaceAll(',07', ' ,  07'), [2, 3]],
    ['signs', clean.replace('1500', '"Ksh. 1,500/="').replace('22000.50', '22\u202f000.50 KES'), [2, 3]],
    ['trailing commas', clean.replace(/0\n/g, '0,\n'), [2, 3]],
    ['the header again on a second page', clean.replace('\nWan', '\nname,phone,amount\nWan'), [2, 4]],
    [
      'a workbook',
      workbook(
        { name: 'Notes', rows: [['Checked by', 'Finance']] },
        { name: 'Old', state: 'hidden', rows: clean.split('\n').map((line) => line.split(',')) },
        {
          rows: [
            ['March'],
            [],
            [null, 'Name', 'Phone', 'Amount'],
            [null, 'Amina Otieno', '0712345678', 1500],
            [null, 'Wanjirũ O’Brien', '0722345678', 22000.500000000004],
          ],
        },
      ),
      [4, 5],
    ],
  ])('%s gives the same rows, on the lines that the user sees', async (_, file, lines) => {
    const payroll = await inShillings(file)
    expect([payroll.errors, payroll.warnings]).toEqual([[], []])
    expect(paid(payroll)).toEqual(expected)
    expect(payroll.rows.map((row) => row.line)).toEqual(lines)
  })
})

describe('a layout', () => {
  const iban = 'DE89370400440532013000'
  test.each([
    [
      'M-Pesa',
      {},
      'MobileNumber,DocumentType,DocumentNumber,Amount,PurposeOfPayment,Name\n254712345678,,," 1,500 ",Wages,Amina',
      ['Amina|254712345678|receive 1500.00 KES'],
    ],
    [
      'Wise',
      { rail: 'sepa_credit', accountCurrency: 'GBP' },
      `name,recipientEmail,paymentReference,receiverType,amountCurrency,amount,sourceCurrency,targetCurrency, IBAN
Jan,,Wages,PERSON,source,100,GBP,EUR,${iban},\nEva,,Wages,BUSINESS,target,100,GBP,EUR,${iban}`,
      [`Jan|${iban}|send 100.00 GBP`, `Eva|${iban}|receive 100.00 EUR`],
    ],
    [
      'Revolut',
      { rail: 'faster_payments' },
      'Name,Recipient type,Account number,Sort code,Recipient bank country,Currency,Amount,Payment reference\nTom,INDIVIDUAL,55779911,200000,GB,GBP,12.5,Wages',
      ['Tom|200000|55779911|receive 12.50 GBP'],
    ],
    [
      'Paystack',
      { rail: 'nip' },
      'Transfer Amount,Transfer Note (Optional),Transfer Reference Optional ,Recipient Code (This overrides all other details if available),Bank Code or Slug,Account Number,Account Name (Optional),Email Address (Optional)\n5000,Wages,p1,,first-bank-of-nigeria,0000014579,Ada,',
      ['Ada|011|0000014579|receive 5000.00 NGN'],
    ],
    [
      '121',
      { baseAmount: '250', amountCurrency: 'KES' },
      'programFspConfigurationName,phoneNumber,preferredLanguage,paymentAmountMultiplier,maxPayments,fullName\nSafaricom,254712345678,en,3,6,Amina',
      ['Amina|254712345678|receive 750.00 KES'],
    ],
    [
      'pawaPay, with names added',
      { rail: undefined },
      'Country,Telco,Currency,MSISDN,Amount,Description,Name\nKEN,MPESA,KES,254712345678,100,Wages,Amina\nUGA,MTN,UGX,256772123456,5000,Wages,Okello\nGHA,MTN,GHS,233241234567,50.5,Wages,Ama\nTanzania,M-Pesa,TZS,255751234567,9000,Wages,Juma\nCOD,Airtel,USD,243991234567,20,Wages,Grace\n,ZAMTEL_ZMB,ZMW,260951234567,30,Wages,Mutale',
      [
        'Amina|254712345678|receive 100.00 KES',
        'Okello|256772123456|MTN_MOMO_UGA|receive 5000 UGX',
        'Ama|233241234567|MTN_MOMO_GHA|receive 50.50 GHS',
        'Juma|255751234567|VODACOM_TZA|receive 9000.00 TZS',
        'Grace|243991234567|AIRTEL_COD|receive 20.00 USD',
        'Mutale|260951234567|ZAMTEL_ZMB|receive 30.00 ZMW',
      ],
    ],
    [
      'NALA',
      {},
      'First name,Surname,Business name,Phone number,Send amount,Receive amount\nAmina,Otieno,,0712345678,10,1500\n,,Duka Ltd,0722345678,,1500',
      ['Amina Otieno|0712345678|send 10.00 EUR', 'Duka Ltd|0722345678|receive 1500.00 KES'],
    ],
    [
      'mixed rails',
      {},
      `name,rail,phone,iban,amount\nAmina,,0712345678,,€10\nJan,SEPA Instant,+4915112345678,${iban},€10`,
      ['Amina|0712345678|send 10.00 EUR', `Jan|${iban}|receive 10.00 EUR`],
    ],
  ])('of %s needs no mapping', async (_, options, file, expected) => {
    const payroll = await read(file, options)
    expect(payroll.errors).toEqual([])
    expect(paid(payroll)).toEqual(expected)
  })

  test.each(railNames)('of our own, for %s, reads back', async (rail) => {
    const { recipientFields, currency } = railRules[rail]
    const examples = recipientFields.map(({ example }) => example)
    const payroll = await read(`${templateFor(railRules[rail])}Amina,${examples},600,Wages,p1`, { rail })
    expect(payroll.rows).toMatchObject([{ reference: 'Wages', externalId: 'p1' }])
    expect(paid(payroll)).toEqual([expect.stringMatching(`receive 600(.00)? ${currency}$`)])
  })

  test.each([
    ['phone,id,amount,verification,paymentID\n+254712345678,E1,.1,1990-01-01,p1', ['1 name column_missing']],
    ['phoneNumber,paymentAmountMultiplier,fullName\n254712345678,1,Amina', ['1 amount column_missing']],
    [
      'Email,Amount,Currency,Description\na@example.com,5,KES,Wages',
      ['1 name column_missing', '1 phone column_missing'],
    ],
    ['name,phone,Amount,amount\nAmina,0712345678,5,6', ['1 amount column_ambiguous']],
    ['Amina,0712345678,500\nBaraka,0722345678,500', ['1 null header_missing']],
    ['name,phone,amount\n', ['1 null no_rows']],
  ])('that lacks something says so once: %j', async (file, errors) => {
    expect(brief((await inShillings(file)).errors)).toEqual(errors)
  })

  test('of any other kind is mapped once, and then known by its header', async () => {
    const file = 'Staff list\nEmployee,Handset,Gross,"Net, after tax"\nAmina,0712345678,2000,1500'
    expect(brief((await inShillings(file)).errors)).toHaveLength(3)
    const columns = parseMapping('name:employee, phone:Handset,amount:Net, after tax')
    const { chosen } = await inShillings(file, { columns })
    const next = 'HANDSET;Employee;Gross;Net, after tax\n0722345678;Baraka;900;700'
    const payroll = await inShillings(next, { remembered: new Map([[chosen.key, chosen]]) })
    expect(paid(payroll)).toEqual(['Baraka|0722345678|receive 700.00 KES'])
    expect((await inShillings(file, { columns: { amount: 'Nett' } })).chosen).toBeUndefined()
    expect(parseMapping('Net')).toBeUndefined()
    await expect(inShillings(file, { columns: parseMapping('salary:Net') })).rejects.toThrow(/The fields are: name,/)
  })
})

describe('money', () => {
  test.each([
    [['110.7 €'], {}, ['110.70 EUR']],
    [['1.25050E+03', '9,8025E+02'], {}, ['1250.50 EUR', '980.25 EUR']],
    [['1.355,90€', '3.000'], {}, ['1355.90 EUR', '3000.00 EUR']],
    [['3,000', '12.50'], {}, ['3000.00 EUR', '12.50 EUR']],
    [['3.000'], { decimal: 'comma' }, ['3000.00 EUR']],
    [['3.000'], { decimal: 'point' }, ['3.00 EUR']],
    [['.1', '1’200', '1,000,000'], {}, ['0.10 EUR', '1200.00 EUR', '1000000.00 EUR']],
  ])('%j with %j is %j', async (amounts, options, expected) => {
    expect(amountsOf(await read(withAmounts(...amounts), { amountCurrency: 'EUR', ...options }))).toEqual(expected)
  })

  test.each([
    [['3.000', '500'], '2 amount amount_ambiguous'],
    [['3,000'], '2 amount amount_ambiguous'],
    [['1.50', '2.50', '3,50'], '4 amount decimal_mixed'],
    [['-5'], '2 amount invalid_amount'],
    [['(5.00)'], '2 amount invalid_amount'],
    [['1e3'], '2 amount invalid_amount'],
    [['1.25E+03'], '2 amount invalid_amount'],
    [['5k'], '2 amount invalid_amount'],
    [['12 34'], '2 amount invalid_amount'],
    [['33.3333'], '2 amount invalid_amount'],
    [[''], '2 amount amount_missing'],
    [['$5'], '2 currency currency_unsupported'],
    [['€5'], '2 currency currency_conflict'],
  ])('%j is not guessed at', async (amounts, error) => {
    expect(brief((await inShillings(withAmounts(...amounts))).errors)).toEqual([error])
  })

  test.each([
    [['64.19999999999982', '0.30000000000000004'], { amountCurrency: 'EUR' }, ['64.20 EUR', '0.30 EUR']],
    [['12,500'], {}, ['12500.00 KES']],
    [['12,000', '1,234'], {}, ['12000.00 KES', '1234.00 KES']],
    [['12.500', '3.000'], {}, ['12500.00 KES', '3000.00 KES']],
    [['12,500'], { rail: 'mtn_momo', amountCurrency: 'UGX' }, ['12500 UGX']],
    [['12,500'], { amountCurrency: 'EUR' }, [undefined]],
    [['12,500'], { rail: 'nip', amountCurrency: 'NGN' }, [undefined]],
    [['833.333'], {}, [undefined]],
  ])('%j, with %j, can only mean %j', async (amounts, options, expected) => {
    expect(amountsOf(await inShillings(withAmounts(...amounts), options))).toEqual(expected)
  })

  test.each([
    ['#,##0.00', '900.00 KES'],
    ['_-* #,##0.00_-;\\-* #,##0.00_-;_-* "-"??_-;_-@_-', '900.00 KES'],
    ['0.00E+00', '900.00 KES'],
    ['[$-409]0;[Red]-0', '900.00 KES'],
    ['0000', '900.00 KES'],
    ['"Ksh." #,##0"/="', '900.00 KES'],
    ['[$KES]\\ #,##0.00', '900.00 KES'],
    ['#,##0.00\\ [$€-407]', 'currency_conflict'],
    ['"£"#,##0.00', 'currency_unsupported'],
    ['[$£-809]#,##0.00;[Red]\\-[$£-809]#,##0.00', 'currency_unsupported'],
    ['_("$"* #,##0.00_)', 'currency_unsupported'],
    ['#,##0.00\\ "zł"', 'currency_unsupported'],
  ])('in a cell with the format %s is %s', async (format, expected) => {
    const rows = [
      ['name', 'phone', 'amount'],
      ['Amina', '0712345678', { value: 900, format }],
    ]
    const payroll = await inShillings(workbook({ rows }))
    expect(amountsOf(payroll)[0] ?? payroll.errors[0].code).toBe(expected)
  })

  test.each(['KES.', 'ＫＥＳ', 'Ksh.'])('in a currency written %s is in shillings', async (currency) => {
    expect(amountsOf(await read(`name,phone,amount,currency\nAmina,0712345678,500,${currency}`))).toEqual([
      '500.00 KES',
    ])
  })

  test('with no currency is an error: once for the file, or for each row that lacks one', async () => {
    expect(brief((await read(withAmounts('5', '6'))).errors)).toEqual(['1 currency currency_missing'])
    expect(brief((await read(withAmounts('€5', '6'))).errors)).toEqual(['3 currency currency_missing'])
  })

  test('in any locale is read rightly or refused, and never misread', async () => {
    const locale = fc.constantFrom('en-GB', 'de-DE', 'fr-FR', 'de-CH', 'en-ZA', 'es-ES')
    const cents = fc.oneof(
      fc.integer({ min: 1, max: 1e9 }),
      fc.integer({ min: 1, max: 1e4 }).map((n) => n * 100),
    )
    const property = fc.asyncProperty(locale, fc.array(cents, { minLength: 1, maxLength: 4 }), async (tag, all) => {
      const file = withAmounts(...all.map((each) => (each / 100).toLocaleString(tag)))
      const { rows, errors } = await inShillings(file)
      for (const [index, row] of rows.entries()) {
        if (row.amount) expect(row.amount.money.amount).toBe(BigInt(all[index]))
        else expect(errors).toContainEqual(expect.objectContaining({ line: row.line, code: 'amount_ambiguous' }))
      }
      expect(rows).toHaveLength(all.length)
    })
    await fc.assert(property, { seed: 1, numRuns: 150 })
  })
})

describe('a birth date', () => {
  const born = async (...dates) => {
    const file = `name;phone;amount;Date of birth\n${dates.map((date) => `Amina;0712345678;100;${date}\n`).join('')}`
    const { rows, errors } = await inShillings(file)
    return rows.map(({ line, recipient }) => recipient.birthDate ?? errors.find((error) => error.line === line)?.code)
  }

  test.each([
    '25/03/1990',
    '3/25/1990',
    '25.3.1990',
    '1990/03/25',
    '19900325',
    '25-Mar-1990',
    'March 25th, 1990',
    '1990-03-25 00:00:00',
  ])('such as %s is read', async (date) => expect(await born(date)).toEqual(['1990-03-25']))

  test.each([
    [
      ['02/11/1985', '25/03/1990'],
      ['1985-11-02', '1990-03-25'],
    ],
    [
      ['02/11/1985', '03/25/1990'],
      ['1985-02-11', '1990-03-25'],
    ],
    [
      ['02/11/1985', '1990-03-25', '04/04/1990'],
      ['invalid_date', '1990-03-25', '1990-04-04'],
    ],
    [
      ['02/11/1985', '25/03/1990', '03/25/1990'],
      ['invalid_date', '1990-03-25', '1990-03-25'],
    ],
    [
      ['25/03/90', '31/02/1990', '32957', 'N/A'],
      ['invalid_date', 'invalid_date', 'invalid_date', undefined],
    ],
  ])('takes its order from the file’s other dates: %j', async (dates, expected) => {
    expect(await born(...dates)).toEqual(expected)
  })
})

test('a workbook’s dates and leading zeros are read as it shows them', async () => {
  const rows = [
    ['name', 'sort code', 'account number', 'amount (GBP)', 'dob'],
    [
      'Tom',
      { value: 40004, format: '00\\-00\\-00' },
      { value: 779911, format: '00000000' },
      5,
      { value: 32957, format: 'dd/mm/yy' },
    ],
  ]
  expect((await read(workbook({ rows }), { rail: 'faster_payments' })).rows).toMatchObject([
    { account: { sort_code: '04-00-04', account_number: '00779911' }, recipient: { birthDate: '1990-03-25' } },
  ])
})

describe('what an account has chosen for a header', () => {
  const file = 'Staff,Given,Family,phone,Gross,Net,Reference\nE1,Amina,Otieno,0712345678,2000,1500,Secret'
  const after = async (first, then) => {
    const { chosen } = await read(file, first)
    return read(file, { remembered: new Map([[chosen.key, chosen]]), ...then })
  }
  const first = { columns: { name: 'Staff', amount: 'Gross', reference: '' }, amountCurrency: 'KES' }

  test('is used again with its currency, and the layout says so', async () => {
    const payroll = await after(first, {})
    expect(paid(payroll)).toEqual(['E1|0712345678|receive 2000.00 KES'])
    expect(payroll.rows[0].reference).toBeNull()
    expect(payroll.layout.remembered).toEqual({ fields: ['name', 'amount', 'reference'], amountCurrency: 'KES' })
  })

  test('gives way to a new choice', async () => {
    const columns = { first_name: 'Given', last_name: 'Family', send_amount: 'Gross' }
    expect(paid(await after(first, { columns }))).toEqual(['Amina Otieno|0712345678|send 2000.00 EUR'])
    expect(paid(await after(first, { amountCurrency: 'EUR' }))).toEqual(['E1|0712345678|send 2000.00 EUR'])
  })

  test('pays the amount that was chosen last, whichever field held the one before', async () => {
    const gross = 'name,phone,Gross,Net\nAmina,0712345678,900,700'
    const { chosen } = await read(gross, { columns: { send_amount: 'Gross' } })
    const net = { columns: { amount: 'Net' }, amountCurrency: 'EUR' }
    expect(amountsOf(await read(gross, { ...net, remembered: new Map([[chosen.key, chosen]]) }))).toEqual([
      '700.00 EUR',
    ])
    expect(amountsOf(await read(gross.replace('Gross', 'Source amount'), net))).toEqual(['700.00 EUR'])
  })

  test('gives no currency to a file in which some row names one, and keeps none that did not fit', async () => {
    const options = { columns: { name: 'name' } }
    const { chosen } = await read(withAmounts(700), { ...options, amountCurrency: 'send' })
    const remembered = new Map([[chosen.key, chosen]])
    const mixed = await read(withAmounts(700, 'KES 700'), { remembered })
    expect(brief(mixed.errors)).toEqual(['2 currency currency_missing'])
    expect((await read(withAmounts(700), { remembered, amountCurrency: 'GBP' })).chosen.amountCurrency).toBe('send')
  })

  test('says nothing of the currency on another rail', async () => {
    const payroll = await after({ ...first, amountCurrency: 'receive' }, { rail: 'mtn_momo' })
    expect(brief(payroll.errors)).toEqual(['1 currency currency_missing'])
  })
})

test.each(['(CHF)', 'CHF', '(¥)', '(zł)', '(pounds)', 'in cents', '(minor units)'])(
  'an amount headed %s is not paid in euros',
  async (unit) => {
    const file = `name,iban,Pay ${unit}\nAn Peeters,BE31435411161155,900`
    const { errors } = await read(file, { rail: 'sepa_credit', columns: { amount: `Pay ${unit}` } })
    expect(errors.map(({ code }) => code)).toEqual(['currency_unsupported'])
  },
)

test('a formula that is typed as text is a blank only if it was calculated', async () => {
  const sheetWith = (cell) =>
    workbook({
      rows: [
        ['name', 'phone', 'amount'],
        ['Amina', '0712345678', 100],
        [cell, cell, cell],
      ],
    })
  expect(brief((await inShillings(sheetWith({ formula: 'D3', type: 'str' }))).errors)).toEqual([
    '3 null formula_not_calculated',
  ])
  expect(await inShillings(sheetWith({ formula: 'D3', value: '' }))).toMatchObject({ rowCount: 1, errors: [] })
})

test('a reference is what its format shows', async () => {
  const row = ['Amina', '0712345678', 100, { value: 42, format: '"INV-"0000' }]
  const { rows } = await inShillings(workbook({ rows: [['name', 'phone', 'amount', 'reference'], row] }))
  expect(rows[0].reference).toBe('INV-0042')
})

test.each([
  ['LibreOffice’s error', Buffer.from('Err:502'), 'formula_error'],
  ['UTF-8 in a file that is not', Buffer.from('Ọba'), 'not_utf8'],
])('%s is nobody’s name', async (_, name, code) => {
  const parts = ['name,phone,amount\nZo\xe9,0712345678,100\n', name, ',0722345678,100']
  const { errors } = await inShillings(Buffer.concat(parts.map((part) => Buffer.from(part, 'latin1'))))
  expect(brief(errors)).toEqual([`3 name ${code}`])
})

test('a surname beside a column of given names is not lost', async () => {
  const file = 'Name,Surname,phone,amount\nAmina,Otieno,0712345678,100\nBaraka Mwangi,Mwangi,0722345678,100'
  expect((await inShillings(file)).rows.map(({ recipient }) => recipient.name)).toEqual([
    'Amina Otieno',
    'Baraka Mwangi',
  ])
})

describe('no row is dropped silently', () => {
  const head = 'name,phone,amount,reference\nAmina,0712345678,100,\nBaraka,0722345678,200,\n'
  test.each([
    ['Sumaya,,50,', 3, [], []],
    ['Total Kenya Ltd,,50,', 3, [], []],
    ['Chege,,50,Total', 3, [], []],
    ['Chege,0733345678,1,000,', 3, ['4 null row_misaligned'], []],
    ['Otieno, Chege,0733345678,50,Wages', 3, ['4 null row_misaligned'], []],
    ['Chege,0733345678,50,"5 inch\nDalia,0744345678,60,3"', 3, ['4 null row_misaligned'], []],
    ['"Chege,0733345678,50,\nDalia,0744345678,60,', 2, ['4 null quote_unclosed'], []],
    ['Total,,350,', 2, [], ['4 null total_differs']],
    ['\nPrepared by Finance', 2, [], ['5 null line_skipped']],
  ])('%j', async (tail, rowCount, errors, warnings) => {
    const payroll = await inShillings(head + tail)
    expect([payroll.rowCount, brief(payroll.errors), brief(payroll.warnings)]).toEqual([rowCount, errors, warnings])
  })

  test('above the header, or in an encoding that cannot be known', async () => {
    const names = ['M\xfcller', '\xc8\xe2\xe0\xed', '\xa3ukasz', 'Pawe\xb3a', 'J\xc3\xb6rg', 'J\x9frgen \x81']
    const lines = ['Chege,0733345678,50', 'name,phone,amount', ...names.map((name) => `${name},0712345678,100`)]
    const { rows, errors } = await inShillings(Buffer.from(lines.join('\n'), 'latin1'))
    expect(rows[0].recipient.name).toBe('Müller')
    expect(brief(errors)).toEqual([
      '1 null row_above_header',
      ...[4, 5, 6, 7, 8].map((line) => `${line} name not_utf8`),
    ])
  })

  test('with formulas that were never calculated, while those that gave nothing are blank', async () => {
    const [unsaved, empty] = [{ formula: 'Staff!A1' }, { formula: 'IF(A1,A1,B1)', value: '' }]
    const rows = [
      ['name', 'phone', 'amount', 'note'],
      ['Amina', '0712345678', 100, unsaved],
      [unsaved, unsaved, unsaved],
      [empty, empty, empty],
      ['Baraka', '0722345678', unsaved],
      ['Total', null, unsaved],
      [],
      [unsaved],
    ]
    const payroll = await inShillings(workbook({ rows }))
    expect(paid(payroll)).toEqual(['Amina|0712345678|receive 100.00 KES'])
    expect(brief(payroll.errors)).toEqual([3, 5, 8].map((line) => `${line} null formula_not_calculated`))
    const whole = await inShillings(workbook({ rows: [rows[2], rows[2]] }))
    expect(brief(whole.errors)).toEqual(['1 null formula_not_calculated'])
  })

  test('in a workbook’s second sheet, hidden rows or broken formulas', async () => {
    const broken = { error: '#REF!' }
    const rows = [
      ['name', 'phone', 'amount'],
      ['Amina', 254708000000, 5],
      [broken, broken, broken],
    ]
    const file = workbook({ name: 'March', rows, hiddenRows: [2] }, { name: 'April', rows: rows.slice(0, 2) })
    const { errors, warnings } = await inShillings(file)
    expect(brief(errors)).toEqual(expect.arrayContaining(['null sheet sheet_ambiguous', '3 amount formula_error']))
    expect(brief(warnings)).toEqual(['2 phone phone_rounded', '2 null row_hidden'])
    expect(await inShillings(file, { sheet: 'april' })).toMatchObject({ errors: [], rowCount: 1 })
  })
})

test.each([
  ['nothing', () => '', 'file_unreadable'],
  ['prose', () => 'Please pay everyone\nthanks', 'file_unreadable'],
  ['JSON', () => '{"a":1,"b":2}', 'file_unreadable'],
  ['bytes that are no text', () => Buffer.from('\x89PNG\r\n\x1a\n\0\0,\0\x01,\xff', 'latin1'), 'file_unreadable'],
  ['half a workbook', () => workbook({ rows: [['a', 'b']] }).subarray(0, 300), 'file_unreadable'],
  ['20,001 rows', () => withAmounts(...Array(20_001).fill('5')), 'body_too_large'],
  ['a workbook that unpacks too large', () => workbook({ rows: [], xml: ' '.repeat(65 * 2 ** 20) }), 'body_too_large'],
  [
    'a workbook that repeats one long text',
    () => workbook({ rows: Array(2_000).fill(['a'.repeat(30_000)]) }),
    'file_unreadable',
  ],
  [
    'a workbook with a cell longer than Excel’s',
    () => workbook({ rows: [['a'.repeat(32_768), 'b']] }),
    'body_too_large',
  ],
  [
    'a workbook with a row beyond its last',
    () => workbook({ rows: [], xml: '<row r="999999999"/>' }),
    'file_unreadable',
  ],
  [
    'a workbook with a value in its last cell',
    () => workbook({ rows: [], xml: '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>' }),
    'file_unreadable',
  ],
])('%s is refused', async (_, file, code) => {
  await expect(read(file())).rejects.toMatchObject({ code })
})

test('an error quotes only so much of the headings and the sheets', async () => {
  const rows = [['name', 'amount', ...Array(24).fill(`phone${' '.repeat(30_000)}.`)]]
  const sheets = Array.from({ length: 30 }, (_, at) => ({ name: `${at}`.padEnd(5_000, 'x'), rows }))
  const { errors } = await inShillings(workbook(...sheets))
  expect(errors.map(({ code }) => code)).toEqual(expect.arrayContaining(['sheet_ambiguous', 'column_ambiguous']))
  expect(JSON.stringify(errors.map(({ detail }) => detail)).length).toBeLessThan(10_000)
})

describe('among many countries', () => {
  const peso = {
    title: 'SPEI',
    country: 'MX',
    currency: 'MXN',
    amountMin: '1',
    amountMax: '9',
    fields: [{ name: 'clabe', label: 'CLABE', example: '1' }],
  }
  const rails = payrollRailsOf(createRegistry([defineRail('spei', peso)]), railNames)
  const outcome = ({ errors, rows }) => errors[0]?.code ?? `${rows[0].rail} ${formatMoney(rows[0].amount.money)}`

  test.each([
    ['mpesa,Tanzania', undefined, 'momo_tz 5.00 EUR'],
    ['Airtel,DRC', 'momo_mw', 'momo_cd 5.00 EUR'],
    ['MTN,+250', 'mtn_momo', 'momo_rw 5.00 EUR'],
    ['MTN,', 'momo_gh', 'momo_gh 5.00 EUR'],
    ['Airtel,', undefined, 'rail_unknown'],
    ['MTN,South Africa', undefined, 'country_differs'],
    ['Tigo,Rwanda', undefined, 'country_differs'],
    ['Airtel,Kenya', 'mtn_momo', 'country_differs'],
    ['Orange,Mali', 'momo_bf', 'country_differs'],
    [',Rwanda', 'mtn_momo', 'country_differs'],
  ])('the telco and country %j, on the rail %s, give %s', async (cells, rail, expected) => {
    const file = `name,Telco (network),Country code,phone,amount (EUR)\nAmina,${cells},0781234567,5`
    expect(outcome(await read(file, { rails, rail }))).toBe(expected)
  })

  test('a country beside a column of rails is ignored, unless it is mapped', async () => {
    const file = 'name,rail,Country,phone,amount (EUR)\nAmina,M-Pesa,Ghana,0781234567,5'
    expect(outcome(await read(file))).toBe('mpesa 5.00 EUR')
    expect(outcome(await read(file, { columns: { country: 'Country' } }))).toBe('country_differs')
  })

  test.each([
    ['Amount', 'GH₵5', { rail: 'momo_gh' }, 'momo_gh 5.00 GHS'],
    ['Amount', '5 000 FCFA', { rail: 'momo_cm' }, 'momo_cm 5000 XAF'],
    ['Amount', '5K', { rail: 'momo_zm', amountCurrency: 'ZMW' }, 'invalid_amount'],
    ['Amount', 'TSh 5', { rail: 'mpesa' }, 'currency_unsupported'],
    ['Amount', '$5', { rail: 'spei', accountCurrency: 'USD' }, 'currency_missing'],
    ['Amount (GH¢)', '5', { rail: 'momo_gh' }, 'momo_gh 5.00 GHS'],
    ['Amount (MK)', '5', { rail: 'momo_mw' }, 'momo_mw 5.00 MWK'],
    ['Amount (MK)', '5', { rail: 'momo_mw', amountCurrency: 'EUR' }, 'currency_conflict'],
    ['Amount (ngwee)', '5', { rail: 'momo_zm', amountCurrency: 'ZMW' }, 'currency_unsupported'],
    ['Amount (US$)', '5', { rail: 'spei' }, 'currency_unsupported'],
    ['Amount $ (USD)', '5', { rail: 'spei', accountCurrency: 'USD' }, 'spei 5.00 USD'],
    ['Amount (MX$)', '5', { rail: 'spei', accountCurrency: 'USD', amountCurrency: 'USD' }, 'currency_conflict'],
  ])('%s of %s, with %j, gives %s', async (heading, amount, options, expected) => {
    const file = `name,phone,clabe,${heading}\nAmina,0781234567,1,${amount}`
    expect(outcome(await read(file, { rails, ...options }))).toBe(expected)
  })

  test('a payment to an address is not taken for a title', async () => {
    const file = 'Omar,omar@upi,5\nname,clabe,amount (MXN)\nAmina,amina@upi,5'
    expect(outcome(await read(file, { rails, rail: 'spei' }))).toBe('row_above_header')
  })
})
