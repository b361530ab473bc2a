import { Decimal } from 'decimal.js'
import { sql } from 'drizzle-orm'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { consoleRoutes } from '../../gateway/http/console/index.ts'
import { openCases } from '../../gateway/records/cases.ts'
import { order as row } from '../support/api.ts'
import { startTestSandbox } from '../support/sandbox.ts'
import { hiddenFields, signIn, visitorAt } from './visitor.ts'

let sandbox, operator, account

beforeAll(async () => {
  sandbox = await startTestSandbox({ partnersRepay: false })
  operator = await signIn(sandbox.url, sandbox.keys.operator)
  account = await sandbox.fundedAccount('10000.00', { name: 'Jürgen Müller' })
}, 240_000)
afterAll(() => sandbox?.stop())

const order = (fields = {}) => ({
  account_id: account,
  amount: '250',
  name: 'Amina Otieno',
  'mpesa.phone': '0712 345 678',
  ...fields,
})
const textOf = async (path) => (await operator.get(path)).text
const sentBy = (id) => sandbox.all(`/v1/transfers?account_id=${id}`)

async function underReview(from = account) {
  const transfer = await sandbox.send(from, { name: 'Test Sanctioned' })
  const [review] = await sandbox.openCases(`transfer_id=${transfer.id}`)
  return { id: transfer.id, casePath: `/cases/${review.id}` }
}

test('the form gives a quote whose sum can be checked, and only its confirmation sends, at that price', async () => {
  const quote = await operator.submit('/send', order({ side: 'receive', amount: '20000' }))
  expect(await sentBy(account)).toEqual([])
  const figures = [...quote.html.matchAll(/<dd>(?:<span class="amount">)?([\d,.]+)/g)]
  const [sent, corridor, network, converted, rate, received] = figures.map(
    ([, text]) => new Decimal(text.replaceAll(',', '')),
  )
  expect(sent.minus(corridor).minus(network)).toEqual(converted)
  expect([converted.times(rate).toFixed(2), received.toFixed(2)]).toEqual(['20000.00', '20000.00'])

  await operator.post('/send', hiddenFields(quote))
  expect(await sentBy(account)).toMatchObject([{ send: { amount: sent.toFixed(2) }, receive: { amount: '20000.00' } }])
})

test('an expired quote sends nothing and gives a new one, which can be changed', async () => {
  const before = (await sentBy(account)).length
  const quote = await operator.submit('/send', order({ outcome: 'Test Rejected' }))
  expect(quote.text).toContain('will be named Test Rejected, not Amina Otieno')
  await sandbox.advance(31)
  const again = await operator.submit('/send', hiddenFields(quote))
  expect(again.text).toContain('That quote had expired.')
  expect(await sentBy(account)).toHaveLength(before)
  expect((await operator.submit('/send', { ...hiddenFields(again), change: '1' })).html).toContain(
    'value="Amina Otieno"',
  )
})

test('an order that was sent at a renewed or a changed quote is sent on every page that Back leads to', async () => {
  const before = (await sentBy(account)).length
  const { location } = await operator.post('/send', order())
  const firstPage = () => operator.get(location.replace('/console', ''))
  const lapsed = hiddenFields(await firstPage())
  await sandbox.advance(31)
  const renewed = hiddenFields(await operator.submit('/send', lapsed))
  const { order: carried } = hiddenFields(await operator.submit('/send', { ...renewed, change: '1' }))
  await operator.submit('/send', renewed)

  expect((await firstPage()).text).toContain('This has been sent')
  await operator.submit('/send', lapsed)
  const other = await sandbox.post('/v1/accounts', { name: 'Nora Lind', country: 'DE', currency: 'EUR' })
  for (const change of [{ amount: '7.00' }, { account_id: other.id }])
    expect((await operator.submit('/send', order({ order: carried, ...change }))).text).toContain('This has been sent')
  expect(await sentBy(account)).toHaveLength(before + 1)
})

test('changing one of an account’s prices leaves its others', async () => {
  const { id } = await sandbox.post('/v1/accounts', { name: 'Lena Vogt', country: 'DE', currency: 'EUR' })
  const prices = async () => (await sandbox.get(`/v1/accounts/${id}/prices`)).prices.map(Object.values).map(String)
  await Promise.all([
    operator.post(`/accounts/${id}/prices`, { rail: 'nip', fee_basis_points: '17', spread_basis_points: '5' }),
    operator.post(`/accounts/${id}/prices`, { rail: 'mpesa', fixed_fee_eur_cents: '0' }),
  ])
  await operator.post(`/accounts/${id}/prices`, { rail: 'nip', fee_basis_points: '20', spread_basis_points: '' })
  expect(await prices()).toEqual(['mpesa,,0,', 'nip,20,,5'])
  await sandbox.must('PATCH', `/v1/accounts/${id}/prices`, { prices: [{ rail: 'nip', spread_basis_points: null }] })
  await operator.post(`/accounts/${id}/prices`, { rail: 'mpesa', reset: '1' })
  expect(await prices()).toEqual(['nip,20,,'])
})

test('a fault is shown at its field, without the API’s name for it', async () => {
  for (const [name, value] of [
    ['amount', ''],
    ['amount', '0.01'],
    ['name', ''],
    ['mpesa.phone', '0712'],
    ['other', 'Nobody'],
  ]) {
    const { html, text } = await operator.post('/send', order({ [name]: value }))
    expect(html).toMatch(new RegExp(`<input name="${name}"[^>]* aria-invalid="true"[^>]* autofocus`))
    expect(text).not.toMatch(/send\.amount|recipient\.\w|a string/)
  }
})

test('the default sender has money, any other can be named, and an ended sign-in says that nothing was sent', async () => {
  await sandbox.post('/v1/accounts', { name: 'Empty Purse', country: 'DE', currency: 'EUR' })
  expect((await operator.get('/send')).html).toContain(`value="${account}" selected`)
  expect((await operator.submit('/send', order({ other: 'empty purse' }))).text).toContain('From Empty Purse')
  const stranger = visitorAt(sandbox.url)
  const { location } = await stranger.post('/send', order())
  expect((await stranger.get(location.replace('/console', ''))).text).toContain('nothing was sent')
  const next = new URL(location, sandbox.url).searchParams.get('next')
  expect((await operator.get(next.replace('/console', ''))).html).toContain('value="0712 345 678"')
})

test('the address at which a refused form was shown leads back to a page', async () => {
  const ways = {
    [`/accounts/${account}/freeze`]: `/accounts/${account}`,
    '/bank/proposals': '/bank',
    '/adjustments/adj_1/approve': '/adjustments',
  }
  for (const [from, to] of Object.entries(ways)) expect((await operator.get(from)).location).toBe(`/console${to}`)
  expect((await operator.get(`/accounts/${account}/nothing`)).status).toBe(404)
})

test('a transfer’s page says where the money is, and after a refund who bore the gas and who still owes', async () => {
  const paid = await sandbox.send(account)
  expect(await textOf(`/transfers/${paid.id}`)).toMatch(/was paid [\d,.]+ KES at \d{4}-/)
  const late = await operator.post(`/transfers/${paid.id}/cancel`, { reason: 'Wrong number' })
  expect([late.status, late.text]).toEqual([409, expect.stringContaining('It was not cancelled.')])

  const refunded = await textOf(`/transfers/${(await sandbox.send(account, { name: 'Test Rejected' })).id}`)
  expect(refunded).toMatch(/the sender has [\d.]+ EUR back.*has yet to repay [\d.]+ USDC.*ETH stays spent/)
})

test('a review shows its deadline, and once its transfer is cancelled no longer promises to send it', async () => {
  const { id, casePath } = await underReview()
  expect(await textOf('/cases')).toMatch(/Jürgen Müller to Test Sanctioned [\d.]+ EUR .* ago In \d+ /)
  expect(await textOf(`/transfers/${id}`)).toMatch(/Cancel the transfer .*is called off if nobody has by \d{4}-/)
  await operator.post(`/transfers/${id}/cancel`, { reason: 'The sender asked.' })
  expect((await sandbox.get(`/v1/transfers/${id}?wait=30`)).failure.code).toBe('cancelled')
  const text = await textOf(casePath)
  expect(text).toContain('no decision will send it')
  expect(text).not.toContain('The transfer goes on')
  expect(await textOf('/reviews')).toContain('Transfer ended')
})

test('a decision on a review whose transfer has ended says that nothing is sent, and no other does', async () => {
  const [ended, endedToo, waiting] = [await underReview(), await underReview(), await underReview()]
  for (const { id } of [ended, endedToo]) await sandbox.post(`/v1/transfers/${id}/cancel`, {})
  await sandbox.ended(ended.id)
  const idOf = ({ casePath }) => casePath.split('/').at(-1)
  expect((await sandbox.get(`/v1/reviews/${idOf(ended)}`)).transfer_status).toBe('compensated')
  const decision = { decision: 'reject', reason: 'A true match.' }
  const note = expect.stringContaining('nothing is sent')

  expect((await sandbox.post(`/v1${ended.casePath}/resolve`, decision)).decisions).toMatchObject([{ note }])
  expect(await textOf(ended.casePath)).toEqual(note)
  const ids = [idOf(endedToo), idOf(waiting)]
  expect(await sandbox.post('/v1/review-decisions', { ids, ...decision })).toEqual({
    decided: ids,
    notes: [{ id: ids[0], note }],
    refused: [],
  })
})

test('a double click decides once and succeeds twice, and a line break counts as one character', async () => {
  const { casePath } = await underReview()
  const form = { decision: 'reject', reason: `${'a'.repeat(500)}\r\n${'b'.repeat(499)}` }
  const answers = await Promise.all([operator.post(casePath, form), operator.post(casePath, form)])
  expect(answers.map(({ status }) => status)).toEqual([303, 303])
  expect((await sandbox.get(`/v1${casePath}`)).decisions).toHaveLength(1)
  expect((await operator.post(casePath, { ...form, decision: 'approve' })).text).toContain('Nothing was decided.')
})

test('many reviews that are decided twice succeed twice, and another decision is refused', async () => {
  const form = { [(await underReview()).casePath.split('/').at(-1)]: 'on', decision: 'reject', reason: 'A match' }
  expect((await operator.post('/reviews', { ...form, reason: ' ' })).html).toMatch(/name="reason"[^>]* aria-invalid/)
  for (const _click of [1, 2]) expect((await operator.post('/reviews', form)).status).toBe(303)
  expect((await operator.post('/reviews', { ...form, decision: 'approve' })).text).toContain('and 1 refused')
})

test('an account is limited, renamed, frozen and unfrozen, and its case shows the limit and the way out', async () => {
  const id = await sandbox.fundedAccount()
  const change = (action, form = {}) => operator.post(`/accounts/${id}/${action}`, { reason: 'Checked', ...form })
  expect((await change('limits', { per_day: '1,5,0' })).html).toMatch(/name="per_day" value="1,5,0"[^>]* aria-invalid/)
  await change('limits', { per_transfer: '20' })
  await change('details', { name: 'Lena Vogt', country: 'at' })
  const [overLimit] = await sandbox.openCases(`transfer_id=${(await sandbox.send(id)).id}`)
  expect(await textOf(`/cases/${overLimit.id}`)).toContain('Approve The transfer goes on. Reject')
  const { casePath } = await underReview(id)
  await change('freeze')
  expect(await textOf(casePath)).toContain('Lena Vogt Frozen Unfreeze it Limit for one transfer 20.00 EUR')
  expect(await textOf(`/accounts/${id}/manage`)).toContain('It takes postings again')
  await change('unfreeze')
  expect(await sandbox.get(`/v1/accounts/${id}`)).toMatchObject({ status: 'active', country: 'AT' })
  expect(await textOf(`/audit-log?subject=${id}`)).toMatch(
    /Frozen true → false.*Country DE → AT.*transfer none → 20.00 EUR/,
  )
  expect(await textOf(`/ledger/statement?account=liabilities:customer:${id}&currency=EUR`)).toContain('Lena Vogt')
})

test('whatever the API can do to an account, a transfer, a batch or a rail has a form', async () => {
  const forms = {
    createAccount: '/accounts/new',
    updateAccount: '/accounts/:id/details',
    freezeAccount: '/accounts/:id/freeze',
    unfreezeAccount: '/accounts/:id/unfreeze',
    putAccountPrices: '/accounts/:id/prices',
    updateAccountPrices: '/accounts/:id/prices',
    createDeposit: '/accounts/:id/fundings',
    createWithdrawal: '/accounts/:id/fundings',
    reverseDeposit: '/accounts/:id/reverse',
    reverseWithdrawal: '/accounts/:id/reverse',
    // Outside the sandbox, money leaves from the console only by a draft that a second person approves.
    createTransfer: '/drafts',
    createBatch: '/drafts',
    cancelTransfer: '/transfers/:id/cancel',
    bookReturn: '/transfers/:id/return',
    cancelBatch: '/batches/:id/cancel',
    retryBatch: '/batches/:id/retry',
    repeatBatch: '/batches/:id/repeat',
    createRecipient: '/accounts/:id/recipients/new',
    importRecipients: '/accounts/:id/recipients/import',
    updateRecipient: '/recipients/:id/change',
    checkRecipientName: '/recipients/:id/name-check',
    deleteRecipient: '/recipients/:id/delete',
    pauseRail: '/rails',
    resumeRail: '/rails',
    pauseAll: '/rails',
    resumeAll: '/rails',
  }
  const changes = Object.entries((await sandbox.get('/openapi.json')).paths)
    .filter(([path]) =>
      /^\/v1\/(accounts|deposits|withdrawals|recipients|transfers|batches|rails|pause|resume)\b/.test(path),
    )
    .flatMap(([, { get: _get, ...methods }]) => Object.values(methods).map(({ operationId }) => operationId))
  expect(changes.sort()).toEqual(Object.keys(forms).sort())
  const posts = consoleRoutes({}).flatMap(([method, path]) => (method === 'post' ? path : []))
  expect(posts).toEqual(expect.arrayContaining(Object.values(forms)))
})

test('an account is opened, funded and drawn on by forms, each once however often it is sent', async () => {
  const details = { name: ' Ngozi Eze ', country: 'gb', currency: 'GBP', metadata: '{"tier": 2}' }
  const form = { ...hiddenFields(await operator.get('/accounts/new')), ...details }
  const [first, second] = [await operator.post('/accounts/new', form), await operator.post('/accounts/new', form)]
  expect(second.location).toBe(first.location)
  const path = first.location.replace('/console', '')

  const once = hiddenFields(await operator.get(`${path}/money`))
  const deposit = { ...once, kind: 'deposit', amount: ' 70.50' }
  for (const sent of [deposit, deposit, { ...once, kind: 'withdrawal', amount: '20' }])
    expect((await operator.post(`${path}/fundings`, sent)).status).toBe(303)
  expect(await sandbox.get(`/v1${path}`)).toMatchObject({
    name: 'Ngozi Eze',
    country: 'GB',
    metadata: { tier: 2 },
    balance: { available: { amount: '50.50', currency: 'GBP' } },
  })
  await operator.post(`${path}/details`, { name: 'Ngozi Eze', country: 'GB', reason: 'No tier' })
  expect((await sandbox.get(`/v1${path}`)).metadata).toBeNull()
})

test('every form marks the field at fault, and does not speak of the API’s', async () => {
  const holder = { name: 'Ngozi Eze', country: 'GB', currency: 'GBP' }
  const journal = { debit: 'assets:bank', credit: 'equity:funding', amount: '1', currency: 'EUR', reason: 'A test' }
  const { casePath } = await underReview()
  for (const [path, form, name, value] of [
    ['/accounts/new', holder, 'country', 'Germany'],
    ['/accounts/new', holder, 'metadata', 'tier: 2'],
    ['/accounts/new', holder, 'metadata', '{"tier": []}'],
    [`/accounts/${account}/fundings`, { kind: 'deposit' }, 'amount', '0'],
    [`/accounts/${account}/prices`, { rail: 'mpesa' }, 'fee_basis_points', '1.5'],
    ['/adjustments', journal, 'amount', '1,5,0'],
    ['/adjustments', journal, 'debit', 'assets:nowhere'],
    ['/treasury', { currency: 'EUR' }, 'amount', 'ten'],
    ['/erasures', { reason: 'Asked' }, 'account_id', 'acct_1'],
    ['/rails', { scope: 'mpesa', action: 'pause' }, 'reason', ' '],
    [casePath, { decision: 'reject' }, 'reason', ' '],
  ]) {
    const { html, text } = await operator.post(path, { ...form, [name]: value })
    const marked = [...html.matchAll(/name="(\w+)"[^>]* aria-invalid="true"[^>]* autofocus/g)].map((match) => match[1])
    expect(marked, `${path} ${value}`).toEqual([name])
    expect(text).not.toMatch(new RegExp(`\\b${name}: |entries\\.\\d`))
  }
})

test('a journal and an adjustment name the customer whose money they move', async () => {
  const debit = `liabilities:customer:${account}`
  await operator.post('/adjustments', { debit, credit: 'equity:funding', amount: '1', currency: 'EUR', reason: 'Fee' })
  const [journal] = /\/journals\/jr_\d+/.exec((await operator.get(`/accounts/${account}`)).html)
  for (const path of ['/adjustments', journal]) expect(await textOf(path)).toMatch(/customer:acct_\S+ Jürgen Müller/)
})

test('an adjustment shows the id that the close names it by, and offers Approve only to a second person', async () => {
  const entries = [
    { account: 'assets:own-bank', direction: 'debit', amount: '1', currency: 'EUR' },
    { account: 'equity:funding', direction: 'credit', amount: '1', currency: 'EUR' },
  ]
  const { id } = await sandbox.post('/v1/adjustments', { reason: 'Capital', entries })
  const cardFor = async (visitor) => (await visitor.get('/adjustments')).text.split(/Adjustment \d+/)[1]
  expect(await cardFor(operator)).toMatch(new RegExp(`${id} .* Reject`))
  expect(await cardFor(operator)).not.toContain('Approve')
  expect(await cardFor(await signIn(sandbox.url, sandbox.keys.approver))).toContain('Approve and post')
})

test('what is left of a batch is cancelled, and one that was paid says that it is too late', async () => {
  const send = async (...names) => {
    const transfers = names.map((name) => row({ name }))
    const { id } = await sandbox.post('/v1/batches', { account_id: account, transfers })
    await sandbox.get(`/v1/batches/${id}?wait=30`)
    return `/batches/${id}`
  }
  const [waiting, paid] = [await send('Amina Otieno', 'Test Sanctioned'), await send('Amina Otieno')]
  expect(await textOf(waiting)).toContain('Cancel the rest')
  expect((await operator.post(`${waiting}/cancel`, { reason: 'Wrong month' })).status).toBe(303)
  expect((await sandbox.get(`/v1${waiting}?wait=30`)).counts).toMatchObject({ completed: 1, compensated: 1 })
  expect(await textOf(paid)).not.toContain('Cancel the rest')
  expect((await operator.post(`${paid}/cancel`, { reason: 'Wrong month' })).text).toContain('Nothing was cancelled.')
})

test('a repayment and the refunded transfers that it covers link to each other, with the part of each', async () => {
  const refund = () => sandbox.send(account, { rail: 'nip', name: 'Test Rejected' })
  const [older, newer] = [await refund(), await refund()]
  const debt = older.settlement.amount.amount
  await sandbox.chain.repay('nigeria', BigInt(debt.replace('.', '')) + 1_000_000n)
  const [hash] = (await sandbox.node.getBlock()).transactions
  await expect.poll(() => textOf(`/transfers/${newer.id}`)).toMatch(/has yet to repay .* 1.000000 USDC repaid in 0x/)

  const cleared = await operator.get(`/transfers/${older.id}`)
  expect(cleared.text).toMatch(new RegExp(`owes nothing more .* ${debt} USDC repaid in`))
  expect(cleared.html).toContain(`href="/console/tx/${hash}"`)
  const transaction = await operator.get(`/tx/${hash}`)
  const journal = await operator.get(/\/journals\/jr_\d+/.exec(transaction.html)[0])
  for (const { html, text } of [transaction, journal]) {
    expect([...html.matchAll(/transfers\/(tr_\w+)/g)].map(([, id]) => id)).toEqual([newer.id, older.id])
    expect(text).toMatch(new RegExp(`1.000000 USDC tr_\\S+ ${debt} USDC`))
  }
})

test('a refund that the rail overruled says so, and blocked settlements name the address to top up', async () => {
  const { db, now, settings } = sandbox.services
  const { id } = await sandbox.send(account)
  const about = { summary: 'Planted.', evidence: {} }
  const planted = [
    { ...about, kind: 'payout_stuck', transferId: id },
    { ...about, kind: 'settlement_blocked', subject: 'gas_low' },
  ]
  await openCases(db, planted, now())
  const decisions = JSON.stringify([{ decision: 'refund', reason: 'No answer', by: 'A test', at: now() }])
  await db.execute(
    sql`update gateway."case" set status = 'resolved', decisions = ${decisions}::text::jsonb where kind = 'payout_stuck'`,
  )
  const [blocked, stuck] = (await sandbox.all('/v1/cases')).filter(({ summary }) => summary === about.summary)
  expect(await textOf(`/cases/${stuck.id}`)).toMatch(/Overruled .*this refund was not made.*Phone number \+254/)
  expect(await textOf('/cases?status=resolved')).toContain('Refund, overruled')
  expect(await textOf(`/cases/${blocked.id}`)).toContain(`for ETH ${settings.chain.operator}`)
})

test('a failed reconciliation gives its verdict, the difference and the case', async () => {
  await sandbox.send(account, { name: 'Test Rejected' })
  await sandbox.services.db.execute(sql`update gateway.receivable set outstanding = 0 where partner = 'kenya'`)
  await operator.post('/reconciliation')
  const text = await textOf('/reconciliation')
  expect(text).toMatch(/It failed, with 1 break.*( -?[\d,.]+ USDC){3} case_\d+/)
  expect(await textOf(`/cases/${text.match(/case_\d+/)[0]}`)).toMatch(/Found -?[\d,.]+ USDC/)
})

// Last, because it skips a day.
test('a return to a frozen account is not called refunded until its case has released it', async () => {
  const sender = await sandbox.fundedAccount()
  const { id } = await sandbox.send(sender, { name: 'Test Returned' })
  await operator.post(`/accounts/${sender}/freeze`, { reason: 'Checking' })
  await sandbox.advance(86_401)
  await expect.poll(() => textOf(`/transfers/${id}`)).toMatch(/came back, and the refund of [\d.]+ EUR waits/)
  const [held] = await sandbox.openCases('kind=return_in_suspense')
  expect((await operator.get(`/cases/${held.id}`)).html).toContain(`/accounts/${sender}/manage">Unfreeze it`)
  await operator.post(`/accounts/${sender}/unfreeze`, { reason: 'Checked' })
  await operator.post(`/cases/${held.id}`, { decision: 'retry', reason: 'Unfrozen' })
  expect(await textOf(`/transfers/${id}`)).toMatch(/came back, and the sender has [\d.]+ EUR back/)
})
