import { eq, sql } from 'drizzle-orm'
import fc from 'fast-check'
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest'
import { engines, openDatabase } from '../test/support/database.ts'
import * as ledger from './index.ts'
import { accounts, balanceShards, holds, journals, journalsPerStatementMax, movements } from './schema.ts'

const { credit, debit, money } = ledger
const eur = (amount) => money(BigInt(amount), 'EUR')
const usdc = (amount) => money(BigInt(amount), 'USDC')
const at = new Date('2027-01-04T12:00:00Z')
const refusal = (work) =>
  work.then(
    () => 'accepted',
    (error) => (error.cause ?? error).message,
  )

// PGlite takes seconds to start, which is too long to spend on each of Stryker's mutants.
describe.each(inject('sharedStage') ? ['postgres'] : engines)('the ledger on %s', (engine) => {
  let connection
  let db
  let chart
  let count = 0
  const post = (posted, when = at) => ledger.post(db, chart, posted, when)
  const move = (from, to, amount, more?) => ({
    kind: 'move',
    entries: [debit(from, amount), credit(to, amount)],
    ...more,
  })
  const balance = async (id) => (await ledger.readBalances(db, [id])).get(id)

  async function customer(cents) {
    const id = await ledger.openAccount(db, { name: `customer:${++count}`, currency: 'EUR', kind: 'customer' })
    await post([move('bank', id, eur(cents))])
    return id
  }

  beforeAll(async () => {
    connection = await openDatabase(engine)
    db = connection.db
    await ledger.migrateLedger(db)
    chart = await ledger.openChart(db, [
      { name: 'vault', currency: 'USDC', kind: 'treasury' },
      ...['bank', 'fees', 'pool'].flatMap((name) =>
        ['EUR', 'USDC', 'ETH'].map((currency) => ({ name, currency, kind: 'house' })),
      ),
    ])
  })
  afterAll(() => connection.close())

  test('refuses a journal that is unbalanced, or balanced only across currencies or journals', async () => {
    const lopsided = (a, b) => ({ kind: 'move', entries: [debit('bank', a), credit('fees', b)] })
    expect(await refusal(post([lopsided(eur(2), eur(1))]))).toMatch(/must balance/)
    expect(await refusal(post([lopsided(eur(1), usdc(1))]))).toMatch(/must balance/)
    expect(await refusal(post([lopsided(eur(2), eur(1)), lopsided(eur(1), eur(2))]))).toMatch(/must balance/)
    expect(await refusal(post([lopsided(eur(0), eur(0))]))).toMatch(/whole_entries/)
  })

  test('refuses an unknown account, the wrong currency, and a fraction of a minor unit', async () => {
    expect(await refusal(post([move('bank', 999_999, eur(1))]))).toMatch(/known account/)
    expect(await refusal(post([move('bank', await customer(1), usdc(1))]))).toMatch(/known account/)
    expect(await refusal(post([move(await customer(1), await customer(1), usdc(1))]))).toMatch(/known account/)
    const toNobody = sql`insert into ledger.journal (posted_at, kind, accounts, amounts)
      values (now(), 'move', '{999998,999999}', '{1,-1}')`
    expect(await refusal(db.execute(toNobody))).toMatch(/known account/)
    for (const amounts of ['{0.5,-0.5}', '{NULL,NULL}', '{NaN,NaN}']) {
      const insert = sql`insert into ledger.journal (posted_at, kind, accounts, amounts)
        values (now(), 'move', array[${chart('bank', 'EUR')}, ${chart('fees', 'EUR')}]::int[], ${amounts})`
      expect(await refusal(db.execute(insert))).toMatch(/whole, non-zero/)
    }
  })

  test.each([
    "update ledger.journal set amounts = '{1,-1}'",
    'delete from ledger.journal',
    'truncate ledger.journal',
    'update ledger.movement set amount = 0',
    'update ledger.hold set amount = 1',
    "update ledger.account set currency = 'GBP'",
    'delete from ledger.account',
  ])('refuses `%s`', async (edit) => {
    expect(await refusal(db.execute(sql.raw(edit)))).toMatch(/is refused/)
  })

  test('a reversal flips its journal exactly, and only once', async () => {
    const id = await customer(100)
    const entries = [debit(id, eur(30)), credit('fees', eur(10)), credit('pool', eur(20))]
    const [original] = await post([{ kind: 'reserve', subject: 1, entries }])
    expect(await refusal(post([{ kind: 'reserve', subject: 1, entries }]))).toMatch(/journal_posted_once/)

    const inexact = sql`insert into ledger.journal (posted_at, kind, subject, reverses, accounts, amounts)
      select now(), 'reversal', subject, id, accounts, '{-30,20,10}' from ledger.journal where id = ${original}`
    expect(await refusal(db.execute(inexact))).toMatch(/flip exactly/)

    await ledger.reverse(db, 'reserve', [1], at)
    expect((await ledger.journalsOf(db, { subject: 1 }))[1]).toMatchObject({
      kind: 'reversal',
      reverses: original,
      memo: 'undo reserve',
      entries: [
        { direction: 'credit', amount: eur(30) },
        { account: 'fees', direction: 'debit', amount: eur(10) },
        { account: 'pool', direction: 'debit', amount: eur(20) },
      ],
    })
    expect((await balance(id)).posted).toEqual(eur(100))
    expect(await refusal(ledger.reverse(db, 'reserve', [1], at))).toMatch(/_once/)
    expect(await refusal(ledger.reverse(db, 'reversal', [1], at))).toMatch(/flip exactly/)
    expect(await refusal(ledger.reverse(db, 'swap', [1], at))).toMatch(/Only a posted swap/)
  })

  test('held money cannot be spent or held again, and a hold ends once', async () => {
    const account = await customer(100)
    await ledger.placeHolds(db, [{ subject: 2, account, amount: 60n }])
    expect(await balance(account)).toEqual({ frozen: false, posted: eur(100), held: eur(60), available: eur(40) })
    expect(await refusal(post([move(account, 'bank', eur(41))]))).toMatch(/no_overdraft/)
    expect(await refusal(ledger.placeHolds(db, [{ subject: 3, account, amount: 41n }]))).toMatch(/no_overdraft/)
    await post([move(account, 'bank', eur(40))])

    await ledger.captureHolds(db, [{ subject: 2, account }])
    expect(await ledger.releaseHolds(db, [{ subject: 2, account }])).toBe(0)
    expect(await refusal(ledger.captureHolds(db, [{ subject: 2, account }]))).toMatch(/ends once/)
    expect((await balance(account)).available).toEqual(eur(60))
  })

  test("the treasury's floor stops a new hold, but not the booking of what happened", async () => {
    const account = chart('vault', 'USDC')
    await post([move('vault', 'pool', usdc(10))])
    await ledger.placeHolds(db, [{ subject: 4, account, amount: 10n }])
    expect(await refusal(ledger.placeHolds(db, [{ subject: 5, account, amount: 1n }]))).toMatch(/available money/)
    await post([move('pool', 'vault', usdc(7))])
    expect((await balance(account)).available).toEqual(usdc(-7))
    expect(await ledger.releaseHolds(db, [{ subject: 4, account }])).toBe(1)
  })

  test('a frozen account takes no postings and no holds, but its holds can be released', async () => {
    const account = await customer(100)
    await ledger.placeHolds(db, [{ subject: 6, account, amount: 5n }])
    await ledger.setFrozen(db, account, true)
    expect(await refusal(post([move('bank', account, eur(1))]))).toMatch(/frozen/)
    expect(await refusal(ledger.placeHolds(db, [{ subject: 7, account, amount: 1n }]))).toMatch(/frozen/)
    expect(await ledger.releaseHolds(db, [{ subject: 6, account }])).toBe(1)
    await ledger.setFrozen(db, account, false)
    await post([move('bank', account, eur(1))])
    expect((await balance(account)).available).toEqual(eur(101))
  })

  test('the chart names house accounts in each currency, and no customer’s', async () => {
    await customer(1)
    const reopened = await ledger.openChart(db, [{ name: 'bank', currency: 'EUR', kind: 'house' }])
    expect(['EUR', 'USDC'].map((currency) => reopened('fees', currency))).toEqual([
      chart('fees', 'EUR'),
      chart('fees', 'USDC'),
    ])
    expect(() => reopened('vault', 'EUR')).toThrow('There is no account vault in EUR.')
    expect(() => reopened(`customer:${count}`, 'EUR')).toThrow(/There is no account/)
  })

  test('posts to accounts that another process opened after the chart was read, and to no others', async () => {
    const cedis = money(5n, 'GHS')
    expect(await refusal(post([move('pool', 'fees', cedis)]))).toBe('There is no account pool in GHS.')
    const newer = await ledger.openChart(db, [
      { name: 'pool', currency: 'GHS', kind: 'house' },
      { name: 'partner', currency: 'GHS', kind: 'house' },
    ])
    await post([move('bank', 'fees', eur(1)), move('pool', 'partner', cedis)])
    expect(await ledger.balanceOf(db, newer('partner', 'GHS'))).toBe(-5n)
  })

  test.skipIf(engine === 'pglite')('locking an account keeps others from it, and reading it does not', async () => {
    const id = await customer(1)
    const lockElsewhere = () => refusal(db.execute(sql`select from ledger.account where id = ${id} for update nowait`))
    await db.transaction(async (tx) => {
      await ledger.readBalances(tx, [id])
      expect(await lockElsewhere()).toBe('accepted')
      await ledger.lockAccounts(tx, [id])
      expect(await lockElsewhere()).toMatch(/could not obtain lock/)
    })
  })

  test('journals and statements read back as they were posted, without entries of zero', async () => {
    const id = await customer(100)
    const plain = move(id, 'fees', eur(5))
    const noted = { ...plain, subject: 8, memo: 'Rent', entries: [...plain.entries, debit('pool', eur(0))] }
    const ids = await post([plain, noted, move('bank', 'fees', eur(1))])
    const labels = [
      { kind: 'move', subject: null, memo: null, postedAt: at },
      { kind: 'move', subject: 8, memo: 'Rent', postedAt: at },
    ]
    const entries = [
      { account: `customer:${count}`, direction: 'debit', amount: eur(5) },
      { account: 'fees', direction: 'credit', amount: eur(5) },
    ]
    const expected = labels.map((label, index) => ({ ...label, id: ids[index], reverses: null, entries }))
    expect(await ledger.journalsAfter(db, ids[0] - 1, 2)).toEqual(expected)
    expect(await ledger.journalsOf(db, { subject: 8, ids: [ids[0]] })).toEqual(expected)
    expect(await ledger.journalsOf(db, { ids: [ids[0]] })).toEqual([expected[0]])
    expect(await ledger.statement(db, id, { limit: 2 })).toEqual([
      { ...labels[1], journal: ids[1], amount: 5n, balanceAfter: -90n },
      { ...labels[0], journal: ids[0], amount: 5n, balanceAfter: -95n },
    ])
  })

  test('posting nothing gives no ids', async () => {
    expect(await post([])).toEqual([])
  })

  test('through the tables, amounts are read as bigints and ids as numbers', async () => {
    const account = await customer(100)
    await ledger.placeHolds(db, [{ subject: 9, account, amount: 60n }])
    const [id] = await post([move(account, 'fees', eur(5), { subject: 9 })])
    await ledger.reverse(db, 'move', [9], at)

    const read = (table, column, value) => db.select().from(table).where(eq(table[column], value))
    expect(await read(accounts, 'id', account)).toMatchObject([{ balance: -100n, held: 60n }])
    expect(await read(holds, 'account', account)).toEqual([{ subject: 9, account, amount: 60n }])
    expect(await read(journals, 'reverses', id)).toMatchObject([{ id: expect.any(Number), subject: 9, reverses: id }])
    expect(await read(movements, 'account', account)).toContainEqual(
      expect.objectContaining({ firstJournal: id, lastJournal: id, amount: 5n }),
    )
    expect((await read(balanceShards, 'account', chart('fees', 'EUR')))[0].balance).toBeTypeOf('bigint')
  })

  test('a set of rows reaches SQL as it is, whether its columns vary, repeat or hold nulls', async () => {
    const columns = {
      number: ['int', (row) => row.number],
      amount: ['bigint', (row) => row.amount],
      note: ['text', (row) => row.note],
      flag: ['boolean', (row) => row.flag],
    }
    const plain = { number: 1, amount: '5', note: 'a, "b" {c}', flag: false }
    const empty = { number: null, amount: null, note: null, flag: null }
    const awkward = ['NULL', 'a\nb', 'a\\b'].map((note) => [empty, { ...plain, note }])
    for (const rows of [[], [plain, plain], [empty, empty], [plain, empty], ...awkward]) {
      expect([...(await db.execute(sql`select * from ${ledger.unnest('given', rows, columns)}`))]).toEqual(rows)
    }
  })

  test('an account that does not exist has a balance of zero', async () => {
    expect(await ledger.balanceOf(db, 999_999)).toBe(0n)
  })

  test('books wei beyond the range of a 64-bit integer', async () => {
    await post([move('bank', 'pool', money(10n ** 24n + 1n, 'ETH'))])
    expect(await ledger.balanceOf(db, chart('bank', 'ETH'))).toBe(10n ** 24n + 1n)
  })

  test('the trial balance sums to zero in each currency, now and in the past', async () => {
    const id = await customer(100)
    await post([move(id, 'fees', eur(30))], new Date('2027-01-05T00:00:00Z'))
    const [then, now] = [await ledger.trialBalance(db, at), await ledger.trialBalance(db)]
    expect([then, now].map((rows) => rows.find((row) => row.id === id).balance)).toEqual([eur(-100), eur(-70)])
    for (const rows of [then, now]) {
      for (const currency of ['EUR', 'USDC', 'ETH']) {
        const inCurrency = rows.filter((row) => row.balance.currency === currency)
        expect(inCurrency.reduce((sum, row) => sum + row.balance.amount, 0n)).toBe(0n)
      }
    }
    expect(await ledger.trialBalance(db, new Date(0))).toEqual([])
  })

  test('a statement gives every line once with its running balance, however it is paged', async () => {
    const postings = fc.array(fc.array(fc.tuple(fc.boolean(), fc.integer({ min: 1, max: 99 })), { maxLength: 7 }))
    const pagesInFull = fc.asyncProperty(postings, fc.integer({ min: 1, max: 5 }), async (statements, limit) => {
      const id = await customer(1)
      const expected = [{ amount: -1n, balanceAfter: -1n }]
      for (const lines of statements) {
        await post(lines.map(([ours, cents]) => move('bank', ours ? id : 'fees', eur(cents))))
        for (const [, cents] of lines.filter(([ours]) => ours)) {
          expected.unshift({ amount: -BigInt(cents), balanceAfter: expected[0].balanceAfter - BigInt(cents) })
        }
      }
      const read = []
      for (let page = [null]; page.length > 0; read.push(...page)) {
        page = await ledger.statement(db, id, { before: read.at(-1)?.journal, limit })
      }
      expect(read).toMatchObject(expected)
    })
    await fc.assert(pagesInFull, { seed: 1, numRuns: 10 })
  })

  test('concurrent postings lose nothing and never overdraw', async () => {
    const id = await customer(500)
    const spend = () => refusal(db.transaction((tx) => ledger.post(tx, chart, [move(id, 'pool', eur(100))], at)))
    const outcomes = await Promise.all(Array.from({ length: 12 }, spend))
    expect(outcomes.filter((outcome) => outcome === 'accepted')).toHaveLength(5)
    expect(await ledger.findDrift(db)).toEqual([])
  })

  test('more journals than one statement takes are each posted once, in order', async () => {
    const many = Array.from({ length: journalsPerStatementMax + 1 }, () => move('bank', 'fees', usdc(1)))
    const ids = [...(await post(many)), ...(await post([move('bank', 'fees', usdc(1))]))]
    expect(ids.filter((id, index) => id <= ids[index - 1])).toEqual([])
    expect(ids).toHaveLength(many.length + 1)
    expect(await ledger.balanceOf(db, chart('bank', 'USDC'))).toBe(BigInt(ids.length))
  })

  test('more journals than one statement takes are refused together', async () => {
    const id = await customer(1)
    const before = await ledger.balanceOf(db, chart('fees', 'EUR'))
    const sound = Array.from({ length: journalsPerStatementMax }, () => move('bank', 'fees', eur(1)))
    expect(await refusal(post([move(id, 'fees', eur(2)), ...sound]))).toMatch(/no_overdraft/)
    expect(await refusal(post([...sound, move(id, 'fees', eur(2))]))).toMatch(/no_overdraft/)
    expect(await ledger.balanceOf(db, chart('fees', 'EUR'))).toBe(before)
  })

  test('a reversal of more journals than one statement takes is refused', async () => {
    const subjects = Array.from({ length: journalsPerStatementMax }, (_, index) => 1_000 + index)
    expect(await refusal(ledger.reverse(db, 'swap', subjects, at))).toMatch(/Only a posted swap/)
    expect(await refusal(ledger.reverse(db, 'swap', [...subjects, 1], at))).not.toMatch(/Only a posted|accepted/)
  })

  test('a stored balance that left its entries is found', async () => {
    const id = await customer(100)
    await db.execute(sql`update ledger.account set balance = balance - 3, held = 2 where id = ${id}`)
    expect(await ledger.findDrift(db)).toMatchObject([
      { of: 'balance', stored: eur(-103), actual: eur(-100) },
      { of: 'held', stored: eur(2), actual: eur(0) },
    ])
  })
})
