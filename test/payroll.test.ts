import { parse } from 'csv-parse/sync'
import { sql } from 'drizzle-orm'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { finishBatches } from '../gateway/operations/batch-results.ts'
import { findDraft } from '../gateway/records/drafts.ts'
import { accountOn, eur, order } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'
import { workbook } from './support/workbook.ts'

let sandbox
let clerk
let approver

beforeAll(async () => {
  sandbox = await startTestSandbox()
  ;[clerk, approver] = [sandbox.as('client'), sandbox.as('approver')]
})
afterAll(() => sandbox?.stop())

const phone = () => accountOn.mpesa().phone
const payroll = (...rows) =>
  ['name,phone,amount (KES),reference,external_id', ...rows.map((row) => row.concat('', '').slice(0, 5))].join('\n')
const kes = (amount) => ({ amount, currency: 'KES' })
const upload = (account, file, query = '', api = clerk, options = {}) =>
  api.must('POST', `/v1/batch-drafts?account_id=${account}&rail=mpesa${query}`, undefined, { raw: file, ...options })
const tryToApprove = ({ id }, body = {}, api = approver) => api.request('POST', `/v1/batch-drafts/${id}/approve`, body)
const refusalOf = async (answer) => (await answer).body.code
const brief = (findings) => findings.map(({ line, code }) => `${line} ${code}`)
const resultsOf = async ({ id }) => parse(await clerk.get(`/v1/batches/${id}/results.csv`), { columns: true })
const retry = ({ id }, options?) => clerk.request('POST', `/v1/batches/${id}/retry`, undefined, options)

async function pay(draft, body = {}) {
  const { batch_id: id } = await approver.post(`/v1/batch-drafts/${draft.id}/approve`, body)
  return clerk.get(`/v1/batches/${id}?wait=60`)
}

async function paidTo(batch) {
  const payouts = await sandbox.railPayouts()
  return batch.transfer_ids.flatMap((id) => payouts.filter((each) => each.transfer_id === id && each.status === 'paid'))
}

test('a draft shows its cost and moves no money, and approving it from two places at once pays once', async () => {
  const account = await sandbox.fundedAccount('1000.00')
  const rows = [
    ['Payroll'],
    ['Name', 'Phone', 'Amount'],
    ['Amina Otieno', Number(phone()), 1500],
    ['Baraka Mwangi', phone(), 2500],
  ]
  const draft = await upload(account, workbook({ rows }), '&amount_currency=KES')
  expect(draft).toMatchObject({
    status: 'ready',
    row_count: 2,
    total_receive: [kes('4000.00')],
    errors: [],
    warnings: [],
  })
  expect(Number(draft.total_send.amount) + Number(draft.balance_after.amount)).toBeCloseTo(1000, 2)
  expect(await sandbox.balance(account)).toMatchObject({ available: eur('1000.00') })
  const shown = await clerk.all(`/v1/batch-drafts/${draft.id}/rows`)
  expect(shown).toMatchObject([{ line: 3, recipient: { name: 'Amina Otieno' }, receive: kes('1500.00') }, { line: 4 }])

  const answers = await Promise.all([1, 2, 3].map(() => tryToApprove(draft)))
  answers.push(await tryToApprove(draft))
  expect(answers.map(({ status }) => status)).toEqual([202, 202, 202, 202])
  expect(new Set(answers.map(({ body }) => body.batch_id)).size).toBe(1)
  const batch = await pay(draft)
  expect(await clerk.all(`/v1/batches?account_id=${account}`)).toMatchObject([
    { id: batch.id, draft_id: draft.id, counts: { completed: 2 } },
  ])
  expect(await paidTo(batch)).toMatchObject([{ amount: kes('1500.00') }, { amount: kes('2500.00') }])
  expect(Number((await sandbox.balance(account)).posted.amount)).toBeCloseTo(1000 - Number(batch.total_send.amount), 2)
  expect(await clerk.all(`/v1/batch-drafts/${draft.id}/rows`)).toEqual(
    shown.map((row, index) => ({ ...row, transfer_id: batch.transfer_ids[index] })),
  )
  expect(await refusalOf(clerk.request('POST', `/v1/batch-drafts/${draft.id}/discard`))).toBe('draft_closed')
})

test('every error is reported at once, by line and name, and stored without personal data, and the draft cannot be approved', async () => {
  const account = await sandbox.fundedAccount()
  const file = payroll(
    ['Amina Otieno', '2.54708E+11', '3.000'],
    ['', phone(), '5'],
    ['Chege Kamau', phone(), '9000000', 'x'.repeat(101)],
    ['Dalia Noor', phone(), '700'],
  )
  const draft = await upload(account, file)
  expect(draft).toMatchObject({ status: 'invalid', row_count: 4, transfer_count: 1 })
  expect(draft.errors.map(({ line, field, code }) => `${line} ${field} ${code}`)).toEqual([
    '2 amount amount_ambiguous',
    '2 phone invalid_recipient',
    '3 name name_missing',
    '3 amount amount_too_small',
    '4 amount amount_too_large',
    '4 reference invalid_request',
  ])
  expect(draft.errors[1].detail).toContain('scientific notation')
  expect(draft.errors[0].name).toMatch(/^Amina/)
  const { errors: stored } = await findDraft(sandbox.services.db, draft.id)
  expect(JSON.stringify(stored)).not.toMatch(/Amina|Chege|\+2547121/)
  expect(await refusalOf(tryToApprove(draft, { accept_warnings: true }))).toBe('draft_invalid')

  const banks =
    'name,rail,bank_code,sort_code,account_number,amount\nAda Obi,nip,011,,14579,₦900\nTom Hill,faster_payments,,040004,1234567,£9'
  const { errors, warnings } = await upload(account, banks)
  expect([...errors, ...warnings]).toMatchObject(
    [2, 3].map((line) => ({ line, detail: expect.stringContaining('leading zeros') })),
  )
  expect(await upload(account, 'Pay everyone').catch(String)).toMatch(/422.*file_unreadable/)
})

test('a mapping is remembered for its header by its account alone, and a repeated upload is one draft', async () => {
  const [account, other] = [await sandbox.fundedAccount(), await sandbox.fundedAccount()]
  const file = `Employee,Handset,Gross,Net\nAmina Otieno,${phone()},KES 900,KES 700`
  expect((await upload(account, file)).status).toBe('invalid')
  const mapped = () =>
    upload(account, file, '&columns=name:Employee,phone:Handset,amount:Net', clerk, { idempotencyKey: 'a' })
  expect((await mapped()).id).toBe((await mapped()).id)
  expect(await upload(account, file)).toMatchObject({ status: 'ready', total_receive: [kes('700.00')] })
  const draft = await upload(other, file)
  expect(draft.status).toBe('invalid')

  const bound = sandbox.as(
    (await sandbox.post('/v1/keys', { name: 'Bound', roles: ['client'], account_id: account })).secret,
  )
  expect(await bound.all('/v1/batch-drafts')).toHaveLength(3)
  expect(await bound.all(`/v1/batch-drafts?account_id=${other}`)).toEqual([])
  expect(await bound.all('/v1/batches')).toEqual([])
  for (const [method, path] of [
    ['GET', ''],
    ['GET', '/rows'],
    ['POST', '/discard'],
  ]) {
    expect((await bound.request(method, `/v1/batch-drafts/${draft.id}${path}`)).status).toBe(404)
  }
})

test('warnings must be accepted by a second person, and a sum over the limit goes in parts', async () => {
  const account = await sandbox.fundedAccount('100.00')
  const [twice, large] = [phone(), phone()]
  const rows = [
    ['Amina Otieno', twice, '100', '', 'p1'],
    ['Test Sanctioned', phone(), '100'],
    ['Amina Otieno', ` 0${twice.slice(4)}`, '100', '', 'p1'],
    ['Baraka Mwangi', large, '250001', '', 'p2'],
  ]
  const draft = await upload(account, payroll(...rows), '', sandbox)
  expect(brief(draft.warnings)).toEqual([
    'null insufficient_funds',
    '4 repeated_recipient',
    '4 repeated_id',
    '5 over_rail_limit',
  ])
  expect(draft.warnings[0].detail).toContain(`lacks ${draft.balance_after.amount.slice(1)} EUR`)
  expect(draft.warnings[1].detail).toContain('line 2 and line 4')
  expect(await refusalOf(tryToApprove(draft, { accept_warnings: true }))).toBe('insufficient_funds')

  await sandbox.post(`/v1/accounts/${account}/deposits`, eur('9000.00'))
  expect((await clerk.get(`/v1/batch-drafts/${draft.id}`)).warnings).toHaveLength(3)
  expect(await refusalOf(tryToApprove(draft, { accept_warnings: true }, sandbox))).toBe('own_work')
  expect(await refusalOf(tryToApprove(draft, { accept_warnings: true }, clerk))).toBe('forbidden')
  expect(await refusalOf(tryToApprove(draft))).toBe('warnings_not_accepted')
  const batch = await pay(draft, { accept_warnings: true })
  expect((await paidTo(batch)).map(({ amount }) => amount.amount)).toEqual([
    '100.00',
    '100.00',
    '125001.00',
    '125000.00',
  ])

  const again = await upload(
    account,
    payroll(['Baraka Mwangi', large, '250000'], ['Chege Kamau', phone(), '50', '', 'p1']),
  )
  expect(brief(again.warnings)).toEqual(['2 daily_cap', '3 paid_before'])
})

test('a dry run gives the same warnings', async () => {
  const account = await sandbox.fundedAccount('150.00')
  const paid = order()
  await sandbox.post('/v1/transfers', { account_id: account, ...paid })
  const transfers = [paid, order({ amount: '2000.00' }), paid, order({ name: 'Test Sanctioned' })]
  const { warnings } = await clerk.post('/v1/batches', { account_id: account, transfers, dry_run: true })
  expect(warnings.map(({ row, code }) => `${row} ${code}`)).toEqual([
    'null insufficient_funds',
    '0 paid_before',
    '1 over_rail_limit',
    '2 repeated_recipient',
    '2 paid_before',
  ])
})

test('of two drafts of one file, approved at once, one is paid and the other shows a new warning', async () => {
  const account = await sandbox.fundedAccount()
  const rows = [
    ['Amina Otieno', phone(), '100'],
    ['Baraka Mwangi', phone(), '200'],
  ]
  const drafts = [
    await upload(account, payroll(...rows)),
    await upload(account, payroll(...rows.toReversed()).replaceAll(',', ';')),
  ]
  const answers = await Promise.all(drafts.map((draft) => tryToApprove(draft, { accept_warnings: true })))
  expect(answers.map(({ body }) => body.code ?? body.status).sort()).toEqual(['approved', 'draft_changed'])

  const late = drafts[answers.findIndex(({ status }) => status === 409)]
  const shown = await clerk.get(`/v1/batch-drafts/${late.id}`)
  expect(brief(shown.warnings)).toEqual(['null file_paid_before', '2 paid_before', '3 paid_before'])
  expect(await refusalOf(tryToApprove(late, { accept_warnings: true, revision: late.revision }))).toBe('draft_changed')
  expect(await clerk.all(`/v1/batches?account_id=${account}`)).toHaveLength(1)
  expect((await pay(late, { accept_warnings: true, revision: shown.revision })).counts.completed).toBe(2)
})

test('prices are those at approval, and more than 1% over what was shown needs a max_send', async () => {
  const account = await sandbox.fundedAccount()
  const draft = await upload(account, payroll(['Amina Otieno', phone(), '50000']))
  const before = await sandbox.get('/v1/rates')
  await sandbox.must('PUT', '/v1/rates', {
    ...before,
    timestamp: Math.floor(Date.now() / 1000),
    rates: { ...before.rates, KES: String(Number(before.rates.KES) * 0.98) },
  })
  expect(await refusalOf(tryToApprove(draft))).toBe('max_send_exceeded')
  expect(await sandbox.balance(account)).toMatchObject({ available: eur('10000.00') })
  const batch = await pay(draft, { max_send: eur('500.00') })
  expect(Number(batch.total_send.amount)).toBeGreaterThan(Number(draft.max_send.amount))
  expect(await paidTo(batch)).toMatchObject([{ amount: kes('50000.00') }])
})

test('results keep the file’s order and stay text, and a row is retried once, and only if surely unpaid', async () => {
  const account = await sandbox.fundedAccount()
  const file = payroll(
    ['Test Rejected', phone(), '100', '=1+1', '@id'],
    ['Amina <b>Otieno', phone(), '1200', 'March'],
    ['Test Sanctioned', phone(), '300'],
    ['Test Rejected', phone(), '400'],
  )
  const batch = await pay(await upload(account, `March\n\n${file}`))
  const [rejected, paid, , abandoned] = batch.transfer_ids
  const { db } = sandbox.services
  const setPayout = (id, state) =>
    db.execute(sql`update gateway.progress set payout = ${state}
      where sequence = (select sequence from gateway.transfer where id = ${id.slice(3)})`)
  await setPayout(abandoned, 'abandoned')
  const [{ receipt }] = await sandbox.railPayouts(paid)
  expect(await resultsOf(batch)).toMatchObject([
    {
      line: '4',
      status: 'compensated',
      paid: 'no',
      failure_code: 'account_closed',
      reference: "'=1+1",
      external_id: "'@id",
    },
    { line: '5', status: 'completed', paid: 'yes', receipt, cause: '', amount: '1200.00' },
    { line: '6', status: 'in_review', paid: 'not known yet', cause: '' },
    { line: '7', status: 'compensated', paid: 'not known yet' },
  ])

  const answers = await Promise.all([retry(batch), retry(batch)])
  expect(answers.map(({ body }) => body.code ?? body.row_count).sort()).toEqual([1, 'nothing_to_retry'])
  await clerk.post(`/v1/batch-drafts/${answers.find(({ status }) => status === 201).body.id}/discard`)
  const { body: draft } = await retry(batch, { idempotencyKey: 'b' })
  expect((await retry(batch, { idempotencyKey: 'b' })).body.id).toBe(draft.id)
  const otherBody = clerk.request('POST', `/v1/batches/${batch.id}/retry`, { include: [] }, { idempotencyKey: 'b' })
  expect(await refusalOf(otherBody)).toBe('idempotency_key_reused')
  expect(await clerk.all(`/v1/batch-drafts/${draft.id}/rows`)).toMatchObject([
    { line: 4, external_id: '@id', receive: kes('100.00') },
  ])

  await setPayout(rejected, 'abandoned')
  expect(await refusalOf(tryToApprove(draft, { accept_warnings: true }))).toBe('draft_changed')
  expect(await refusalOf(tryToApprove(draft, { accept_warnings: true }))).toBe('draft_changed')
  await setPayout(rejected, 'rejected')
  await setPayout(abandoned, 'rejected')
  const second = await pay(draft)
  expect((await resultsOf(batch))[0].retried_in).toBe(draft.id)
  expect(await clerk.all(`/v1/batch-drafts/${(await retry(batch)).body.id}/rows`)).toMatchObject([
    { line: 4, retry_of: { transfer_id: second.transfer_ids[0], failure_code: 'account_closed' } },
    { line: 7, retry_of: { transfer_id: abandoned } },
  ])
  expect(await refusalOf(retry(second))).toBe('nothing_to_retry')

  const proof = await clerk.get(`/v1/transfers/${paid}/receipt`)
  for (const fact of ['1,200.00 KES', 'Amina &lt;b&gt;Otieno', 'Lena Vogt', receipt, 'March', 'No real money'])
    expect(proof).toContain(fact)
  expect(proof).not.toMatch(/EUR|\+254/)
  expect(await refusalOf(clerk.request('GET', `/v1/transfers/${rejected}/receipt`))).toBe('not_paid')
})

test('batch.finished comes once, after the last review, however many processes look', async () => {
  const account = await sandbox.fundedAccount()
  const { id: hook } = await sandbox.post('/v1/webhooks', {
    url: `${sandbox.url}/nowhere`,
    events: ['batch.finished'],
    account_id: account,
  })
  const { id } = await clerk.post('/v1/batches', {
    account_id: account,
    transfers: [order(), order({ name: 'Test Sanctioned' })],
  })
  const batch = await clerk.get(`/v1/batches/${id}?wait=60`)
  const ours = async (query = '') =>
    (await clerk.all(`/v1/events${query}`)).filter(({ data }) => data.account_id === account)
  await finishBatches(sandbox.services)
  expect([batch.finished_at, await ours('?subject=batch')]).toEqual([null, []])

  await clerk.post(`/v1/transfers/${batch.transfer_ids[1]}/cancel`)
  await sandbox.ended(batch.transfer_ids[1])
  await Promise.all([1, 2, 3, 4].map(() => finishBatches(sandbox.services)))
  const events = await ours()
  const finished = events.filter(({ type }) => type === 'batch.finished')
  expect(finished).toMatchObject([{ data: { id, size: 2, counts: { completed: 1, in_review: 0 } } }])
  expect(events).toEqual([...(await ours('?subject=transfer')), ...finished])
  expect((await clerk.get(`/v1/batches/${id}`)).finished_at).toBe(finished[0].timestamp)

  await expect
    .poll(() => sandbox.all(`/v1/webhooks/${hook}/deliveries`))
    .toMatchObject([{ event_id: finished[0].id, batch_id: id }])
  expect(await sandbox.post(`/v1/webhooks/${hook}/replay`, { event_id: finished[0].id })).toEqual({ queued: 1 })
  await sandbox.must('DELETE', `/v1/webhooks/${hook}`)
})

test('no draft holds a recipient once it is approved or has expired', async () => {
  const account = await sandbox.fundedAccount()
  const draft = await upload(account, payroll(['Zawadi Forgotten', phone(), '100']))
  const stored = () =>
    sandbox.services.db.execute(sql`select 1 as one from gateway.batch_draft_row where recipient is not null`)
  expect(await stored()).not.toHaveLength(0)
  await sandbox.advance(31 * 86_400)
  expect(await clerk.get(`/v1/batch-drafts/${draft.id}`)).toMatchObject({ status: 'discarded' })
  expect(await stored()).toHaveLength(0)
  expect(await refusalOf(tryToApprove(draft))).toBe('draft_closed')
})
