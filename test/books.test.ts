import { parse } from 'csv-parse/sync'
import { sql } from 'drizzle-orm'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { summarise } from '../gateway/records/summarise.ts'
import { credit, debit, lockAccounts, money, post } from '../ledger/index.ts'
import { signIn } from './console/visitor.ts'
import { eur } from './support/api.ts'
import { outsideWorld } from './support/chain-rig.ts'
import { startTestSandbox } from './support/sandbox.ts'
import { minor } from './support/witness.ts'

let sandbox
beforeAll(async () => {
  const started = await startTestSandbox({ partnersRepay: false })
  sandbox = { ...outsideWorld(started.chain), ...started }
})
afterAll(() => sandbox.stop())

const day = 86_400
const now = async () => (await sandbox.get('/sandbox/clock')).now
const refusal = async (path, body?) => (await sandbox.request('POST', path, body)).body
const booked = async (line) => minor((await sandbox.books())[line] ?? '0')
const journal = (debit, credit, amount, currency = 'EUR') => ({
  entries: [
    { account: debit, direction: 'debit', amount, currency },
    { account: credit, direction: 'credit', amount, currency },
  ],
  reason: 'A correction.',
})
const approve = (id) => sandbox.as('approver').request('POST', `/v1/adjustments/${id}/approve`)
const adjust = async (body) => approve((await sandbox.post('/v1/adjustments', body)).id)

/** The owner takes USDC out of the vault and puts it back, as a sale and a purchase would. */
async function outAndIn(millionths) {
  const { owner, vault } = sandbox.chain
  const left = await sandbox.asOwner('withdraw', owner.address, millionths)
  const arrived = await sandbox.callUsdc(owner.address, 'transfer', vault, millionths)
  await sandbox.get('/v1/reconciliation')
  return { left, arrived }
}

describe('the treasury', () => {
  test('a purchase and a sale are booked once, through the bank, and stop counting as funding', async () => {
    const before = await sandbox.books()
    const { left, arrived } = await outAndIn(1_000_000_000n)
    const purchase = { tx_hash: arrived, price: eur('861.00') }
    expect((await refusal('/v1/treasury/purchases', { ...purchase, price: eur('8610.00') })).detail).toMatch(
      /860.00 EUR/,
    )
    expect((await refusal('/v1/treasury/purchases', { ...purchase, tx_hash: left })).detail).toMatch(
      /no USDC or ETH arriving/,
    )

    const both = await Promise.all([purchase, purchase].map((body) => sandbox.post('/v1/treasury/purchases', body)))
    expect(both).toMatchObject([{ id: both[1].id, asset: { amount: '1000.000000', currency: 'USDC' } }, {}])
    expect((await refusal('/v1/treasury/purchases', { ...purchase, price: eur('862.00') })).detail).toMatch(/861.00/)
    expect((await sandbox.get('/v1/treasury')).positions).toContainEqual(
      expect.objectContaining({ open: eur('-861.00') }),
    )

    expect(await sandbox.openCases()).toMatchObject([{ kind: 'unexplained_outflow' }])
    await sandbox.post('/v1/treasury/sales', { tx_hash: left, price: eur('859.00') })
    expect(await sandbox.openCases()).toEqual([])
    expect(await sandbox.books()).toMatchObject({
      'equity:funding USDC': before['equity:funding USDC'],
      'equity:fx-position USDC': '0.000000',
      'equity:fx-position EUR': '2.00',
      'assets:bank EUR': '-2.00',
    })
    expect((await sandbox.all('/v1/treasury/movements')).map(({ seen_in }) => seen_in)).not.toContain(arrived)
  })

  test('only fees that were earned can be swept, and the vault’s days follow what is sent', async () => {
    const { settlement } = await sandbox.send(await sandbox.fundedAccount(), { amount: '1000.00' })
    const { sweepable, vault } = await sandbox.get('/v1/treasury')
    // The fees, less the two euros that the purchase and the sale have lost.
    expect(sweepable[0]).toEqual(eur('8.83'))
    expect(vault.used_per_day).toEqual(settlement.amount)
    expect(vault.days).toBeCloseTo(Number(vault.available.amount) / Number(settlement.amount.amount), 0)

    const answers = await Promise.all([0, 1].map(() => sandbox.request('POST', '/v1/treasury/sweeps', eur('8.00'))))
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 422])
    expect(await booked('assets:own-bank EUR')).toBe(800n)
  })
})

describe('an adjustment', () => {
  test('is posted once, by a second person, and a rejected one never', async () => {
    const body = journal('expenses:other', 'assets:own-bank', '1.50')
    const [{ id }, other] = [await sandbox.post('/v1/adjustments', body), await sandbox.post('/v1/adjustments', body)]
    expect((await refusal(`/v1/adjustments/${id}/approve`)).code).toBe('own_work')
    expect(await booked('expenses:other EUR')).toBe(0n)

    await sandbox.post(`/v1/adjustments/${other.id}/reject`, {})
    const answers = await Promise.all([id, id, other.id].map(approve))
    expect(answers.map(({ body }) => body.code ?? body.status)).toEqual(['posted', 'posted', 'decision_refused'])
    expect(await booked('expenses:other EUR')).toBe(150n)
  })

  test.each([
    [{ ...journal('expenses:other', 'assets:bank', '1.00'), case_id: 'case_999' }, /Give a case/],
    [journal('expenses:others', 'assets:bank', '1.00'), /no account expenses:others/],
    [journal('assets:bank', 'assets:bank', '1.00'), /already/],
    [journal('expenses:other', 'liabilities:in-transit', '1.00'), /follows the transfers/],
    [journal('expenses:other', 'assets:vault', '1', 'USDC'), /on the chain/],
    [journal('assets:gas', 'revenue:other', '1', 'ETH'), /on the chain/],
    [
      { reason: 'Half.', entries: [journal('a', '', '1.00').entries[0], journal('', 'b', '0.40').entries[1]] },
      /differ by 0.60 EUR/,
    ],
  ])('is refused with its cause: %#', async (body, cause) => {
    expect((await refusal('/v1/adjustments', body)).detail).toMatch(cause)
  })

  test('cannot overdraw a customer who has spent the money since it was proposed', async () => {
    const account = await sandbox.fundedAccount('100.00')
    const { id } = await sandbox.post(
      '/v1/adjustments',
      journal(`liabilities:customer:${account}`, 'assets:bank', '60.00'),
    )
    await sandbox.send(account, { amount: '50.00' })
    expect((await approve(id)).body.code).toBe('insufficient_funds')
    await sandbox.post(`/v1/adjustments/${id}/reject`, {})
  })

  test('that touches the vault and a customer locks them in the order that acceptance does', async () => {
    const { chart, db } = sandbox.services
    const account = await sandbox.fundedAccount()
    const misbooked = [debit('assets:vault', money(7n, 'USDC')), credit('equity:funding', money(7n, 'USDC'))]
    await post(db, chart, [{ kind: 'mistake', entries: misbooked }], sandbox.services.now())
    const { entries } = journal('equity:funding', 'assets:vault', '0.000007', 'USDC')
    const body = journal(`liabilities:customer:${account}`, 'revenue:other', '0.01')
    const { id } = await sandbox.post('/v1/adjustments', { ...body, entries: [...body.entries, ...entries] })
    if (!sandbox.databaseUrl) return expect((await approve(id)).status).toBe(200)

    let approval
    await db.transaction(async (tx) => {
      await lockAccounts(tx, [chart('assets:vault', 'USDC')])
      approval = approve(id)
      await expect
        .poll(
          async () =>
            (
              await db.execute(
                sql`select from pg_stat_activity where datname = current_database() and wait_event = 'transactionid'`,
              )
            ).count,
        )
        .toBeGreaterThan(0)
      await tx.execute(
        sql`select from ledger.account where name = ${`liabilities:customer:${account}`} for no key update nowait`,
      )
    })
    expect((await approval).status).toBe(200)
  })

  test('writes off no more than a partner owes, and its case lifts', async () => {
    const { settlement } = await sandbox.send(await sandbox.fundedAccount(), { name: 'Test Rejected' })
    await sandbox.advance(day + 60)
    expect(await sandbox.openCases()).toMatchObject([{ kind: 'receivable_overdue' }])
    const writeOff = (amount) => adjust(journal('expenses:write-off', 'assets:receivable:kenya', amount, 'USDC'))
    expect((await writeOff('5000')).body.detail).toContain(`owes only ${settlement.amount.amount}`)
    expect((await writeOff(settlement.amount.amount)).body.status).toBe('posted')
    expect(await sandbox.openCases()).toEqual([])
    await sandbox.expectBooksTrue()
  })

  test('that wrote off a debt is taken back, and no further, when the provider pays after all', async () => {
    const { id } = await sandbox.submit(await sandbox.fundedAccount(), { rail: 'nip', name: 'Test No Answer' })
    await expect.poll(() => sandbox.railPayouts(id), { timeout: 20_000 }).toHaveLength(1)
    await sandbox.advance(3_600)
    const [stuck] = await sandbox.openCases(`transfer_id=${id}`)
    await sandbox.post(`/v1/cases/${stuck.id}/resolve`, { decision: 'refund', reason: 'They say that it failed.' })
    await sandbox.advance(3_600)
    const { settlement } = await sandbox.ended(id)
    const before = await booked('expenses:write-off USDC')
    await adjust(journal('expenses:write-off', 'assets:receivable:nigeria', '60', 'USDC'))
    await adjust(journal('equity:funding', 'assets:receivable:nigeria', '25', 'USDC'))

    await sandbox.advance(7 * day)
    const lateCases = () => sandbox.openCases('kind=paid_after_refund')
    await expect.poll(lateCases, { timeout: 20_000 }).toHaveLength(1)
    expect(await booked('expenses:write-off USDC')).toBe(before)
    expect(await sandbox.books()).toMatchObject({
      'expenses:payout-loss USDC': settlement.amount.amount,
      'assets:receivable:nigeria USDC': '0.000000',
      'liabilities:overpayment:nigeria USDC': '-25.000000',
    })
    await sandbox.post(`/v1/cases/${(await lateCases())[0].id}/resolve`, { decision: 'acknowledge', reason: 'Seen.' })
  })

  test('mends a gas balance that differs from the chain, once, and its case lifts', async () => {
    const { chart, db } = sandbox.services
    const entries = [debit('expenses:network-fee', money(700n, 'ETH')), credit('assets:gas', money(700n, 'ETH'))]
    await post(db, chart, [{ kind: 'network_fee', entries }], sandbox.services.now())
    await sandbox.get('/v1/reconciliation')
    const [item] = await sandbox.openCases('kind=break')
    const body = { ...journal('assets:gas', 'expenses:network-fee', '0.0000000000000007', 'ETH'), case_id: item.id }
    const twins = [await sandbox.post('/v1/adjustments', body), await sandbox.post('/v1/adjustments', body)]
    const answers = await Promise.all(twins.map(({ id }) => approve(id)))
    expect(answers.filter(({ status }) => status === 200)).toHaveLength(1)
    expect(await sandbox.openCases()).toEqual([])
    await sandbox.expectBooksTrue()
  })
})

describe('reports', () => {
  const reportsAt = (from, until) =>
    Promise.all([
      sandbox.get(`/v1/reports/profit?from=${from}&until=${until}`),
      sandbox.get(`/v1/reports/balance-sheet?as_of=${until}&currency=GBP`),
      sandbox.get(`/v1/reports/safeguarding?as_of=${until}`),
    ])

  test('agree with the trial balance at any moment, before and after the days are added up', async () => {
    const account = await sandbox.fundedAccount()
    const moments = []
    for (const rail of ['mpesa', 'nip', 'mtn_momo']) {
      await sandbox.send(account, { rail })
      moments.push(await now())
      await sandbox.advance(day / 2)
    }
    for (const isCounted of [false, true]) {
      if (isCounted) await summarise(sandbox.services.db)
      for (const moment of moments) {
        const expected = {}
        for (const { account, currency, balance } of await sandbox.all(`/v1/ledger/trial-balance?as_of=${moment}`)) {
          const line = `${account.replace(/:acct_.*/, '')} ${currency}`
          expected[line] = (expected[line] ?? 0n) + minor(balance) * (/^(assets|expenses)/.test(line) ? 1n : -1n)
        }
        const until = new Date(Date.parse(moment) + 1).toISOString()
        const reports = [`balance-sheet?as_of=${moment}`, `profit?until=${until}`].map((path) =>
          sandbox.get(`/v1/reports/${path}`),
        )
        const lines = (await Promise.all(reports)).flatMap(({ lines }) => lines)
        expect(
          Object.fromEntries(
            lines.map(({ account, amount }) => [`${account} ${amount.currency}`, minor(amount.amount)]),
          ),
        ).toEqual(Object.fromEntries(Object.entries(expected).filter(([, amount]) => amount !== 0n)))
      }
    }
  })

  test('of a day that has passed stay the same through new rates, a return and the adding up', async () => {
    await sandbox.advance(day)
    const from = await now()
    const { id, fees } = await sandbox.send(await sandbox.fundedAccount(), { amount: '1000.00', name: 'Test Returned' })
    const until = await now()
    const midnight = new Date(Date.parse(until.slice(0, 10)) + day * 1_000)
    await sandbox.advance(Math.ceil((+midnight - Date.parse(until)) / 1_000))
    const before = await reportsAt(from, until)
    const corridor = before[0].corridors.find(({ rail }) => rail === 'mpesa')
    expect(minor(corridor.revenue.amount)).toBe(
      Object.values(fees).reduce((sum, { amount }) => sum + minor(amount), 0n),
    )

    const { rates } = await sandbox.get('/v1/rates')
    const timestamp = Math.floor(Date.parse(await now()) / 1_000)
    await sandbox.must('PUT', '/v1/rates', { base: 'USD', timestamp, rates: { ...rates, EUR: 0.88, GBP: 0.76 } })
    await sandbox.advance(2 * day)
    await summarise(sandbox.services.db)
    expect((await sandbox.ended(id)).status).toBe('returned')
    expect(await reportsAt(from, until)).toEqual(before)
    expect((await sandbox.get('/v1/reports/profit')).rates.EUR).toBe('0.88')
  })

  test('give each corridor its gas, and come as CSV', async () => {
    const [profit, csv] = [await sandbox.get('/v1/reports/profit'), await sandbox.get('/v1/reports/profit?format=csv')]
    expect(profit.corridors.map(({ rail }) => rail)).toEqual(['mpesa', 'mtn_momo', 'nip', null])
    expect(parse(csv)).toContainEqual(['total', 'profit', '', '', profit.profit.amount, 'EUR'])
    const [{ wei }] = await sandbox.services.db.execute(sql`
      select sum(amount)::text as wei from gateway.day_total join ledger.account on id = account
      where name = 'expenses:network-fee' and rail <> ''`)
    expect(BigInt(wei)).toBe(await booked('expenses:network-fee ETH'))
  })

  test('and exports refuse a span that ends before it begins', async () => {
    for (const path of ['/v1/reports/profit', '/v1/ledger/export'])
      expect((await sandbox.request('GET', `${path}?from=2027-02-01&until=2027-01-01`)).body.errors).toMatchObject([
        { field: 'until' },
      ])
  })
})

test('an export of a span has its journals and no others', async () => {
  const rowsOf = async (query) => parse(await sandbox.get(`/v1/ledger/export?${query}`), { columns: true })
  const all = await rowsOf('')
  const [from, until] = [all[all.length >> 2].posted_at, all[all.length >> 1].posted_at]
  expect(await rowsOf(`from=${from}&until=${until}`)).toEqual(
    all.filter((row) => row.posted_at >= from && row.posted_at < until),
  )
  expect(await rowsOf(`as_of=${until}`)).toEqual(all.filter((row) => row.posted_at <= until))
})

test('the console books a sweep once however often its form is sent, and takes an adjustment through', async () => {
  const [operator, approver] = await Promise.all(
    ['operator', 'approver'].map((role) => signIn(sandbox.url, sandbox.keys[role])),
  )
  const before = await booked('assets:own-bank EUR')
  // More than that is left of the earnings in euros, but the write-offs in USDC have cost more still.
  const inEuros = Object.entries(await sandbox.books()).filter(([line]) => /^(revenue|expenses).* EUR$/.test(line))
  expect(inEuros.reduce((sum, [, amount]) => sum - minor(amount), 0n)).toBeGreaterThan(before + 10n)
  expect((await refusal('/v1/treasury/sweeps', eur('0.10'))).detail).toContain('0.00 EUR can be swept')
  await adjust(journal('assets:bank', 'revenue:other', '500.00'))
  for (let times = 0; times < 2; times++)
    expect((await operator.post('/treasury', { once: 'a', amount: ' 0.50', currency: 'EUR' })).status).toBe(303)
  const form = {
    debit: 'expenses:other',
    credit: 'assets:own-bank',
    amount: '0.20',
    currency: 'EUR',
    reason: '<b>Stamps',
  }
  await operator.post('/adjustments', form)
  const [{ id }] = await sandbox.all('/v1/adjustments')
  expect((await operator.post(`/adjustments/${id}/approve`)).text).toContain('Ask a second person')
  await approver.post(`/adjustments/${id}/approve`)
  expect(await booked('assets:own-bank EUR')).toBe(before + 30n)
  expect((await approver.get('/adjustments')).html).toContain('&lt;b&gt;Stamps')
  for (const path of ['/treasury', '/balance-sheet', '/safeguarding', '/periods'])
    expect((await operator.get(path)).status, path).toBe(200)
})
