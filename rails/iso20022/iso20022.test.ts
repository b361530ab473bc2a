import { readdirSync } from 'node:fs'
import { Decimal } from 'decimal.js'
import { describe, expect, test } from 'vitest'
import { hasReferenceData, readReference, referencePath } from '../../test/support/reference-data.ts'
import { bankAmountAsMoney } from './amount.ts'
import { readCamt } from './camt.ts'
import { bankFileBytesMax, readXml, UnreadableFile } from './document.ts'
import { readPain002 } from './pain002.ts'
import { readStatementFile } from './statement-file.ts'

const camt = async (text) => readCamt(await readXml(Buffer.from(text)))
const statementWith = (entry) =>
  `<Document><BkToCstmrStmt><Stmt><Id>1</Id><Acct><Id><IBAN>DE89</IBAN></Id></Acct><Ntry>${entry}</Ntry></Stmt></BkToCstmrStmt></Document>`
const debitOf = (amount, more = '') =>
  statementWith(`<Amt Ccy="EUR">${amount}</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts>BOOK</Sts>${more}`)

test.each([
  ['declares an entity', '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', /DOCTYPE/],
  ['uses an entity', '<a>&b;</a>', /not well-formed/],
  ['is cut short', debitOf('1').slice(0, -20), /cut short/],
  ['is empty', '', /not well-formed/],
  ['is nested without end', '<a>'.repeat(100), /nested/],
  ['is too large', ' '.repeat(bankFileBytesMax + 1), /32 MiB/],
  ['has an endless text', `<a>${'b'.repeat(200_000)}`, /a tag or a text of over/],
  ['has a very long tag', `<a b="${'c'.repeat(66_000)}"/>`, /a tag or a text of over/],
  ['is another message', '<Document><Other/></Document>', /not a camt/],
  ['has a decimal comma', debitOf('1,50'), /unsigned decimal/],
  ['has a signed amount', debitOf('-1.50'), /unsigned decimal/],
  ['has a day that is none', debitOf('1', '<BookgDt><Dt>03.01.2026</Dt></BookgDt>'), /not a date/],
  ['has a day that its month lacks', debitOf('1', '<BookgDt><Dt>2026-02-31</Dt></BookgDt>'), /not a date/],
])('a file that %s is refused, with the cause', async (_, text, cause) => {
  const error = await camt(text).catch((thrown) => thrown)
  expect(error).toBeInstanceOf(UnreadableFile)
  expect(error.message).toMatch(cause)
})

test.each([
  ['elements', '<a/>'.repeat(300_001), /too many elements/],
  ['payments', '<TxDtls/>'.repeat(100_001), /more than 100000 payments/],
])('a statement with more %s than fit in memory is refused', async (_, more, cause) => {
  await expect(readStatementFile(Buffer.from(debitOf('1', more)))).rejects.toThrow(cause)
})

test('a collective entry is read the same a payment at a time, and its elements are let go', async () => {
  const part = `<TxDtls><Amt Ccy="EUR">1</Amt><RtrInf/><RmtInf><Ustrd>Rent</Ustrd></RmtInf>${'<a/>'.repeat(1_000)}</TxDtls>`
  const file = debitOf('301', `<NtryDtls>${part.repeat(301)}</NtryDtls>`)
  expect(await readStatementFile(Buffer.from(file))).toEqual(await camt(file))
})

test('prefixes, a byte order mark and needless zeros change nothing', async () => {
  const prefixed = `\uFEFF${debitOf('008.85000').replace(/<(\/?)/g, '<$1n:')}`
  expect(await camt(prefixed)).toEqual(await camt(debitOf('8.85')))
})

test('an amount becomes money only when nothing is lost', () => {
  expect(bankAmountAsMoney({ value: '-0.5', currency: 'EUR' })).toEqual({ amount: -50n, currency: 'EUR' })
  expect(bankAmountAsMoney({ value: '0.005', currency: 'EUR' })).toBeUndefined()
  expect(bankAmountAsMoney({ value: '1', currency: 'XAU' })).toBeUndefined()
})

describe.skipIf(!hasReferenceData)('banks’ samples (needs REFERENCE_DATA)', () => {
  const sample = (path) => readXml(readReference(`iso20022/${path}`))
  const fixed = (balance) => balance && new Decimal(balance.amount.value).toFixed(2)
  const total = (entries, side) =>
    Decimal.sum(0, ...entries.filter(({ direction }) => direction === side).map(({ amount }) => amount.value)).toFixed(
      2,
    )

  test('every camt.053 gives its balances and its sums', async () => {
    const expected = JSON.parse(readReference('iso20022/camt053/expected.json').toString())
    const read = {}
    for (const name of readdirSync(referencePath('iso20022/camt053')).filter((each) => each.endsWith('.xml'))) {
      read[name] = readCamt(await sample(`camt053/${name}`)).map(
        ({ version, currency, opening, closing, entries }) => ({
          version,
          currency,
          opening: fixed(opening),
          closing: fixed(closing),
          entries: entries.length,
          credits: total(entries, 'credit'),
          debits: total(entries, 'debit'),
        }),
      )
    }
    expect(Object.keys(read).sort()).toEqual(Object.keys(expected).sort())
    expect(expected).toMatchObject(read)
  })

  test.each([
    ['ing-v02', ['125 null AC04']],
    ['goldman-uk-v02', ['100 00384068 null']],
    ['goldman-us-v02', ['10 GSGWGDNCTAHQM8 null', '10 GSWDEZOJDF null', '10 GSKWTHM25VCGE5 R02']],
    ['postfinance-v04', ['20 null NARR', '40 null NARR', '50 null NARR']],
    ['returns-v14', ['1500 E2E-0001 AC04', '980.5 E2E-0002 AC06']],
    ['ubs-v08', []],
  ])('the returns in %s are found, whichever sign the bank gives', async (name, expected) => {
    const returns = readCamt(await sample(`camt053/${name}.xml`))
      .flatMap(({ entries }) => entries.flatMap(({ transactions }) => transactions))
      .filter(({ returned, direction }) => returned && direction === 'credit')
    expect(returns.map((each) => `${each.amount.value} ${each.endToEndId} ${each.returned.reason}`)).toEqual(expected)
  })

  test('a collective entry names its block', async () => {
    const [{ entries }] = readCamt(await sample('camt053/ing-batch-v02.xml'))
    expect(entries.find(({ batch }) => batch)).toMatchObject({ batch: { blockId: 'O0OpeAYTkhjerKu3eE9asw' } })
  })

  test('every camt.054 gives its entries', async () => {
    const [finland] = readCamt(await sample('camt054/finland.xml'))
    expect(finland).toMatchObject({ kind: 'notification', account: 'FI1431313001234567', closing: null })
    expect(total(finland.entries, 'credit')).toBe('7048.00')
    const [{ entries }] = readCamt(await sample('camt054/postfinance-v08.xml'))
    const transactions = [{ endToEndId: null, returned: null, debtor: { name: 'Bernasconi Maria' } }]
    expect(entries).toMatchObject([
      { amount: { value: '522.1' }, isBooked: true, bookedOn: '2022-03-10', transactions },
    ])
  })

  const narrated = { status: 'RJCT', reasons: ['NARR'] }
  const repeated = { ...narrated, remarks: [expect.stringContaining('already exist')] }
  test.each([
    ['nordea-file-rejected', { messageId: 'MSGID-PS-TEST-0708-01', status: 'RJCT', reasons: ['DU01'], blocks: [] }],
    ['nordea-block-rejected', { status: null, blocks: [{ ...narrated, payments: [] }] }],
    [
      'nordea-payments-rejected',
      { blocks: [{ payments: [{ ...narrated, endToEndId: 'ENDTOENDID-950-TEST2-2807-02' }, narrated] }] },
    ],
    ['goldman-accepted', { status: null, blocks: [{ status: null, payments: [{ status: 'ACCP' }] }] }],
    ['cross-river-accepted', { status: 'ACTC', blocks: [{ status: 'ACTC', payments: [{ status: 'ACSP' }] }] }],
    ['cross-river-payments-rejected', { status: 'ACTC', blocks: [{ payments: [repeated, repeated, repeated] }] }],
  ])('the pain.002 %s is read at each level', async (name, expected) => {
    expect(readPain002(await sample(`pain002/${name}.xml`))).toMatchObject(expected)
  })
})
