import { Decimal } from 'decimal.js'
import { sql } from 'drizzle-orm'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { openCases } from '../../gateway/records/cases.ts'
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
  const quote = await operator.post('/send', order({ side: 'receive', amount: '20000' }))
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
  const quote = await operator.post('/send', order({ outcome: 'Test Rejected' }))
  expect(quote.text).toContain('will be named Test Rejected, not Amina Otieno')
  await sandbox.advance(31)
  const again = await operator.post('/send', hiddenFields(quote))
  expect(again.text).toContain('That quote had expired.')
  expect(await sentBy(account)).toHaveLength(before)
  expect((await operator.post('/send', { ...hiddenFields(again), change: '1' })).html).toContain('value="Amina Otieno"')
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
  expect((await operator.post('/send', order({ other: 'empty purse' }))).text).toContain('From Empty Purse')
  const stranger = visitorAt(sandbox.url)
  const { location } = await stranger.post('/send', order())
  expect((await stranger.get(location.replace('/console', ''))).text).toContain('nothing was sent')
  const next = new URL(location, sandbox.url).searchParams.get('next')
  expect((await operator.get(next.replace('/console', ''))).html).toContain('value="0712 345 678"')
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

test('an account is limited, renamed, frozen and unfrozen, and its case shows the limit and the way out', async () => {
  const id = await sandbox.fundedAccount()
  const change = (action, form = {}) => operator.post(`/accounts/${id}/${action}`, { reason: 'Checked', ...form })
  expect((await change('limits', { per_day: '1,5' })).html).toMatch(/name="per_day" value="1,5"[^>]* aria-invalid/)
  await change('limits', { per_transfer: '20' })
  await change('details', { name: 'Lena Vogt', country: 'at' })
  const { casePath } = await underReview(id)
  await change('freeze')
  expect(await textOf(casePath)).toContain('Lena Vogt Frozen Unfreeze it Limit for one transfer 20.00 EUR')
  expect(await textOf(`/accounts/${id}/manage`)).toContain('It takes postings again')
  await change('unfreeze')
  expect(await sandbox.get(`/v1/accounts/${id}`)).toMatchObject({ status: 'active', country: 'AT' })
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
  await sandbox.services.db.execute(sql`update gateway.receivable set outstanding = 0`)
  await operator.post('/reconciliation')
  expect(await textOf('/reconciliation')).toMatch(/It failed, with 1 break.*( -?[\d,.]+ USDC){3} case_\d+/)
})
