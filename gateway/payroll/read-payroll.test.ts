import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { formatMoney } from '../../ledger/money.ts'
import { railNames, railRules } from '../../rails/index.ts'
import { workbook } from '../../test/support/workbook.ts'
import { parseMapping } from './columns.ts'
import { readPayroll, readTables } from './read-payroll.ts'
import { templateFor } from './template.ts'

const read = async (file, options = {}) =>
  readPayroll(await readTables(Buffer.from(file)), { accountCurrency: 'EUR', rail: 'mpesa', ...options })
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
      'Country,Telco,Currency,MSISDN,Amount,Description,Name\nKEN,MPESA,KES,254712345678,100,Wages,Amina\nUGA,MTN,UGX,256772123456,5000,Wages,Okello',
      ['Amina|254712345678|receive 100.00 KES', 'Okello|256772123456|receive 5000 UGX'],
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
    const payroll = await read(`${templateFor(rail)}Amina,${examples},600,Wages,p1`, { rail })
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
    const { mapped } = await inShillings(file, { columns })
    const next = 'HANDSET;Employee;Gross;Net, after tax\n0722345678;Baraka;900;700'
    const payroll = await inShillings(next, { remembered: new Map([[mapped.key, mapped.columns]]) })
    expect(paid(payroll)).toEqual(['Baraka|0722345678|receive 700.00 KES'])
    expect((await inShillings(file, { columns: { amount: 'Nett' } })).mapped).toBeUndefined()
    expect(parseMapping('salary:Net')).toBeUndefined()
  })
})

describe('money', () => {
  test.each([
    [['110.7 €'], {}, ['110.70 EUR']],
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
    [['5k'], '2 amount invalid_amount'],
    [['12 34'], '2 amount invalid_amount'],
    [['33.3333'], '2 amount invalid_amount'],
    [[''], '2 amount amount_missing'],
    [['$5'], '2 currency currency_unsupported'],
    [['€5'], '2 currency currency_conflict'],
  ])('%j is not guessed at', async (amounts, error) => {
    expect(brief((await inShillings(withAmounts(...amounts))).errors)).toEqual([error])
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

  test('above the header, or in another encoding', async () => {
    const file = Buffer.from('Chege,0733345678,50\nname,phone,amount\nMüller,0712345678,100', 'latin1')
    expect(brief((await inShillings(file)).errors)).toEqual(['1 null row_above_header', '3 name not_utf8'])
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
    'body_too_large',
  ],
  [
    'a workbook with a cell longer than Excel’s',
    () => workbook({ rows: [['a'.repeat(32_768), 'b']] }),
    'body_too_large',
  ],
  [
    'a workbook with a row beyond its last',
    () => workbook({ rows: [], xml: '<row r="999999999"/>' }),
    'body_too_large',
  ],
  [
    'a workbook with a value in its last cell',
    () => workbook({ rows: [], xml: '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>' }),
    'body_too_large',
  ],
])('%s is refused', async (_, file, code) => {
  await expect(read(file())).rejects.toMatchObject({ code })
})

test('an error quotes only so much of the headings and the sheets', async () => {
  const rows = [['name', 'amount', ...Array(24).fill(`phone${' '.repeat(30_000)}.`)]]
  const sheets = Array.from({ length: 30 }, (_, at) => ({ name: `${at}`.padEnd(5_000, 'x'), rows }))
  const { errors } = await inShillings(workbook(...sheets))
  expect(errors.map(({ code }) => code)).toEqual(expect.arrayContaining(['sheet_ambiguous', 'column_ambiguous']))
  expect(JSON.stringify(errors).length).toBeLessThan(10_000)
})
