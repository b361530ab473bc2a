// What is learned in April about March. Each test has a gateway of its own.
import { expect, onTestFinished, test } from 'vitest'
import { eur } from './support/api.ts'
import { bankAt } from './support/bank.ts'
import { startTestSandbox } from './support/sandbox.ts'

const reason = 'A slip.'

async function inMarch() {
  const sandbox = await startTestSandbox({ partnersRepay: false })
  onTestFinished(sandbox.stop)
  const year = sandbox.clock.now().getUTCFullYear() + 1
  const on = (day) => `${year}-${day}`
  const goTo = (day) => sandbox.advance(Math.ceil((Date.parse(`${on(day)}T09:00Z`) - +sandbox.clock.now()) / 1_000))
  await goTo('03-01')
  const statement = (from, day, entries, fields?) =>
    bankAt(sandbox).arrive(
      entries.map((entry) => ({ ...entry, day: on(entry.day) })),
      { iban: 'OURS', from: on(from), day: on(day), ...fields },
    )
  return {
    ...sandbox,
    on,
    goTo,
    statement,
    march: (entries, fields?) => statement('03-01', '03-31', entries, fields),
    open: () => sandbox.post('/v1/accounts', { name: 'Lena Vogt', country: 'DE', currency: 'EUR' }),
    deposit: ({ id }, amount, more?) => sandbox.post(`/v1/accounts/${id}/deposits`, { ...eur(amount), ...more }),
    book: ({ id }, body?) => sandbox.post(`/v1/bank-entries/${id}/book`, body),
    close: async () => (await sandbox.request('POST', `/v1/periods/${on('03')}/close`)).body,
    atMarchEnd: () => sandbox.get(`/v1/reports/safeguarding?month=${on('03')}`),
  }
}

test('March’s books equal March’s statement, by whichever route its money is booked in April', async () => {
  const { open, deposit, goTo, march, statement, book, close, atMarchEnd, all, on } = await inMarch()
  const account = await open()
  await deposit(account, '100.00')
  await goTo('04-06')
  await deposit(account, '7000.00')
  const text = account.deposit_reference
  const [, stray, sentBack] = await march([
    { amount: '100.00', text, day: '03-01' },
    { amount: '400.00', reference: 'B2', day: '03-19' },
    { amount: '900.00', day: '03-20' },
    { amount: '50.00', text, reference: 'B4', day: '03-29' },
  ])
  for (const entry of [stray, sentBack]) await book(entry, { as: 'unidentified' })
  await deposit(account, '400.00', { bank_reference: 'B2' })
  await deposit(account, '50.00')
  const [refund] = await statement('04-01', '04-03', [{ amount: '-900.00', day: '04-03' }], { opening: '1450.00' })
  await book(refund, { as: 'refund', entry_id: sentBack.id })

  expect((await close()).status).toBe('closed')
  expect(await atMarchEnd()).toMatchObject({ bank: eur('1450.00'), owed: eur('1450.00') })
  const balances = async (span) =>
    (await all(`/v1/accounts/${account.id}/statement?${span}`)).map(({ balance }) => balance.amount)
  expect(await balances(`until=${on('04-01')}`)).toEqual(['550.00', '500.00', '100.00'])
  expect(await balances(`from=${on('04-01')}`)).toEqual(['7550.00'])
})

test('a deposit of the last day keeps the month open until a statement shows it, and its write-off is March’s', async () => {
  const { open, deposit, goTo, march, statement, close, get, post, as, openCases, on, request, atMarchEnd } =
    await inMarch()
  await goTo('03-31')
  await deposit(await open(), '2203.00')
  await goTo('04-20')
  await march([])
  expect((await close()).detail).toContain('No statement shows the deposit')

  await statement('04-01', '04-19', [])
  await get('/v1/reconciliation')
  const [{ id: case_id, evidence, allowed_decisions }] = await openCases('kind=break')
  expect([evidence.day, allowed_decisions]).toEqual([on('03-31'), ['acknowledge']])
  const entries = [
    { account: 'expenses:write-off', direction: 'debit', ...eur('2203.00') },
    { account: 'assets:bank', direction: 'credit', ...eur('2203.00') },
  ]
  for (const posted_on of ['0027-03-31', '0000-01-01', on('04-21')])
    expect((await request('POST', '/v1/adjustments', { entries, reason, case_id, posted_on })).status).toBe(422)
  const { id } = await post('/v1/adjustments', { entries, reason, case_id, posted_on: evidence.day })
  await as('approver').post(`/v1/adjustments/${id}/approve`)
  expect((await close()).status).toBe('closed')
  expect((await atMarchEnd()).surplus).toEqual(eur('-2203.00'))
})

test('a slip in another currency leaves no trace, and one customer’s debt takes nothing from what another was owed', async () => {
  const { open, deposit, goTo, march, book, close, post, send, atMarchEnd } = await inMarch()
  const [mistaken, other] = [await open(), await open()]
  const { id } = await deposit(mistaken, '500.00')
  await deposit(other, '700.00')
  await send(mistaken.id, { amount: '500.00' })
  await goTo('04-01')
  await deposit(mistaken, '600.00')
  await post(`/v1/deposits/${id}/reverse`, { reason })
  await march([{ amount: '700.00', text: other.deposit_reference, day: '03-01' }])
  const [charge] = await march([{ amount: '-3.00', day: '03-09' }], { currency: 'GBP', opening: '9.00' })
  await book(charge, { as: 'charge' })
  await post(`/v1/bank-statements/${charge.statement_id}/withdraw`, { reason })

  expect((await close()).status).toBe('closed')
  expect(await atMarchEnd()).toMatchObject({ owed: eur('700.00'), surplus: eur('0.00') })
})

test('nothing is swept that a dear purchase has lost, or that the bank’s statements lack', async () => {
  const { open, deposit, goTo, statement, get, post, all, send } = await inMarch()
  const sweepable = async () => Number((await get('/v1/treasury')).sweepable[0].amount)
  const account = await open()
  await deposit(account, '5000.00')
  await send(account.id, { amount: '1500.00' })
  expect(await sweepable()).toBeGreaterThan(15)

  await post('/sandbox/top-ups', { amount: '1000', currency: 'USDC' })
  const [{ journal_id }] = await all('/v1/treasury/movements')
  const buy = () => post('/v1/treasury/purchases', { journal_id, price: eur('960.00') }, { idempotencyKey: 'dear' })
  const { id } = await buy()
  expect(await sweepable()).toBe(0)
  const reversed = await post(`/v1/treasury/purchases/${id}/reverse`, { reason })
  // A repeat that comes late must not book the purchase again.
  expect(await buy()).toEqual(reversed)
  expect(await sweepable()).toBeGreaterThan(15)

  await goTo('03-10')
  await statement('03-01', '03-09', [])
  expect(await sweepable()).toBe(0)
})
