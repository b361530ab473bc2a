import { execFileSync } from 'node:child_process'
import { parse } from 'csv-parse/sync'
import { sql } from 'drizzle-orm'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { createApp } from '../gateway/app/http.ts'
import { listen } from '../gateway/platform/listen.ts'
import { journalRangesOf } from '../gateway/records/books/day-totals.ts'
import { bank, suspense } from '../gateway/records/chart.ts'
import { journalPages } from '../gateway/records/journals.ts'
import { credit, debit, money, post } from '../ledger/index.ts'
import { signIn } from './console/visitor.ts'
import { apiAt } from './support/api.ts'
import { findProgram } from './support/programs.ts'
import { startTestSandbox } from './support/sandbox.ts'
import { minor } from './support/witness.ts'

const hledgerPath = findProgram('hledger')
const hledger = (journal, ...args) =>
  execFileSync(hledgerPath, ['-f', '-', ...args], {
    input: journal,
    encoding: 'utf8',
    env: { ...process.env, LC_ALL: 'C.UTF-8' },
    maxBuffer: 2 ** 26,
  })

/** Users' text, with how the CSV and the journal should spell it. */
const texts = [
  ['<script>alert(1)</script>', '<script>alert(1)</script>', '<script>alert(1)</script>'],
  ['=HYPERLINK("x","y")', `'=HYPERLINK("x","y")`, '=HYPERLINK("x","y")'],
  [' @SUM(A1)', `' @SUM(A1)`, '@SUM(A1)'],
  ['Amina\r\n    assets:bank  5 EUR', 'Amina\r\n    assets:bank  5 EUR', 'Amina assets:bank 5 EUR'],
  ['* (Zoë) ; date:2001-01-01 | b', '* (Zoë) ; date:2001-01-01 | b', '* (Zoë) , date:2001-01-01 / b'],
]

let sandbox, named
const download = (format) => sandbox.as('auditor').get(`/v1/ledger/export?format=${format}`)

/** Journals in numbers that would be slow to make by transfers. */
function postMany(count) {
  const { db, chart, now } = sandbox.services
  const entries = [debit(bank, money(1n, 'USD')), credit(suspense, money(1n, 'USD'))]
  return post(db, chart, Array(count).fill({ kind: 'deposit', entries }), now())
}

beforeAll(async () => {
  sandbox = await startTestSandbox({ partnersRepay: false })
  const account = await sandbox.fundedAccount()
  const others = [{ name: 'Test Rejected' }, { rail: 'mtn_momo' }, { rail: 'sepa_instant', name: 'Test Returned' }]
  const orders = [...texts.map(([text]) => ({ name: text, reference: text })), ...others]
  named = await Promise.all(orders.map((order) => sandbox.send(account, order)))
  await sandbox.advance(2 * 86_400)
  await postMany(1_200)
})
afterAll(() => sandbox?.stop())

const booksInMinorUnits = async () =>
  Object.fromEntries(Object.entries(await sandbox.books()).map(([line, balance]) => [line, minor(balance)]))

test.skipIf(!hledgerPath)('hledger accepts the journal, and its balances equal the trial balance', async () => {
  const journal = await download('hledger')
  hledger(journal, 'check', '--strict')
  const [, ...rows] = parse(hledger(journal, 'balance', '--flat', '--no-total', '--layout=bare', '-O', 'csv'))
  const nonZero = (lines) => Object.fromEntries(lines.filter(([, amount]) => amount !== 0n))
  expect(nonZero(rows.map(([account, currency, balance]) => [`${account} ${currency}`, minor(balance)]))).toEqual(
    nonZero(Object.entries(await booksInMinorUnits())),
  )
  expect(hledger(journal, 'tags', '^kind$', '--values').split('\n')).toEqual(
    expect.arrayContaining(['reversal', 'return', 'network_fee']),
  )
})

test.skipIf(!hledgerPath)(
  'hledger reads a name as the payee and a reference as the note, whatever they hold',
  async () => {
    const journal = await download('hledger')
    expect(hledger(journal, 'tags')).toBe('kind\nposted\nreverses\ntransfer\n')
    const rows = parse(hledger(journal, 'print', 'tag:kind=payout', '-O', 'csv'), { columns: true })
    texts.forEach(([, , spelled], index) => {
      const own = rows.filter(({ comment }) => comment.includes(`transfer:${named[index].id}`))
      expect(own).toMatchObject(Array(2).fill({ status: '', description: `${spelled} | payout: ${spelled}` }))
    })
  },
)

test('the CSV adds up to the trial balance, and holds users’ text as text', async () => {
  const rows = parse(await download('csv'), { columns: true })
  const totals = {}
  for (const { account, currency, direction, amount } of rows) {
    const line = `${account} ${currency}`
    totals[line] = (totals[line] ?? 0n) + (direction === 'debit' ? minor(amount) : -minor(amount))
  }
  expect(totals).toEqual(await booksInMinorUnits())
  texts.forEach(([, spelled], index) => {
    const row = rows.find(({ transfer_id }) => transfer_id === named[index].id)
    expect(row).toMatchObject({ kind: 'reserve', recipient_name: spelled, reference: spelled })
  })
})

test('the console gives the same file, and a client’s key gets none', async () => {
  const auditor = await signIn(sandbox.url, sandbox.keys.auditor)
  expect((await auditor.get('/ledger/export?format=hledger')).html).toBe(await download('hledger'))
  expect((await sandbox.as('client').request('GET', '/v1/ledger/export')).status).toBe(403)
  expect((await sandbox.request('GET', '/v1/ledger/export?format=xml')).status).toBe(422)
})

test('an export whose database fails midway is cut off, not ended', async () => {
  const { services } = sandbox
  let queries = 0
  const execute = (query) => (++queries > 2 ? Promise.reject(new Error('Gone')) : services.db.execute(query))
  const listener = await listen('127.0.0.1', 0)
  onTestFinished(listener.close)
  listener.serve(createApp({ ...services, db: Object.assign(Object.create(services.db), { execute }) }, {}))
  await expect(apiAt(listener.url, sandbox.keys.auditor).get('/v1/ledger/export')).rejects.toThrow('terminated')
  expect(sandbox.logs).toContainEqual(expect.objectContaining({ msg: 'an export failed midway' }))
})

test('an export ends at the journal that was the last when it began', async () => {
  const { db } = sandbox.services
  const ranges = await journalRangesOf(db, {})
  const [{ last }] = await db.execute(sql`select max(id) as last from ledger.journal`)
  const ids = []
  for await (const page of journalPages(db, {}, ranges)) {
    ids.push(...page.map((journal) => journal.id))
    await postMany(5)
  }
  expect(ids.at(-1)).toBe(Number(last))
  expect(new Set(ids).size).toBe(ids.length)
})
