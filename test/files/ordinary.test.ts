// Files of the kinds that people bring. Every person, company and account in the samples is made up.
import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { strToU8, unzipSync, zipSync } from 'fflate'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { adminByDatabase } from '../../gateway/app/cli/target/admin.ts'
import { readBankFaults } from '../../gateway/operations/bank/compare.ts'
import { readList } from '../../gateway/screening/read-list.ts'
import { camt053, importStatement } from '../support/bank.ts'
import { hasReferenceData, referencePath } from '../support/reference-data.ts'
import { startTestSandbox } from '../support/sandbox.ts'
import { workbook } from '../support/workbook.ts'

const pathOf = (name) => fileURLToPath(new URL(`samples/${name}`, import.meta.url))
const sample = (name) => readFileSync(pathOf(name))

let sandbox, account

beforeAll(async () => {
  sandbox = await startTestSandbox()
  account = await sandbox.fundedAccount()
  // The samples are of December 2026, and a statement from the future is refused.
  const behindMs = Date.parse('2026-12-05') - sandbox.clock.now().getTime()
  if (behindMs > 0) await sandbox.clock.advance(behindMs)
})
afterAll(() => sandbox?.stop())

describe('a payroll', () => {
  const upload = (raw, query = 'rail=sepa_credit') =>
    sandbox.request('POST', `/v1/batch-drafts?account_id=${account}&${query}`, undefined, { raw })
  const two = ['An Peeters 1250.50', 'Jorg Weber 980.25']

  test.each([
    ['windows-1252.csv', ['Jörg Müller 980.25', 'Zoé Lefèvre 1250.50']],
    ['subtraction-noise.xlsx', ['An Peeters 64.20', 'Jorg Weber 819.75']],
    ['cells-without-addresses.xlsx', two],
    ['part-names-backslash.xlsx', two],
    [
      'birth-dates-day-first.csv',
      ['Amina Otieno 1200.00 1990-03-25', 'Baraka Mwangi 1300.00 1985-11-02'],
      'rail=mpesa',
    ],
  ])('%s is ready, with %j', async (name, expected, query?) => {
    const { body } = await upload(sample(name), query)
    expect(body).toMatchObject({ status: 'ready', errors: [] })
    const rows = await sandbox.all(`/v1/batch-drafts/${body.id}/rows`)
    const shown = ({ recipient, receive }) =>
      [recipient.name, receive.amount, recipient.birth_date ?? []].flat().join(' ')
    expect(rows.map(shown)).toEqual(expected)
  })

  test.each([
    [
      'windows-1252-euro-heading.csv',
      ['2 Amina Otieno currency_conflict'],
      /KES and EUR/,
      'rail=mpesa&amount_currency=KES',
    ],
    ['format-shows-pounds.xlsx', ['2 An Peeters currency_unsupported', '3 Jorg Weber currency_unsupported'], /in GBP/],
    ['formulas-not-calculated.xlsx', ['3 null formula_not_calculated'], /no saved values\. Open the file/],
  ])('%s is invalid, with %j', async (name, expected, cause, query?) => {
    const { body } = await upload(sample(name), query)
    expect(body.status).toBe('invalid')
    expect(body.errors.map(({ line, name, code }) => `${line} ${name} ${code}`)).toEqual(expected)
    expect(body.errors[0].detail).toMatch(cause)
    expect(Object.keys(body.errors[0]).sort()).toEqual(['code', 'detail', 'field', 'line', 'name'])
  })

  test('in OpenDocument is refused by name', async () => {
    const { status, body } = await upload(sample('libreoffice.ods'))
    expect([status, body.detail]).toEqual([422, expect.stringMatching(/\.ods\. Save it as \.xlsx/)])
  })

  test('with a true fraction of a cent is an error', async () => {
    const rows = [
      ['name', 'iban', 'amount'],
      ['An Peeters', 'BE31435411161155', { value: 1370.9677, format: '0.00' }],
    ]
    expect((await upload(workbook({ rows }))).body.errors).toMatchObject([{ line: 2, code: 'invalid_amount' }])
  })

  test('that lists one huge sheet twelve times is refused, and the next file is read', async () => {
    const parts = unzipSync(workbook({ rows: [['name', 'iban']], xml: '<row><c><v>1</v></c></row>'.repeat(2_400_000) }))
    const sheets = Array.from({ length: 12 }, (_, at) => `<sheet name="S${at}" sheetId="${at + 1}" r:id="rId0"/>`)
    const listing = Buffer.from(parts['xl/workbook.xml'])
      .toString()
      .replace(/<sheet .*\/>/, sheets.join(''))
    const { status, body } = await upload(zipSync({ ...parts, 'xl/workbook.xml': strToU8(listing) }, { level: 1 }))
    expect([status, body.code]).toEqual([413, 'body_too_large'])
    expect((await upload(sample('subtraction-noise.xlsx'))).body.status).toBe('ready')
  })
})

describe('a statement', () => {
  const imported = async (file) => (await importStatement(sandbox, typeof file === 'string' ? sample(file) : file)).body
  const balances = ({ data }) => data.map(({ opening, closing }) => `${opening.amount} to ${closing.amount}`)
  const entriesOf = async ({ data }) =>
    (await sandbox.all('/v1/bank-entries'))
      .filter(({ statement_id: id }) => data.some((statement) => statement.id === id))
      .map(
        ({ direction, amount, counterparty, remittance }) =>
          `${direction} ${amount.amount} ${counterparty}: ${remittance}`,
      )
  const edited = (name, from, to) => Buffer.from(sample(name).toString('latin1').replaceAll(from, to), 'latin1')

  test('in Latin-1 keeps its letters, and one that only says it is UTF-8 is refused', async () => {
    expect((await imported(edited('camt-latin-1.xml', 'ISO-8859-1', 'UTF-8'))).detail).toMatch(
      /^Line 8 is not in the encoding/,
    )
    expect(await entriesOf(await imported('camt-latin-1.xml'))).toEqual([
      'credit 250.00 Jörg Müller: Gehälter Dezember',
    ])
  })

  test.each(['camt-two-days.zip', 'camt-joined.xml'])('%s gives both days', async (name) => {
    expect(balances(await imported(name))).toEqual(['100.00 to 350.00', '350.00 to 310.00'])
  })

  test('a camt.052 with both booked balances is one, and one with only an interim balance is named', async () => {
    expect((await imported(edited('camt-052.xml', 'CLBD', 'ITBD'))).detail).toMatch(/camt\.052 report on part of a day/)
    expect(await entriesOf(await imported('camt-052.xml'))).toEqual(['credit 250.00 Lena Hartwig: Funding'])
  })

  test.each([
    ['statement.sta', /is MT940\. Ask the bank for the statement as camt\.053/],
    ['windows-1252.csv', /is not XML/],
    [zipSync({ 'a.xml': sample('camt-052.xml'), 'b.sta': sample('statement.sta') }), /"b\.sta" cannot be read.*MT940/],
    [zipSync({ 'a.xml': new Uint8Array(33 * 2 ** 20) }, { level: 1 }), /unpacks to more than 32 MiB/],
    [zipSync({ 'a.zip': sample('camt-two-days.zip') }), /"a\.zip" cannot be read\. It is a zip too/],
    [sample('camt-two-days.zip').subarray(0, 500), /zip is damaged/],
  ])('that is none is refused with what it is (%#)', async (file, cause) => {
    expect(await imported(file)).toMatchObject({ code: 'file_unreadable', detail: expect.stringMatching(cause) })
  })

  test('in pages is imported page by page, in order, and no month closes on half a day', async () => {
    const today = sandbox.clock.now().toISOString().slice(0, 10)
    const [one, two] = ['camt-page-1.xml', 'camt-page-2.xml'].map((name) => edited(name, '2026-12-01', today))
    const midnight = new Date(Date.parse(today) + 86_400_000)
    const faults = async () =>
      (await readBankFaults(sandbox.services.db))(midnight).statements.filter((fault) => fault.includes('0010 '))
    expect((await imported(two)).detail).toMatch(/is page 2, and page 1 is missing/)

    const first = await imported(one)
    expect(first.data[0].warnings).toEqual([expect.stringContaining('goes on in page 2')])
    expect(await faults()).toEqual([expect.stringContaining('lacks its page 2')])
    const second = await imported(two)
    expect([first, second].flatMap(balances)).toEqual(['100.00 to 350.00', '350.00 to 400.00'])
    expect(await entriesOf({ data: [...first.data, ...second.data] })).toHaveLength(2)
    await imported(one)
    expect(await faults()).toEqual([])

    await sandbox.post(`/v1/bank-statements/${second.data[0].id}/withdraw`, { reason: 'A test.' })
    expect(await faults()).toEqual([expect.stringContaining('lacks its page 2')])
    await sandbox.post(`/v1/bank-statements/${first.data[0].id}/withdraw`, { reason: 'A test.' })
  })

  test('in pages is one day if they come together, in any order', async () => {
    const whole = await imported(Buffer.concat([sample('camt-page-2.xml'), sample('camt-page-1.xml')]))
    expect(balances(whole)).toEqual(['100.00 to 400.00'])
    expect(await entriesOf(whole)).toHaveLength(2)
  })

  /** A day's message for an account of its own. An entry is an amount, and has a reference if it has a `prefix`. */
  function message(iban, amounts, { prefix = '', page = 0, isLast = false, isReport = false, ...more } = {}) {
    const entries = amounts.map((amount, at) => ({ amount, reference: prefix && prefix + at }))
    let xml = camt053({ id: 'S1', day: '2026-12-01', iban, entries, ...more })
    const pagination = `<MsgPgntn><PgNb>${page}</PgNb><LastPgInd>${isLast}</LastPgInd></MsgPgntn></GrpHdr>`
    if (page) xml = xml.replace('</GrpHdr>', pagination)
    if (page > 1) xml = xml.replace('OPBD', 'ITBD')
    if (page && !isLast) xml = xml.replace('CLBD', 'ITBD')
    if (isReport) xml = xml.replace('.053', '.052').replaceAll('CstmrStmt', 'CstmrAcctRpt').replaceAll('Stmt>', 'Rpt>')
    return Buffer.from(xml)
  }
  /** Imports each in turn, and gives how many entries it added, or why it was refused. */
  async function outcomesOf(...files) {
    const outcomes = []
    for (const file of files) {
      const { data, detail } = await imported(Array.isArray(file) ? Buffer.concat(file) : file)
      outcomes.push(detail ?? data.reduce((sum, { new_entries: count }) => sum + count, 0))
    }
    return outcomes
  }

  test.each([
    ['cancel out', ['250', '-250'], ['250', '-250'], [2, 0]],
    ['do not', ['250'], ['250'], [1, 0]],
    ['are fewer', ['250'], ['250', '250', '-9'], [1, 2]],
  ])('has a camt.052’s payments once under other references, when they %s', async (name, early, all, added) => {
    const report = message(name, early, { id: 'R1', prefix: 'R', isReport: true })
    expect(await outcomesOf(report, message(name, all, { prefix: 'S' }))).toEqual(added)
  })

  test('after its camt.053, a camt.052 adds nothing, and a later one adds a payment like the first', async () => {
    expect(
      await outcomesOf(
        message('B', ['250'], { prefix: 'S' }),
        message('B', ['250'], { id: 'R1', prefix: 'R', isReport: true }),
        message('B', ['250'], { id: 'R2', prefix: 'Q', isReport: true, opening: '250' }),
      ),
    ).toEqual([1, 0, 1])
  })

  test('loses no page whose entries cancel out, though it looks just like the one before', async () => {
    const [one, two] = [1, 2].map((page) => message('C', ['250', '-250'], { page, isLast: page === 2 }))
    const nextDay = message('C', ['5'], { id: 'S2', day: '2026-12-02' })
    const missing = expect.stringMatching(/whose page 2 is missing/)
    expect(await outcomesOf(one, nextDay, two, [one, two], nextDay)).toEqual([2, missing, 2, 0, 1])
  })

  test('takes a page again, alone or among others, and then awaits none', async () => {
    const pagesOf = (iban) =>
      [1, 2, 3].map((page) =>
        message(iban, ['10'], { prefix: `P${page}`, page, isLast: page === 3, opening: `${page}0` }),
      )
    const nextDay = (iban) => message(iban, ['5'], { id: 'S2', day: '2026-12-02', opening: '40' })
    const [d, e] = [pagesOf('D'), pagesOf('E')]
    expect(await outcomesOf([d[0], d[1], d[1], d[2]], d[0], d[2], nextDay('D'))).toEqual([3, 0, 0, 1])
    expect(await outcomesOf(e[0], e[1], [e[1], e[2]], nextDay('E'))).toEqual([1, 1, 1, 1])
  })

  test('in pages keeps apart the currencies of one account', async () => {
    const pageIn = (currency, page) =>
      String(edited(`camt-page-${page}.xml`, 'EUR', currency)).replace('0000000010', '0000000077')
    const file = [pageIn('EUR', 1), pageIn('GBP', 1), pageIn('GBP', 2), pageIn('EUR', 2)].join('')
    const { data } = await imported(Buffer.from(file))
    expect(data.map(({ closing }) => `${closing.currency} ${closing.amount}`)).toEqual(['EUR 400.00', 'GBP 400.00'])
  })
})

describe('a sanctions list', () => {
  const listsHit = async (name, type?) =>
    (await sandbox.post('/v1/screenings', { name, type })).matches.map(({ list }) => list)
  /** By the API, and then straight into the database as the command does. Both must store the same. */
  async function putInForce(path) {
    const { format: list, entries } = await readList(path)
    const byApi = await sandbox.must('PUT', '/v1/sanctions-list', { list, entries, allow_smaller: 'A test.' })
    const direct = await adminByDatabase(sandbox.services.db, sandbox.clock.now()).importList(list, entries)
    expect(direct).toMatchObject({ version: byApi.version, unchanged: true, warnings: byApi.warnings })
    return byApi
  }

  test('is not kept out by a name that has lost a letter, which is named', async () => {
    expect(await putInForce(pathOf('un-lost-letter.xml'))).toMatchObject({
      list: 'un',
      entries: 2,
      warnings: [expect.stringContaining('ZZi.002')],
    })
    expect(await listsHit('Tarvo Quelmesh')).toEqual(['un'])
    expect((await sandbox.all('/v1/sanctions-lists')).at(-1).warnings).toHaveLength(1)
  })

  test('may be the UK’s', async () => {
    expect(await putInForce(pathOf('uk-list.xml'))).toMatchObject({
      list: 'uk',
      source: 'uk',
      entries: 2,
      warnings: [],
    })
    expect((await readList(pathOf('uk-list.xml'))).entries[0].birthDates).toEqual(['1968'])
    expect(await listsHit('Orsin Tal Veldrake')).toContain('uk')
    expect(await listsHit('Quelmesh Freight Ltd', 'organization')).toContain('uk')
  })

  test.skipIf(!hasReferenceData).each([
    ['un/consolidated.xml', { list: 'un', entries: 1003, warnings: [expect.stringContaining('TAi.068')] }],
    ['ofac/non-sdn', { list: 'ofac-non-sdn', entries: 442, warnings: [] }],
    ['eu/fsf-2020-04-15-excerpt-a.xml', { list: 'eu', entries: 7 }],
    ['eu/fsf-2020-04-15-excerpt-b.xml', { list: 'eu', entries: 5 }],
  ])('may be the real %s (needs REFERENCE_DATA)', async (path, expected) => {
    expect(await putInForce(referencePath(path))).toMatchObject(expected)
  })
})
