import { parse } from 'csv-parse/sync'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { signIn } from '../console/visitor.ts'
import { accountOn, order } from '../support/api.ts'
import { startTestSandbox } from '../support/sandbox.ts'

let sandbox, operator

beforeAll(async () => {
  sandbox = await startTestSandbox()
  operator = await signIn(sandbox.url, sandbox.keys.operator)
})
afterAll(() => sandbox?.stop())

const upload = (account, raw) => sandbox.post(`/v1/batch-drafts?account_id=${account}&rail=mpesa`, undefined, { raw })
const approve = async ({ id }, body = {}) =>
  (await sandbox.as('approver').request('POST', `/v1/batch-drafts/${id}/approve`, { accept_warnings: true, ...body }))
    .body
const pay = async (draft) => sandbox.get(`/v1/batches/${(await approve(draft)).batch_id}?wait=60`)
const resultsOf = ({ id }) => sandbox.get(`/v1/batches/${id}/results.csv`)
const retry = async ({ id }, body?) => (await sandbox.request('POST', `/v1/batches/${id}/retry`, body)).body
const rowsOf = ({ id }) => sandbox.all(`/v1/batch-drafts/${id}/rows`)
const brief = (findings) => findings.map(({ line, code }) => `${line} ${code}`)

async function payrollOf(...names) {
  const account = await sandbox.fundedAccount()
  const rows = names.map((name) => `${name},${accountOn.mpesa().phone},500`)
  return { account, batch: await pay(await upload(account, ['name,phone,amount (KES)', ...rows].join('\n'))) }
}

test('a row that was corrected through the results is paid everywhere, and no retry or upload pays it again', async () => {
  const { account, batch } = await payrollOf('Amina Otieno', 'Test Rejected')
  const [waiting, corrected] = [await retry(batch), (await resultsOf(batch)).replace('Test Rejected', 'Baraka Mwangi')]
  const correction = await upload(account, corrected)
  expect([correction.transfer_count, ...brief(correction.warnings)]).toEqual([1, '2 row_left_out'])
  const [paid] = (await pay(correction)).transfer_ids

  expect((await approve(waiting)).detail).toContain(`Take line 3 out. It has been paid, as ${paid}`)
  expect(await rowsOf(waiting)).toMatchObject([{ retry_of: { failure_code: 'account_closed', paid_as: paid } }])
  expect((await retry(batch)).code).toBe('nothing_to_retry')
  expect(brief((await upload(account, corrected)).errors)).toEqual(['null no_rows'])

  const [, failed] = batch.transfer_ids
  expect(parse(await resultsOf(batch), { columns: true })[1]).toMatchObject({
    paid: 'yes',
    name: 'Baraka Mwangi',
    transfer_id: failed,
    latest_transfer_id: paid,
  })
  expect((await sandbox.get(`/v1/batches/${batch.id}`)).retried).toEqual({ paid: 1, open: 0 })
  expect((await sandbox.get(`/v1/transfers/${failed}/latest`)).id).toBe(paid)
  expect((await operator.get(`/batches/${batch.id}`)).text).toContain('All paid')
  expect((await operator.get(`/transfers/${failed}`)).text).toContain('This payment has had another try')
})

test('of two drafts of one failed row that are approved at once, one is paid', async () => {
  const { account, batch } = await payrollOf('Test Rejected')
  const results = await resultsOf(batch)
  const drafts = []
  for (const name of ['Amina Otieno', 'Amina W Otieno'])
    drafts.push(await upload(account, results.replace('Test Rejected', name)))
  const answers = await Promise.all(drafts.map((draft) => approve(draft)))
  expect(answers.map(({ code }) => code ?? 'approved').sort()).toEqual(['approved', 'draft_changed'])
})

test('a correction that names another account’s transfer, or one payment twice, is an error', async () => {
  const { account, batch } = await payrollOf('Test Rejected')
  const results = (await resultsOf(batch)).trimEnd()
  expect(brief((await upload(await sandbox.fundedAccount(), results)).errors)).toEqual(['2 transfer_unknown'])
  expect(brief((await upload(account, `${results}\n${results.split('\n')[1]}`)).errors)).toEqual([
    '3 transfer_repeated',
  ])
})

test('a retry leaves out what was stopped on purpose unless asked, says why each row failed, and lets rows go', async () => {
  const { batch } = await payrollOf('Test Rejected', 'Test Sanctioned', 'Test Sanctioned')
  const [, cancelled, rejected] = batch.transfer_ids
  await sandbox.post(`/v1/transfers/${cancelled}/cancel`)
  const [review] = await sandbox.openCases(`transfer_id=${rejected}`)
  await sandbox.post(`/v1/cases/${review.id}/resolve`, { decision: 'reject', reason: 'A true match.' })
  await Promise.all([cancelled, rejected].map(sandbox.ended))

  const plain = await retry(batch)
  expect([plain.row_count, ...brief(plain.warnings)]).toEqual([1, '3 row_left_out', '4 row_left_out'])
  await sandbox.post(`/v1/batch-drafts/${plain.id}/discard`)
  const all = await retry(batch, { include: ['cancelled', 'rejected'] })
  const causes = (await rowsOf(all)).map(({ retry_of }) => retry_of.failure_code)
  expect(causes).toEqual(['account_closed', 'cancelled', 'screening_rejected'])
  expect((await operator.get(`/drafts/${all.id}`)).text).toContain('failed. The recipient’s account is closed.')

  await operator.post(`/drafts/${all.id}/remove-rows`, { 'line.0': '2', 'line.2': '4' })
  expect((await approve(all, { revision: all.revision })).code).toBe('draft_changed')
  expect((await sandbox.request('POST', `/v1/batch-drafts/${all.id}/remove-rows`, { lines: [3] })).status).toBe(422)
  expect(await sandbox.get(`/v1/batch-drafts/${all.id}`)).toMatchObject({
    row_count: 1,
    total_receive: [{ amount: '500.00' }],
  })
  expect(await rowsOf(await retry(batch))).toMatchObject([{ line: 2 }])
})

const resend = async (account_id, { name, phone, amount }, more?) => {
  const quote = { rail: 'mpesa', send: { currency: 'EUR' }, receive: { amount, currency: 'KES' } }
  const body = { account_id, quote, recipient: { name, phone }, external_id: 'W-1', ...more }
  const { body: answer } = await sandbox.request('POST', '/v1/transfers', body)
  return answer.code ?? (await sandbox.ended(answer.id)).status
}

/** A payroll of one row with an external id, whose wallet refuses it. */
async function failedRow(amount = '500') {
  const [account, { phone }] = [await sandbox.fundedAccount(), accountOn.mpesa()]
  const file = `name,phone,amount (KES),reference,external_id\nTest Rejected,${phone},${amount},March,W-1`
  const batch = await pay(await upload(account, file))
  const paid = async () => parse(await resultsOf(batch), { columns: true }).map((row) => row.paid)
  return { account, batch, paid, row: { name: 'Amina Otieno', phone, amount } }
}

test('a backend that sends a corrected row again, as it first was, is told that it is a duplicate', async () => {
  const { account, batch, row } = await failedRow()
  const corrected = (await resultsOf(batch))
    .replace('Test Rejected', row.name)
    .replace(row.phone, accountOn.mpesa().phone)
  await pay(await upload(account, corrected))
  expect(await resend(account, row)).toBe('duplicate_transfer')
})

test('a transfer under a row’s external id pays one part of a split sum, and nothing under another reference', async () => {
  const { account, paid, row } = await failedRow('300000')
  expect(await resend(account, { ...row, amount: '150000' }, { reference: 'April' })).toBe('completed')
  expect(await paid()).toEqual(['no', 'no'])
  await sandbox.advance(4 * 86_400)
  expect(await resend(account, { ...row, amount: '150000' })).toBe('completed')
  expect(await paid()).toEqual(['yes', 'no'])
})

test('other senders’ use of an external id hides no later try', async () => {
  const transfers = Array.from({ length: 300 }, () => order({ external_id: 'W-1' }))
  await sandbox.post('/v1/batches', { account_id: await sandbox.fundedAccount('30000.00'), transfers })
  const { account, paid, row } = await failedRow()
  expect([await resend(account, row), await paid()]).toEqual(['completed', ['yes']])
})

test('a correction of a row that the backend has also tried in vain pays the row', async () => {
  const { account, batch, paid, row } = await failedRow()
  expect(await resend(account, { ...row, name: 'Test Rejected', ...accountOn.mpesa() })).toBe('compensated')
  await pay(await upload(account, (await resultsOf(batch)).replace('Test Rejected', row.name)))
  expect(await paid()).toEqual(['yes'])
})

test('a row that compliance rejected after its rate lock had lapsed is left out too', async () => {
  const { batch } = await payrollOf('Test Sanctioned')
  await sandbox.advance(73 * 3_600)
  const [review] = await sandbox.openCases(`transfer_id=${batch.transfer_ids[0]}`)
  await sandbox.post(`/v1/cases/${review.id}/resolve`, { decision: 'reject', reason: 'A true match.' })
  expect((await retry(batch)).detail).toContain('did not pass compliance checks')
})

test('the results say that a part has come back', async () => {
  const { batch } = await payrollOf('Amina Otieno')
  const body = { amount: { amount: '200', currency: 'KES' }, receipt: 'R1', reason: 'The wallet was full.' }
  await sandbox.post(`/v1/transfers/${batch.transfer_ids[0]}/returns`, body)
  for (const text of [await resultsOf(batch), (await operator.get(`/batches/${batch.id}`)).text])
    expect(text).toContain('200.00 KES of it came back')
})

test('a row that was tried again in a file of its own is paid there too by a correction of the first', async () => {
  const { account, batch, row } = await failedRow()
  const [old, phone] = [await resultsOf(batch), accountOn.mpesa().phone]
  const second = await pay(await upload(account, `name,phone,amount (KES),external_id\nTest Rejected,${phone},500,W-1`))
  await pay(await upload(account, old.replace('Test Rejected', row.name)))
  expect((await retry(second)).code).toBe('nothing_to_retry')
})
