import { sql } from 'drizzle-orm'
import { pad, toHex } from 'viem'
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { reconciliationTasks } from '../gateway/operations/reconciliation/reconcile.ts'
import { bank, funding, gas, inTransit, vault } from '../gateway/records/chart.ts'
import { lastReconciliation } from '../gateway/records/reconciliation/runs.ts'
import { loadTransfers, sequencesOfIds } from '../gateway/records/transfers/store.ts'
import { credit, debit, money, moneyJson, placeHolds, post, releaseHolds } from '../ledger/index.ts'
import { useFaultRig } from './faults/rig.ts'
import { order } from './support/api.ts'
import { engines } from './support/database.ts'

const strangerId = `tr_${'ab'.repeat(16)}`
const plus = (currency, amount) => moneyJson(money(amount, currency))
const minus = ({ currency, amount }) => moneyJson(money(-amount, currency))

describe.each(engines)('reconciliation on %s', (engine) => {
  const rig = useFaultRig({ engine, partnersRepay: true })
  const reconcile = () => rig.get('/v1/reconciliation')
  const run = (statement) => rig.services.db.execute(statement)
  let paid
  let returned

  beforeAll(async () => {
    const sent = [await rig.begin(), await rig.begin({ name: 'Test Returned' })]
    for (const { id } of sent) await rig.ended(id)
    await rig.advance(86_401)
    const { db } = rig.services
    ;[paid, returned] = await loadTransfers(db, await sequencesOfIds(db, [sent[0].id, sent[1].id]))
  })

  // Each way to plant a break gives the way to mend it.
  async function misbook(debited, credited, amount, subject?) {
    const { db, chart, now } = rig.services
    const book = (kind, entries) => post(db, chart, [{ kind, subject, entries }], now())
    await book('mistake', [debit(debited, amount), credit(credited, amount)])
    return () => book('correction', [credit(debited, amount), debit(credited, amount)])
  }
  async function shift(table, column, where, by) {
    const add = (amount) => run(sql`update ${sql.raw(`${table} set ${column} = ${column}`)} + ${amount} where ${where}`)
    await add(by)
    return () => add(-by)
  }
  const editEvent = (edit) =>
    rig.proxy.on('eth_getLogs', async ({ forward }) =>
      (await forward()).flatMap((log) => (log.topics[1].startsWith(`0x${paid.id.slice(3)}`) ? edit(log) : log)),
    )
  function editLine({ id }, kind, edit) {
    const { mpesa } = rig.simulator.rails
    const { statement } = mpesa
    const spy = vi.spyOn(mpesa, 'statement').mockImplementation(async (cursor, options) => {
      const page = await statement(cursor, options)
      const lines = page.lines.flatMap((line) =>
        line.key === `${id}:payout` && line.kind === kind ? edit(line) : line,
      )
      return { ...page, lines }
    })
    return () => spy.mockRestore()
  }
  const forStranger = (log) => ({
    ...log,
    topics: log.topics.with(1, pad(`0x${strangerId.slice(3)}`, { dir: 'right' })),
  })

  /** The kind, what is wrong, how to plant it, and the transfer and difference that must be named. */
  const plants = [
    [
      'vault_balance',
      'USDC that the vault lacks',
      () => misbook(vault, funding, money(7n, 'USDC')),
      () => [null, plus('USDC', -7n)],
    ],
    [
      'gas_balance',
      'a wei that is not booked',
      () => misbook(funding, gas, money(1n, 'ETH')),
      () => [null, plus('ETH', 1n)],
    ],
    [
      'settlement_unknown',
      'an event for no transfer',
      () => editEvent((log) => [log, forStranger(log)]),
      () => [strangerId, moneyJson(paid.usdc)],
    ],
    [
      'settlement_differs',
      'an event for another amount',
      () => editEvent((log) => ({ ...log, data: pad(toHex(paid.usdc.amount + 5n)) })),
      () => [paid.id, plus('USDC', 5n)],
    ],
    [
      'settlement_differs',
      'a second event',
      () => editEvent((log) => [log, { ...log, logIndex: '0x63' }]),
      () => [paid.id, moneyJson(paid.usdc)],
    ],
    [
      'settlement_missing',
      'a settled transfer with no event',
      () => editEvent(() => []),
      () => [paid.id, minus(paid.usdc)],
    ],
    [
      'payout_unknown',
      'a line for no transfer',
      () => editLine(paid, 'paid', (line) => [line, { ...line, key: `${strangerId}:payout` }]),
      () => [strangerId, moneyJson(paid.receive)],
    ],
    [
      'payout_differs',
      'a line for another amount',
      () => editLine(paid, 'paid', (line) => ({ ...line, amount: money(line.amount.amount - 100n, 'KES') })),
      () => [paid.id, plus('KES', -100n)],
    ],
    [
      'payout_differs',
      'a second payment',
      () => editLine(paid, 'paid', (line) => [line, { ...line, receipt: 'ANOTHER' }]),
      () => [paid.id, moneyJson(paid.receive)],
    ],
    [
      'payout_missing',
      'a completed transfer with no line',
      () => editLine(paid, 'paid', () => []),
      () => [paid.id, minus(paid.receive)],
    ],
    [
      'return_unbooked',
      'a return that the saga missed',
      () => editLine(paid, 'paid', (line) => [line, { ...line, kind: 'returned' }]),
      () => [paid.id, moneyJson(paid.receive)],
    ],
    [
      'return_missing',
      'a returned transfer with no such line',
      () => editLine(returned, 'returned', () => []),
      () => [returned.id, minus(returned.receive)],
    ],
    [
      'transit_balance',
      'money left in transit',
      () => misbook(bank, inTransit, money(300n, 'EUR'), paid.sequence),
      () => [paid.id, plus('EUR', -300n)],
    ],
    [
      'hold',
      'a hold that outlived its transfer',
      async () => {
        const hold = { subject: paid.sequence, account: paid.account, amount: 250n }
        await placeHolds(rig.services.db, [hold])
        return () => releaseHolds(rig.services.db, [hold])
      },
      () => [paid.id, plus('EUR', 250n)],
    ],
    [
      'receivable',
      'a receivable account that no debt explains',
      () => misbook('assets:receivable:uk', funding, money(9n, 'USDC')),
      () => [null, plus('USDC', 9n)],
    ],
    [
      'stored_balance',
      'an edited balance',
      () => shift('ledger.account', 'balance', sql`id = ${paid.account}`, -40),
      () => [null, plus('EUR', -40n)],
    ],
    ['chain_unreachable', 'a node that is down', () => rig.proxy.goDown(), () => [null, null]],
    [
      'rail_unreachable',
      'a rail that is down',
      () =>
        editLine(paid, 'paid', () => {
          throw new Error('https://rail.example/?key=secret')
        }),
      () => [null, null],
    ],
  ]

  // The second engine is slow, and all but one of the statements run whatever is planted.
  const chosen = plants.filter(([kind]) => engine === engines[0] || kind === 'transit_balance')

  test.each(chosen)('reports %s, and nothing else, for %s', async (kind, _fault, plant, named) => {
    const mend = await plant()
    const found = await reconcile()
    const cases = await rig.openCases('kind=break')
    await mend()

    const [transfer_id, difference] = named()
    expect(found).toMatchObject({ ok: false, breaks: [{ kind, transfer_id, difference }] })
    expect(JSON.stringify(found)).not.toContain('secret')
    expect(cases).toMatchObject([{ transfer_id, evidence: { kind, difference } }])
    expect(await reconcile()).toMatchObject({ ok: true, breaks: [] })
    expect(await rig.openCases('kind=break')).toEqual([])
  })

  test('names a transfer that the rail paid although its sender was refunded', async () => {
    const refunded = await rig.reaches((await rig.begin({ name: 'Test Rejected' })).id, 'compensated')
    editLine(paid, 'paid', (line) => [line, { ...line, key: `${refunded.id}:payout` }])
    expect((await reconcile()).breaks).toMatchObject([{ kind: 'payout_differs', transfer_id: refunded.id }])
  })

  test('gives a real provider 15 minutes to put a payment on its statement', async () => {
    const transfer = await rig.begin()
    await rig.expectPaidOnce(transfer)
    editLine(transfer, 'paid', () => [])
    vi.spyOn(rig.simulator.rails.mpesa, 'simulated', 'get').mockReturnValue(false)
    expect((await reconcile()).breaks).toEqual([])
    await rig.clock.advance(15 * 60_000)
    expect((await reconcile()).breaks).toMatchObject([{ kind: 'payout_missing', transfer_id: transfer.id }])
  })

  test('opens one case for a break, and after it is acknowledged another only if the difference changes', async () => {
    const misbookWei = async () => onTestFinished(await misbook(funding, gas, money(100n, 'ETH')))
    const casesAfterRun = () => reconcile().then(() => rig.openCases('kind=break'))
    await misbookWei()
    const opened = await casesAfterRun()
    expect(opened).toHaveLength(1)
    expect(await casesAfterRun()).toEqual(opened)

    await rig.resolve(opened[0], 'acknowledge')
    expect(await casesAfterRun()).toEqual([])
    expect(await lastReconciliation(rig.services.db)).toMatchObject({ ok: false })
    await misbookWei()
    expect(await casesAfterRun()).toMatchObject([{ evidence: { difference: plus('ETH', 200n) } }])
  })

  test('sees money that was moved just before it was asked', async () => {
    await rig.asOwner('withdraw', rig.chain.owner.address, 1n)
    const head = await rig.head()
    expect((await reconcile()).block_number).toBeGreaterThanOrEqual(head)
  })

  test('runs on its schedule, counted from the last stored run and not from the start of the process', async () => {
    const { db, settings } = rig.services
    const { bank: _notStored, ...last } = await reconcile()
    await reconciliationTasks(rig.services)[0].run()
    expect(await lastReconciliation(db)).toEqual(last)
    await rig.clock.advance(settings.reconcileEveryMs)
    await reconciliationTasks(rig.services)[0].run()
    expect(Date.parse((await lastReconciliation(db)).checked_at)).toBeGreaterThan(Date.parse(last.checked_at))
  })

  test('is not for a client’s key', async () => {
    expect((await rig.as('client').request('GET', '/v1/reconciliation')).status).toBe(403)
  })

  test('reports nothing under traffic of every kind', async () => {
    const account_id = await rig.fundedAccount('1000000.00')
    const names = [
      'Amina Otieno',
      'Test Rejected',
      'Test Reply Lost',
      'Test Pending',
      'Test Returned',
      'Test Sanctioned',
    ]
    const rows = () => ['mpesa', 'sepa_instant', 'nip'].flatMap((rail) => names.map((name) => order({ rail, name })))
    async function traffic() {
      for (let round = 0; round < 3; round++) {
        const cancelled = await rig.post('/v1/batches', { account_id, transfers: rows() })
        await rig.post('/v1/batches', { account_id, transfers: rows() })
        await rig.post(`/v1/batches/${cancelled.id}/cancel`)
        await rig.advance(43_201)
      }
    }
    let isBusy = true
    async function watch() {
      const runs = []
      while (isBusy) runs.push(await reconcile())
      return runs
    }
    const [runs] = await Promise.all([
      watch(),
      traffic().finally(() => {
        isBusy = false
      }),
    ])

    expect([...runs, await reconcile()].flatMap(({ breaks }) => breaks)).toEqual([])
    const statuses = new Set((await rig.all(`/v1/transfers?account_id=${account_id}`)).map(({ status }) => status))
    expect([...statuses]).toEqual(expect.arrayContaining(['completed', 'compensated', 'returned', 'in_review']))
  })
})
