import { sql } from 'drizzle-orm'
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { funding, gas } from '../gateway/records/chart.ts'
import { credit, debit, money, post } from '../ledger/index.ts'
import { useFaultRig } from './faults/rig.ts'
import { order } from './support/api.ts'
import { RpcError } from './support/rpc-proxy.ts'

const daySeconds = 86_400

function controlsOf(rig) {
  return {
    reconcile: (query = '') => rig.get(`/v1/reconciliation${query}`),
    named: ({ breaks }) => breaks.map(({ kind, transfer_id }) => `${kind} ${transfer_id}`),
    /** Passes each line of a rail's statement through `edit`, and gives the way to stop that. */
    editLines(rail, edit) {
      const adapter = rig.simulator.rails[rail]
      const { statement } = adapter
      const spy = vi.spyOn(adapter, 'statement').mockImplementation(async (cursor, options) => {
        const page = await statement(cursor, options)
        return { ...page, lines: page.lines.flatMap((line) => edit(line, options)) }
      })
      onTestFinished(() => spy.mockRestore())
      return () => spy.mockRestore()
    },
    async paid(options?) {
      return rig.reaches((await rig.begin(options)).id, 'completed')
    },
  }
}

describe('with more history than one slice', () => {
  // The gateway's own reading of the statement, every half minute, would be counted with reconciliation's.
  const rig = useFaultRig({ policy: { statementEveryMs: daySeconds * 1000 } })
  const { reconcile, named, editLines } = controlsOf(rig)
  const size = 4_100
  let ids

  beforeAll(async () => {
    const transfers = Array.from({ length: size }, (_, row) => order({ amount: '10.00', reference: `Row ${row}` }))
    const batch = await rig.post('/v1/batches', { account_id: await rig.fundedAccount('100000.00'), transfers })
    await rig.get(`/v1/batches/${batch.id}?wait=120`)
    ids = batch.transfer_ids
    expect(await reconcile('?full=true')).toMatchObject({ ok: true, full: true, unchecked: [] })
  }, 120_000)

  test('a routine run reads a slice of the statement and of the chain', async () => {
    const read = { lines: 0, events: 0 }
    editLines('mpesa', (line, { only }) => {
      if (!only) read.lines++
      return line
    })
    rig.proxy.on('eth_getLogs', async ({ params, forward }) => {
      const logs = await forward()
      if (params[0].address.toLowerCase() === rig.chain.vault.toLowerCase()) read.events += logs.length
      return logs
    })
    expect(await reconcile()).toMatchObject({ ok: true, full: false })
    for (const count of Object.values(read)) expect(count).toSatisfy((value) => value > 0 && value < size * 0.75)
  })

  test('slices come to a break in old history, which then stays until it is mended', async () => {
    const [changed, dropped] = [ids.at(-1), ids.at(-2)]
    const mend = editLines('mpesa', (line) => {
      if (line.key === `${dropped}:payout`) return []
      return line.key === `${changed}:payout` ? { ...line, amount: money(1n, 'KES') } : line
    })
    const expected = [`payout_differs ${changed}`, `payout_missing ${dropped}`]
    await expect.poll(async () => named(await reconcile()).toSorted(), { interval: 1 }).toEqual(expected)
    const cases = await rig.openCases()
    expect(cases).toHaveLength(2)
    for (let run = 0; run < 4; run++) expect(named(await reconcile()).toSorted()).toEqual(expected)
    expect(await rig.openCases()).toEqual(cases)

    mend()
    expect((await reconcile('?full=true')).breaks).toEqual([])
    expect(await rig.openCases()).toEqual([])
  })
})

describe('with witnesses as they really are', () => {
  const rig = useFaultRig()
  const { reconcile, named, editLines, paid } = controlsOf(rig)

  test('an auditor is shown a break, and changes nothing', async () => {
    const { db, chart, now } = rig.services
    await paid()
    const misbook = (wei) => {
      const entries = [debit(funding, money(wei, 'ETH')), credit(gas, money(wei, 'ETH'))]
      return post(db, chart, [{ kind: 'mistake', entries }], now())
    }
    await misbook(1n)
    const tables = ['case', 'reconciliation', 'statement_marks'].map((name) => `gateway."${name}"`)
    const stored = () =>
      Promise.all([...tables, 'ledger.recount', 'ledger.journal'].map((name) => db.execute(sql.raw(`table ${name}`))))
    const before = await stored()

    for (const query of ['', '?full=true'])
      expect(named(await rig.as('auditor').get(`/v1/reconciliation${query}`))).toEqual(['gas_balance null'])
    expect(await stored()).toEqual(before)
    await misbook(-1n)
  })

  test.each([
    ['refuses', () => new RpcError('pruned history unavailable', 4444)],
    ['is silent', () => undefined],
  ])('logs that a node has pruned are unchecked and no break, when it %s', async (_, refusal) => {
    await paid()
    await reconcile()
    rig.proxy.hideReceipts()
    rig.proxy.on('eth_getLogs', () => (refusal() ? Promise.reject(refusal()) : []))
    for (const query of ['', '?full=true']) {
      const unchecked = [{ source: 'the chain', reason: 'pruned' }]
      expect(await reconcile(query)).toMatchObject({ ok: true, breaks: [], unchecked })
    }
  })

  test('others’ lines, fees and a line that is listed again are no break', async () => {
    await paid({ rail: 'nip' })
    editLines('nip', (line) => [
      line,
      line,
      { ...line, key: 'payroll-7', receipt: 'A' },
      { ...line, key: null, receipt: 'B' },
      { ...line, kind: 'fee', amount: money(0n, 'NGN') },
    ])
    expect((await reconcile()).breaks).toEqual([])
  })

  test('a line without a key is matched by its receipt', async () => {
    let amount
    editLines('faster_payments', (line) => ({ ...line, key: null, amount: amount ?? line.amount }))
    const { id } = await paid({ rail: 'faster_payments' })
    expect((await rig.as('auditor').get('/v1/reconciliation')).breaks).toEqual([])
    expect((await reconcile()).breaks).toEqual([])
    amount = money(1n, 'GBP')
    expect(named(await reconcile())).toEqual([`payout_differs ${id}`])
    amount = undefined
    expect((await reconcile()).breaks).toEqual([])
  })

  test('a provider with no statement is asked about each payout, and a return that it tells of is booked', async () => {
    const adapter = rig.simulator.rails.sepa_instant
    const { statement, status } = adapter
    adapter.statement = undefined
    onTestFinished(() => Object.assign(adapter, { statement }))
    const { id } = await paid({ rail: 'sepa_instant' })
    const asked = vi.spyOn(adapter, 'status')
    expect((await reconcile()).breaks).toEqual([])
    expect(asked.mock.calls.map(([key]) => key)).toEqual([`${id}:payout`])

    asked.mockResolvedValue({ kind: 'not_found' })
    expect(named(await reconcile())).toEqual([`payout_missing ${id}`])
    asked.mockResolvedValue({ kind: 'unknown' })
    expect(named(await reconcile())).toEqual([`payout_missing ${id}`, 'rail_unreachable null'])
    asked.mockImplementation(status)
    expect((await reconcile()).breaks).toEqual([])

    const returned = await paid({ rail: 'sepa_instant', name: 'Test Returned' })
    await rig.advance(5 * daySeconds)
    expect((await reconcile()).breaks).toEqual([])
    expect((await rig.transfer(returned.id)).status).toBe('returned')
  })

  test('lines that a provider has forgotten are unchecked and no break', async () => {
    await paid({ rail: 'mtn_momo' })
    await rig.advance(8 * daySeconds)
    const { id } = await paid({ rail: 'mtn_momo' })
    editLines('mtn_momo', (line) => (line.key === `${id}:payout` ? line : []))
    const unchecked = [{ source: expect.stringContaining('mtn_momo'), reason: 'pruned' }]
    expect(await reconcile('?full=true')).toMatchObject({ ok: true, unchecked })
  })
})
