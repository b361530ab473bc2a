// One story, in order. Faults are planted by any means, and only the console's pages and forms put them right.
import { sql } from 'drizzle-orm'
import { pad, toHex } from 'viem'
import { beforeAll, expect, test } from 'vitest'
import { bank, funding, gas, inTransit, vault } from '../gateway/records/chart.ts'
import { breakKinds } from '../gateway/records/reconciliation/break.ts'
import { loadTransfers, sequencesOfIds } from '../gateway/records/transfers/store.ts'
import { credit, debit, money, placeHolds, post } from '../ledger/index.ts'
import { hiddenFields, signIn } from './console/visitor.ts'
import { useFaultRig } from './faults/rig.ts'
import { camt053 } from './support/bank.ts'
import { minor } from './support/witness.ts'

const rig = useFaultRig()
const reason = 'Checked with them.'
const strangerId = `tr_${'ab'.repeat(16)}`
let clerk, approver, month, account
const sent = {}

async function goTo(months, day) {
  const now = rig.clock.now()
  await rig.advance(Math.ceil((Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + months, day, 9) - +now) / 1_000))
  ;[clerk, approver] = await Promise.all([rig.keys.operator, rig.keys.approver].map((key) => signIn(rig.url, key)))
}
async function submit(path, form, who = clerk) {
  const answer = await who.post(path, form)
  expect(answer.status, answer.text).toBe(303)
}
/** The value of the choice that reads so, in the list of that name. */
async function choose(path, name, reads) {
  const [, list] = new RegExp(`name="${name}"(.*?)</select>`, 's').exec((await clerk.get(path)).html)
  return [...list.matchAll(/value="([^"]*)"[^>]*>([^<]*)/g)].find(([, , text]) => text.includes(reads))[1]
}
const importFile = async (statement) =>
  submit('/bank/import', hiddenFields(await clerk.upload('/bank', camt053(statement))))
const close = () => clerk.post('/periods', { month })

async function casesOfBreaks() {
  await submit('/reconciliation', { full: '1' })
  const [standing] = (await clerk.get('/reconciliation')).html.split('Breaks that have ended')
  const paths = [...standing.matchAll(/href="\/console(\/cases\/case_\d+)"/g)].map(([, path]) => path)
  return Promise.all(paths.map(async (path) => Object.assign(await clerk.get(path), { path })))
}
const kindsFound = async () => (await rig.get('/v1/reconciliation?full=true')).breaks.map(({ kind }) => kind)

beforeAll(async () => {
  await goTo(1, 1)
  month = rig.clock.now().toISOString().slice(0, 7)
  account = await rig.get(`/v1/accounts/${await rig.fundedAccount('5000.00')}`)
  const labels = ['unlogged', 'overlogged', 'unlisted', 'overpaid', 'returnedUnseen', 'partReturned', 'held']
  const names = { returnUnlisted: 'Test Returned', paidAfterAll: 'Test Rejected' }
  for (const [index, label] of [...labels, ...Object.keys(names)].entries()) {
    const { id } = await rig.send(account.id, { name: names[label], amount: `${100 + index}.00` })
    ;[sent[label]] = await loadTransfers(rig.services.db, await sequencesOfIds(rig.services.db, [id]))
  }
  await goTo(0, 5)
  for (const { usdc } of [sent.returnUnlisted, sent.paidAfterAll]) await rig.chain.repay('kenya', usdc.amount)
})

test('slips are made, and block the close', async () => {
  await submit('/treasury', { ...hiddenFields(await clerk.get('/treasury')), amount: '2.00', currency: 'EUR' })
  await rig.post('/sandbox/top-ups', { amount: '1000', currency: 'USDC' })
  await submit('/treasury', {
    movement: await choose('/treasury', 'movement', '1,000.0'),
    amount: '890.00',
    currency: 'EUR',
  })
  await submit(`/accounts/${account.id}/fundings`, { kind: 'deposit', amount: '2203.00' })
  await submit(`/accounts/${account.id}/fundings`, { kind: 'withdrawal', amount: '60.00' })

  await goTo(1, 1)
  const [from, day] = [`${month}-01`, new Date(+rig.clock.now() - 86_400_000).toISOString().slice(0, 10)]
  const entries = [
    { amount: '5000.00', text: account.deposit_reference, day: from },
    { amount: '-860.00', text: 'USDC', day: `${month}-05` },
    { amount: '75.00', text: 'Top-up', day: `${month}-28` },
    { amount: '-12.50', text: 'Account fee' },
  ]
  await importFile({ from, day, entries, opening: '250.00' })
  await importFile({
    from,
    day,
    iban: 'OUR-OWN-ACCOUNT',
    entries: [{ amount: '-33.00', text: 'Lunch' }],
    opening: '900.00',
  })
  for (const amount of ['75.00', '12.50', '33.00'])
    await submit('/bank/entries', { entry: await choose('/bank', 'entry', amount), as: 'charge' })

  expect((await close()).text).toMatch(/Nothing was booked. Reconciliation finds \d+ to mend/)
  expect((await kindsFound()).sort()).toEqual(['bank_balance', ...Array(4).fill('bank_missing')])
  expect((await clerk.get('/reconciliation')).text).not.toContain('agrees')
})

test('each slip is reversed, and booked rightly', async () => {
  await submit('/bank/withdraw', { statement: await choose('/bank', 'statement', 'OUR-OWN-ACCOUNT'), reason })
  await submit('/bank/unbook', { booked: await choose('/bank', 'booked', '75.00'), reason })
  await submit('/bank/entries', {
    entry: await choose('/bank', 'entry', '75.00'),
    as: 'deposit',
    account_id: account.id,
  })
  for (const kind of ['Purchase', 'Sweep'])
    await submit('/treasury/reverse', { trade: await choose('/treasury', 'trade', kind), reason })
  await submit('/treasury', {
    movement: await choose('/treasury', 'movement', '1,000.0'),
    amount: '860.00',
    currency: 'EUR',
  })
  for (const amount of ['2,203.00', '60.00'])
    await submit(`/accounts/${account.id}/reverse`, {
      funding: await choose(`/accounts/${account.id}/money`, 'funding', amount),
      reason,
    })

  expect((await rig.get('/v1/reconciliation')).breaks).toMatchObject([
    { kind: 'bank_balance', difference: { amount: '250.00' } },
  ])
})

/** From now on the node and the provider say these things, and never take them back. */
function plantWitnessFaults() {
  const isOf = (log, { id }) => log.topics[1].startsWith(`0x${id.slice(3)}`)
  rig.proxy.on('eth_getLogs', async ({ forward }) =>
    (await forward()).flatMap((log) => {
      if (isOf(log, sent.overlogged)) return { ...log, data: pad(toHex(sent.overlogged.usdc.amount + 5n)) }
      if (isOf(log, sent.held))
        return [log, { ...log, topics: log.topics.with(1, pad(`0x${strangerId.slice(3)}`, { dir: 'right' })) }]
      return isOf(log, sent.unlogged) ? [] : log
    }),
  )
  const kes = (amount) => money(amount, 'KES')
  const returned = { kind: 'returned', code: 'other', nativeCode: 'R' }
  const edits = {
    unlisted: () => [],
    overpaid: (line) => ({ ...line, amount: kes(line.amount.amount + 500_00n) }),
    returnedUnseen: (line) => [line, { ...line, ...returned }],
    partReturned: (line) => [line, { ...line, ...returned, receipt: 'PART', amount: kes(line.amount.amount / 4n) }],
    returnUnlisted: (line) => (line.kind === 'returned' ? [] : line),
    held: (line) => [
      line,
      { ...line, key: `${strangerId}:payout` },
      { ...line, key: null, receipt: 'NO-KEY', amount: sent.paidAfterAll.receive },
    ],
  }
  const { mpesa } = rig.simulator.rails
  const { statement } = mpesa
  const editOf = ({ key }) => edits[Object.keys(edits).find((label) => key === `${sent[label].id}:payout`)]
  mpesa.statement = async (cursor, options) => {
    const page = await statement(cursor, options)
    return { ...page, lines: page.lines.flatMap((line) => editOf(line)?.(line) ?? line) }
  }
}

async function plantBookFaults() {
  const { db, chart, now } = rig.services
  const misbook = (debited, credited, amount, subject?) =>
    post(db, chart, [{ kind: 'mistake', subject, entries: [debit(debited, amount), credit(credited, amount)] }], now())
  await misbook(vault, funding, money(7n, 'USDC'))
  await misbook(funding, gas, money(1n, 'ETH'))
  await misbook(funding, inTransit, money(300n, 'EUR'), sent.unlisted.sequence)
  await misbook('assets:receivable:uk', funding, money(9n, 'USDC'))
  await placeHolds(db, [{ subject: sent.held.sequence, account: sent.held.account, amount: 250n }])
  await db.execute(sql`update ledger.account set balance = balance - 40 where id = ${sent.held.account}`)
}

/** Does what the case offers first: the gateway's own repair, the adjustment that it has filled in, or an explanation. */
async function follow({ path, html }) {
  if (html.includes('value="mend"')) return submit(path, { decision: 'mend', reason })
  const proposal = new URLSearchParams(/\/console\/adjustments\?([^"]*)/.exec(html)?.[1].replaceAll('&amp;', '&'))
  if (!proposal.get('debit')) return submit(path, { decision: 'explain', reason })
  await submit('/adjustments', { ...Object.fromEntries(proposal), reason })
  await submit(
    /action="\/console(\/adjustments\/\w+\/approve)/.exec((await approver.get('/adjustments')).html)[1],
    {},
    approver,
  )
}

test('a break of every kind ends by what its case offers, and the month closes', async () => {
  const before = minor((await rig.balance(account.id)).posted.amount)
  const seen = new Set(['bank_missing'])
  const { mpesa } = rig.simulator.rails
  const { statement } = mpesa
  mpesa.statement = () => Promise.reject(new Error('Down.'))
  const comeBack = rig.proxy.goDown()
  for (const kind of await kindsFound()) seen.add(kind)
  comeBack()
  mpesa.statement = statement

  plantWitnessFaults()
  await plantBookFaults()
  for (const kind of await kindsFound()) seen.add(kind)
  expect(seen).toEqual(new Set(breakKinds))
  expect((await close()).text).toMatch(/Nothing was booked. Reconciliation finds \d+ to mend/)

  const cases = await casesOfBreaks()
  // Acknowledging a break ends nothing, and must not shut the way to what does.
  for (const { path } of cases.slice(0, 8)) await submit(path, { decision: 'acknowledge', reason })
  expect(await casesOfBreaks()).toHaveLength(cases.length)
  for (const item of cases) await follow(Object.assign(await clerk.get(item.path), { path: item.path }))
  expect((await casesOfBreaks()).map(({ text }) => text)).toEqual([])
  const loss = /\/console(\/cases\/case_\d+)"/.exec((await clerk.get(`/transfers/${sent.paidAfterAll.id}`)).html)[1]
  await submit(loss, { decision: 'acknowledge', reason })
  await submit('/periods', { month })

  const { returnedUnseen, partReturned } = sent
  const share = (partReturned.principal.amount * (partReturned.receive.amount / 4n)) / partReturned.receive.amount
  expect(minor((await rig.balance(account.id)).posted.amount)).toBe(before + returnedUnseen.send.amount + share)
  expect((await clerk.get('/reconciliation')).text).toContain('Every difference is explained')
  expect((await rig.books())[`${bank} EUR`]).toBe('4452.50')
  await rig.expectBooksTrue()
})

test('the month has what its statement shows, though that came on the 1st, however its end is typed', async () => {
  const charges = (await rig.get(`/v1/reports/profit?month=${month}`)).lines.find(
    ({ account }) => account === 'expenses:bank-charges',
  )
  expect(charges.amount.amount).toBe('12.50')
  const last = new Date(+rig.clock.now() - 86_400_000).toISOString().slice(0, 10)
  const ends = [
    `month=${month}`,
    `from=${month}-01&until=${last}T23:59:00Z`,
    `from=${month}-01&until=${rig.clock.now().toISOString().slice(0, 10)}`,
  ]
  const profits = await Promise.all(
    ends.map(async (span) => (await rig.get(`/v1/reports/profit?${span}`)).profit.amount),
  )
  expect(new Set(profits).size).toBe(1)
  expect((await rig.get(`/v1/reports/safeguarding?month=${month}`)).bank.amount).toBe('4452.50')
})
