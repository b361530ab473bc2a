import { randomBytes } from 'node:crypto'
import { sql } from 'drizzle-orm'
import { idDigits } from '../../gateway/platform/ids.ts'
import { bank, funding, gas, inTransit, receivable, vault } from '../../gateway/records/chart.ts'
import { loadTransfers } from '../../gateway/records/transfers/store.ts'
import { credit, debit, money, placeHolds, post } from '../../ledger/index.ts'

/** Paid M-Pesa transfers: the newest, or some from the middle of history. */
async function victims(db, among) {
  const rows = await db.execute(sql`
    select sequence from gateway.transfer t join gateway.progress p using (sequence)
    where t.rail = 'mpesa' and p.status = 'completed'
      and sequence <= (select max(sequence) / ${among === 'new' ? 1 : 2}::int from gateway.transfer)
    order by sequence desc limit 10`)
  return loadTransfers(
    db,
    rows.map(({ sequence }) => Number(sequence)),
  )
}

/** Plants one break of each kind, for good, and gives each as `KIND TRANSFER`. */
export async function plantBreaks({ services, simulator }, { among, returnedId = undefined }) {
  const { db, chain, chart, now } = services
  const [a, b, c, d, e, f, g, h, i, j] = await victims(db, among)
  const stranger = `tr_${randomBytes(16).toString('hex')}`
  const misbook = (debited, credited, amount, subject?) =>
    post(db, chart, [{ kind: 'mistake', subject, entries: [debit(debited, amount), credit(credited, amount)] }], now())

  const eventEdits = {
    [idDigits(a.id)]: (event) => [event, { ...event, transferId: `0x${idDigits(stranger)}` }],
    [idDigits(b.id)]: (event) => ({ ...event, amount: event.amount + 1n }),
    [idDigits(c.id)]: () => [],
  }
  const { settledEvents } = chain
  chain.settledEvents = async function* (range) {
    for await (const events of settledEvents(range))
      yield events.flatMap((event) => eventEdits[idDigits(event.transferId)]?.(event) ?? event)
  }

  const lineEdits = {
    [`${d.id}:payout paid`]: (line) => [line, { ...line, key: `${stranger}:payout` }],
    [`${e.id}:payout paid`]: (line) => [line, { ...line, receipt: 'ANOTHER' }],
    [`${f.id}:payout paid`]: () => [],
    [`${g.id}:payout paid`]: (line) => [line, { ...line, kind: 'returned' }],
    [`${returnedId}:payout returned`]: () => [],
  }
  const { mpesa } = simulator.rails
  const { statement } = mpesa
  mpesa.statement = async (cursor, options) => {
    const page = await statement(cursor, options)
    return { ...page, lines: page.lines.flatMap((line) => lineEdits[`${line.key} ${line.kind}`]?.(line) ?? line) }
  }

  await misbook(vault, funding, money(7n, 'USDC'))
  await misbook(funding, gas, money(1n, 'ETH'))
  await misbook(bank, inTransit, money(300n, 'EUR'), h.sequence)
  await misbook(receivable('uk'), funding, money(9n, 'USDC'))
  await placeHolds(db, [{ subject: i.sequence, account: i.account, amount: 1n }])
  await db.execute(sql`update ledger.account set balance = balance - 40 where id = ${j.account}`)

  const named = [
    ['settlement_unknown', stranger],
    ['settlement_differs', b.id],
    ['settlement_missing', c.id],
    ['payout_unknown', stranger],
    ['payout_differs', e.id],
    ['payout_missing', f.id],
    ['return_unbooked', g.id],
    ...(returnedId ? [['return_missing', returnedId]] : []),
    ['transit_balance', h.id],
    ['hold', i.id],
    ...['vault_balance', 'gas_balance', 'receivable', 'stored_balance'].map((kind) => [kind, null]),
  ]
  return { planted: named.map(([kind, id]) => `${kind} ${id}`) }
}
