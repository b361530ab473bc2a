import { execFile } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { parse } from 'csv-parse/sync'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { dayMs } from '../gateway/platform/calendar.ts'
import { credit, debit, money, post } from '../ledger/index.ts'
import { eur } from './support/api.ts'
import { importStatement } from './support/bank.ts'
import { outsideWorld } from './support/chain-rig.ts'
import { blocksOf } from './support/guides.ts'
import { hasPrograms } from './support/programs.ts'
import { startTestSandbox } from './support/sandbox.ts'

const blocks = blocksOf('docs/guides/close-the-month.md')

const dayOf = (ms) => new Date(ms).toISOString().slice(0, 10)
const sum = (amounts) => amounts.reduce((total, { amount }) => total + Number(amount), 0)

describe.skipIf(!hasPrograms('bash', 'curl', 'jq', 'hledger'))('the guide to closing a month', () => {
  const cwd = mkdtempSync(join(tmpdir(), 'causeway-close-'))
  let sandbox
  let printed
  let etherBurnt
  let first
  let next
  const reports = () =>
    Promise.all(
      [`profit?from=${first}&until=${next}`, `balance-sheet?as_of=${next}`].map((path) =>
        sandbox.get(`/v1/reports/${path}`),
      ),
    )

  beforeAll(async () => {
    sandbox = await startTestSandbox()
    const wallet = () => outsideWorld(sandbox.chain).node.getBalance(sandbox.chain.operator)
    const before = await wallet()
    const env = { ...process.env, URL: sandbox.url, KEY: sandbox.keys.operator, APPROVER_KEY: sandbox.keys.approver }
    printed = (await promisify(execFile)('bash', ['-eo', 'pipefail', '-c', blocks('sh')], { cwd, env })).stdout
    etherBurnt = Number(before - (await wallet())) / 1e18
    ;[next, first] = (await sandbox.all('/v1/periods')).map(({ month }) => `${month}-01`)
  })
  afterAll(async () => {
    await sandbox?.stop()
    rmSync(cwd, { recursive: true })
  })

  test('prints what it says', () => expect(printed).toBe(blocks('text')))

  test('gives the profit and the balance sheet that hledger gives', async () => {
    const figuresIn = (file, label) =>
      parse(readFileSync(join(cwd, file)), { relax_column_count: true })
        .filter(([name]) => label.test(name))
        .map(([, figure]) => eur(figure.replace(' EUR', '')))
    const [profit, sheet] = await reports()
    expect(figuresIn('profit.csv', /^(total|Net):?$/i)).toEqual([profit.revenue, profit.expenses, profit.profit])
    expect(figuresIn('balance-sheet.csv', /^total:?$/i)).toEqual([sheet.assets, sheet.liabilities])
    expect(Number(sheet.equity.amount)).toBeCloseTo(sum(figuresIn('balance-sheet.csv', /^Net/)), 1)
  })

  test('gives the profit that the transfers, the bank and the chain imply', async () => {
    const paid = await sandbox.all('/v1/transfers?status=completed')
    const usdcStillToBuy = sum(paid.map(({ settlement }) => settlement.amount)) - 5_000
    const costs = 4_280 + 12.5 + 5 + (usdcStillToBuy + etherBurnt * 3_200) * 0.87
    const [{ profit, corridors }] = await reports()
    expect(profit).toEqual(eur((sum(paid.map(({ send }) => send)) - costs).toFixed(2)))
    expect(corridors.map(({ rail, revenue }) => [rail, Number(revenue.amount)]).slice(0, 2)).toEqual(
      paid.toReversed().map(({ rail, fees }) => [rail, expect.closeTo(sum(Object.values(fees)), 2)]),
    )
  })

  test('leaves a month that Postgres will not let anyone post to', async () => {
    const { db, chart } = sandbox.services
    const entries = [debit('expenses:other', money(1n, 'EUR')), credit('assets:bank', money(1n, 'EUR'))]
    const backdated = post(db, chart, [{ kind: 'adjustment', entries }], new Date(Date.parse(next) - 1))
    await expect(backdated).rejects.toMatchObject({ cause: { message: 'a closed period takes no postings' } })
  })

  test('is followed by a month that waits for its statement, realises the rest, and changes nothing before it', async () => {
    const before = await reports()
    const { open } = (await sandbox.get('/v1/treasury')).positions.find(({ currency }) => currency === 'USDC')
    await sandbox.post('/sandbox/top-ups', { amount: open.amount.slice(1), currency: 'USDC' })
    const [{ journal_id }] = await sandbox.all('/v1/treasury/movements')
    await sandbox.post('/v1/treasury/purchases', { journal_id, price: eur('1170.00') })

    const close = async () => (await sandbox.request('POST', `/v1/periods/${next.slice(0, 7)}/close`)).body
    expect((await close()).errors.map(({ field }) => field)).toContain('ended')
    await sandbox.advance(32 * 86_400)
    expect((await close()).errors.map(({ field }) => field)).toEqual(['statements'])
    const end = `${dayOf(Date.parse(next) + 32 * dayMs).slice(0, 7)}-01`
    const entries = [{ amount: '-1170.00', day: next }]
    await importStatement(sandbox, { from: next, day: dayOf(Date.parse(end) - dayMs), opening: '5707.50', entries })
    expect(await close()).toMatchObject({ status: 'closed' })

    const books = await sandbox.books()
    for (const line of ['equity:fx-position EUR', 'equity:fx-position USDC', 'revenue:fx-unrealised EUR'])
      expect(Number(books[line]), line).toBe(0)
    expect(await reports()).toEqual(before)
  })
})
