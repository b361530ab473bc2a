import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { sql } from 'drizzle-orm'
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { run } from '../gateway/app/cli/run.ts'
import { accountPrefixesIn, depositReferenceOf } from '../gateway/operations/bank/deposit-reference.ts'
import { openPostings } from '../gateway/records/bank/postings.ts'
import { hiddenFields, signIn } from './console/visitor.ts'
import { eur, order } from './support/api.ts'
import { bankAt, camt053, importStatement } from './support/bank.ts'
import { startTestSandbox } from './support/sandbox.ts'

let sandbox
let today
let arrive
let entriesOf

beforeAll(async () => {
  sandbox = await startTestSandbox()
  ;({ arrive, entriesOf } = bankAt(sandbox))
  today = (await sandbox.get('/sandbox/clock')).now.slice(0, 10)
})
afterAll(() => sandbox?.stop())

const daysAgo = (days) => new Date(Date.parse(today) - days * 86_400_000).toISOString().slice(0, 10)
const open = (currency = 'EUR') => sandbox.post('/v1/accounts', { name: 'Lena Vogt', country: 'DE', currency })
const posted = async ({ id }) => (await sandbox.balance(id)).posted.amount
const deposit = ({ id }, amount, fields?) => sandbox.post(`/v1/accounts/${id}/deposits`, { ...eur(amount), ...fields })
const book = ({ id }, body) => sandbox.post(`/v1/bank-entries/${id}/book`, body)
const bookAll = () => sandbox.post('/v1/bank-entries/book')

test('a deposit reference is found however it is typed, and never with a digit wrong', () => {
  const reference = depositReferenceOf('acct_0123456789abcdef0123456789abcdef')
  const spaced = reference.toLowerCase().replace(/.{4}/g, '$& ').replace('0', 'o')
  expect(accountPrefixesIn(`Rent, ref. ${spaced}– thanks`)).toEqual(['0123456789abcdef'])
  for (let at = 2; at < reference.length; at++) {
    const wrong = reference.slice(0, at) + (reference[at] === '7' ? '8' : '7') + reference.slice(at + 1)
    expect(accountPrefixesIn(wrong)).toEqual([])
  }
})

test('overlaps count once, and gaps, bad sums and foreign currencies are refused with the cause', async () => {
  const [first, second, third] = [3, 2, 1].map((days) => ({ amount: '1.11', day: daysAgo(days) }))
  const send = async (fields, query?) => (await importStatement(sandbox, { iban: 'OVERLAP', ...fields }, query)).body
  const two = { id: 'two', from: first.day, day: second.day, entries: [first, second, second] }
  expect((await send(two, '?dry_run=true')).data).toMatchObject([{ credits: eur('3.33'), entry_count: 3 }])
  expect((await send(two)).data[0].new_entries).toBe(3)
  expect((await send(two)).data[0].new_entries).toBe(0)
  expect(
    (await send({ ...two, id: 'three', day: third.day, entries: [...two.entries, third] })).data[0].new_entries,
  ).toBe(1)
  expect((await send({ day: third.day, opening: '4.44', entries: [third] })).data[0].new_entries).toBe(1)

  expect((await send({ day: today, opening: '9.00' })).detail).toMatch(/gap.*9.00 EUR.*5.55 EUR/)
  expect((await send({ day: today, opening: '5.55', closing: '6.00' })).detail).toMatch(/does not add up/)
  expect((await send({ day: today, currency: 'CHF' })).detail).toMatch(/is in CHF/)
  expect((await importStatement(sandbox, camt053(two).slice(0, -40))).body.code).toBe('file_unreadable')
})

test('money is credited once, whichever of the statement and the API comes first, and when they race', async () => {
  const paying = (account) => [{ amount: '50.00', text: account.deposit_reference, reference: account.id.slice(-9) }]
  const [early, late, between, ...racing] = await Promise.all(Array.from({ length: 7 }, () => open()))
  const { id } = await deposit(early, '50.00')
  expect(await arrive(paying(early))).toMatchObject([{ status: 'matched', matched_id: id }])

  expect(await arrive(paying(late))).toMatchObject([{ status: 'proposed', account_id: late.id }])
  expect(await bookAll()).toEqual({ booked: 1, frozen: 0 })
  expect(await deposit(late, '50.00')).toMatchObject({ bank_reference: late.id.slice(-9) })

  await arrive(paying(between))
  await deposit(between, '50.00')
  await Promise.all(racing.flatMap((each) => [arrive(paying(each)).then(bookAll), deposit(each, '50.00'), bookAll()]))
  await bookAll()
  for (const account of [early, late, between, ...racing]) expect(await posted(account)).toBe('50.00')
  await expect(deposit(late, '50.00', { bank_reference: late.id.slice(-9) })).rejects.toThrow('already_booked')
  await deposit(late, '50.00')
  expect(await posted(late)).toBe('100.00')
})

test('a match by amount alone gives way to an entry that names the account', async () => {
  const account = await open()
  await deposit(account, '61.00')
  const [stranger] = await arrive([{ amount: '61.00' }])
  expect(stranger.status).toBe('matched')
  expect(await arrive([{ amount: '61.00', text: account.deposit_reference }])).toMatchObject([{ status: 'matched' }])
  expect(await entriesOf(stranger.statement_id)).toMatchObject([{ status: 'unmatched' }])
})

test('the rest is booked as a charge, a deposit or unidentified money, and a wrong deposit is reversed', async () => {
  const [wrong, right] = [await open('GBP'), await open('GBP')]
  const amounts = ['-4.50', '70.00', '30.00', '-30.00']
  const [charge, stray, sentBack, refund] = await arrive(
    amounts.map((amount) => ({ amount })),
    { currency: 'GBP', opening: '10.00' },
  )
  await sandbox.post(`/v1/accounts/${right.id}/deposits`, { amount: '8.00', currency: 'GBP' })
  const comparison = async () =>
    (await sandbox.get('/v1/reconciliation')).bank.find(({ currency }) => currency === 'GBP')
  const items = async () => (await comparison()).items.map(({ kind, amount }) => `${kind} ${amount.amount}`)
  expect(await items()).toEqual([
    'opening 10.00',
    ...amounts.map((each) => `not_booked ${each}`),
    'not_on_statement -8.00',
  ])

  await Promise.all([book(charge, { as: 'charge' }), book(charge, { as: 'charge' })])
  for (const entry of [stray, sentBack]) await book(entry, { as: 'unidentified' })
  expect((await sandbox.books())['liabilities:unidentified GBP']).toBe('-100.00')
  await book(refund, { as: 'refund', entry_id: sentBack.id })
  const { matched_id: id } = await book(stray, { account_id: wrong.id })
  await expect(book(stray, { account_id: right.id })).rejects.toThrow('already_booked')
  for (const _ of [1, 2]) await sandbox.post(`/v1/deposits/${id}/reverse`, { reason: 'The wrong customer.' })
  await book(stray, { account_id: right.id })

  expect([await posted(wrong), await posted(right)]).toEqual(['0.00', '78.00'])
  expect(await sandbox.all(`/v1/accounts/${wrong.id}/deposits`)).toMatchObject([
    { id, reversed_at: expect.any(String) },
  ])
  expect(await sandbox.books()).toMatchObject({
    'liabilities:unidentified GBP': '0.00',
    'expenses:bank-charges GBP': '4.50',
  })
  expect(await items()).toEqual(['opening 10.00', 'not_on_statement -8.00'])
})

test('a SEPA payout, a withdrawal and a later adjustment match their entries', async () => {
  const id = await sandbox.fundedAccount()
  const transfer = await sandbox.send(id, { rail: 'sepa_instant' })
  await sandbox.post(`/v1/accounts/${id}/withdrawals`, { ...eur('12.00'), bank_reference: 'W-1' })
  const [{ statement_id }] = await arrive([
    { amount: `-${transfer.receive.amount}`, endToEndId: transfer.id.slice(3) },
    { amount: '-12.00', reference: 'W-1' },
    { amount: '0.07', text: 'Interest' },
  ])
  const entries = [
    { account: 'assets:bank', direction: 'debit', ...eur('0.07') },
    { account: 'revenue:other', direction: 'credit', ...eur('0.07') },
  ]
  const adjustment = await sandbox.post('/v1/adjustments', { entries, reason: 'Interest.' })
  await sandbox.as('approver').post(`/v1/adjustments/${adjustment.id}/approve`)
  expect((await entriesOf(statement_id)).map(({ kind }) => kind)).toEqual(['payout', 'withdrawal', 'adjustment'])
})

test('the console imports, books, reverses and prices', async () => {
  const [account, visitor] = [await open(), await signIn(sandbox.url, sandbox.keys.operator)]
  const entries = [{ amount: '13.00', text: `<b>${account.deposit_reference}` }, { amount: '-0.13' }]
  const before = await sandbox.all('/v1/bank-statements')
  const preview = await visitor.upload('/bank', camt053({ day: today, iban: 'CONSOLE', entries }))
  expect(preview.text).toMatch(/first statement of CONSOLE in EUR.*Nothing has been imported yet.*13.00/)
  expect(await sandbox.all('/v1/bank-statements')).toEqual(before)
  expect((await visitor.post('/bank/import', hiddenFields(preview))).status).toBe(303)
  expect((await visitor.get('/bank?status=proposed')).html).toContain(`&lt;b&gt;${account.deposit_reference}`)
  await visitor.post('/bank/proposals')
  const [charge, credit] = (await sandbox.get('/v1/bank-entries')).data
  expect((await visitor.post('/bank/entries', { entry: charge.id, as: 'unidentified' })).text).toContain(
    'left the bank',
  )
  expect((await visitor.post('/bank/entries', { entry: charge.id, as: 'charge' })).status).toBe(303)
  expect(await posted(account)).toBe('13.00')
  await visitor.post(`/accounts/${account.id}/reverse`, { funding: credit.matched_id, reason: 'Recalled.' })
  await visitor.post(`/accounts/${account.id}/prices`, { rail: 'nip', fee_basis_points: '17' })
  expect((await visitor.get(`/accounts/${account.id}/money`)).text).toMatch(/Reversed.*NIBSS Instant Payment 17/)
  expect((await visitor.get(`/accounts/${account.id}?until=2020-01-01T00:00`)).text).toContain('in that time')
  expect((await visitor.get('/reconciliation')).text).toContain('The bank in EUR')
})

test('the command imports a file', async ({ skip, onTestFinished }) => {
  if (!sandbox.databaseUrl) skip()
  const folder = mkdtempSync(join(tmpdir(), 'causeway-bank-'))
  const printed = vi.spyOn(console, 'log').mockImplementation(() => undefined)
  onTestFinished(() => {
    printed.mockRestore()
    rmSync(folder, { recursive: true })
  })
  writeFileSync(join(folder, 'statement.xml'), camt053({ day: today, iban: 'COMMAND', entries: [{ amount: '3.03' }] }))
  expect(await run(['bank', 'import', join(folder, 'statement.xml'), '--database-url', sandbox.databaseUrl])).toBe(0)
  expect(printed.mock.calls).toEqual([[`COMMAND closed at 3.03 EUR on ${today}. New entries: 1.`]])
  expect((await sandbox.get('/v1/bank-entries')).data[0].amount).toEqual(eur('3.03'))

  const pages = [1, 2].map((page) => join(folder, `page-${page}.xml`))
  for (const path of pages) {
    const page = readFileSync(new URL(`files/samples/camt-${basename(path)}`, import.meta.url), 'utf8')
    writeFileSync(path, page.replaceAll('2026-12-01', today))
  }
  expect(await run(['bank', 'import', ...pages.toReversed(), '--database-url', sandbox.databaseUrl])).toBe(0)
  expect(printed.mock.lastCall[0]).toContain(`closed at 400.00 EUR on ${today}. New entries: 2.`)
})

test('an account’s own prices apply to its quotes, transfers, batches and drafts, and to nobody else', async () => {
  const [own, other] = [await sandbox.fundedAccount(), await sandbox.fundedAccount()]
  const prices = [{ rail: 'mpesa', fee_basis_points: 100, fixed_fee_eur_cents: 0 }]
  await sandbox.must('PUT', `/v1/accounts/${own}/prices`, { prices })
  const quoted = await sandbox.post('/v1/quotes', { ...order().quote, account_id: own })
  const general = await sandbox.post('/v1/quotes', order().quote)
  const spend = (account_id, { id }) =>
    sandbox.post('/v1/transfers', { account_id, quote_id: id, recipient: order().recipient })
  await expect(spend(other, quoted)).rejects.toThrow('no such quote')
  await expect(spend(own, general)).rejects.toThrow('its own prices')

  await spend(own, quoted)
  await sandbox.submit(own)
  await sandbox.post('/v1/batches', { account_id: own, transfers: [order()] })
  const raw = 'name,phone,amount,currency\nAmina Otieno,0722000333,100.00,EUR'
  const draft = await sandbox.post(`/v1/batch-drafts?account_id=${own}&rail=mpesa`, undefined, { raw })
  await sandbox.as('approver').post(`/v1/batch-drafts/${draft.id}/approve`, { accept_warnings: true })
  const fees = (await sandbox.all(`/v1/transfers?account_id=${own}`)).map((transfer) => transfer.fees.corridor.amount)
  expect(fees).toEqual(['1.00', '1.00', '1.00', '1.00'])
  expect((await sandbox.submit(other)).fees.corridor).toEqual(eur('0.80'))
})

test('an account’s statement takes a range of dates, and the close waits for the bank', async () => {
  const account = await open()
  const times = []
  for (const amount of ['1.00', '2.00', '4.00']) {
    times.push((await deposit(account, amount)).created_at)
    await sandbox.advance(60)
  }
  const balances = async (query) =>
    (await sandbox.all(`/v1/accounts/${account.id}/statement?${query}`)).map(({ balance }) => balance.amount)
  expect(await balances(`from=${times[1]}`)).toEqual(['7.00', '3.00'])
  expect(await balances(`from=${times[1]}&until=${times[2]}`)).toEqual(['3.00'])
  expect(await balances(`until=${times[0]}`)).toEqual([])
  expect(JSON.stringify((await sandbox.all('/v1/periods'))[0])).toMatch(/statements of OVERLAP end on.*not booked/)
})

test('a deposit that is reported weeks after its statement is not credited again', async () => {
  const [plain, unreferenced, byEndToEnd, other] = await Promise.all(Array.from({ length: 4 }, () => open()))
  const paying = (account, fields?) => ({ amount: '77.00', text: account.deposit_reference, ...fields })
  await arrive([
    paying(plain, { reference: 'B-1' }),
    paying(unreferenced),
    paying(byEndToEnd, { reference: 'B-2', endToEndId: 'INV-2' }),
    paying(other, { reference: 'B-3' }),
  ])
  await bookAll()
  const [first] = await sandbox.all(`/v1/accounts/${plain.id}/deposits`)
  await sandbox.advance(15 * 86_400)

  await expect(deposit(plain, '77.00')).rejects.toThrow(new RegExp(`already_booked.*${first.id}.*allow_duplicate`))
  await expect(deposit(unreferenced, '77.00', { bank_reference: 'B-9' })).rejects.toThrow('already_booked')
  await deposit(byEndToEnd, '77.00', { bank_reference: 'inv-2', allow_duplicate: true })
  for (const account of [plain, unreferenced, byEndToEnd]) expect(await posted(account)).toBe('77.00')

  await deposit(plain, '77.00', { allow_duplicate: true })
  await expect(deposit(other, '77.00', { bank_reference: 'B-4' })).rejects.toThrow('already_booked')
  await deposit(other, '77.00', { bank_reference: 'B-4', allow_duplicate: true })

  const visitor = await signIn(sandbox.url, sandbox.keys.operator)
  const book = (form) =>
    visitor.post(`/accounts/${unreferenced.id}/fundings`, { kind: 'deposit', amount: '77', ...form })
  expect((await book({})).text).toMatch(/Is this that money.*This is other money/)
  await book({ same_as: 'other' })
  for (const account of [plain, other, unreferenced]) expect(await posted(account)).toBe('154.00')
})

test('what awaits an entry is found by any plan, although the ledger has more wei than a bigint holds', async () => {
  const awaited = await deposit(await open(), '77.01')
  const found = await sandbox.services.db.transaction(async (tx) => {
    for (const way of ['nestloop', 'mergejoin']) await tx.execute(sql.raw(`set local enable_${way} = off`))
    await tx.execute(sql`analyze ledger.movement, ledger.account, gateway.trade, gateway.adjustment`)
    const [{ most }] = await tx.execute(sql`select max(amount) as most from ledger.movement`)
    expect(BigInt(most)).toBeGreaterThan(2n ** 63n)
    return openPostings(tx, '1970-01-01', { currency: 'EUR', amount: 7701n })
  })
  expect(found).toMatchObject([{ subject: awaited.id, amount: 7701n }])
})
