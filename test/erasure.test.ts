import { sql } from 'drizzle-orm'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { signIn } from './console/visitor.ts'
import { eur, order } from './support/api.ts'
import { importStatement } from './support/bank.ts'
import { tablesHolding } from './support/dump.ts'
import { startTestSandbox } from './support/sandbox.ts'

const day = 86_400
const year = 366 * day
let sandbox
beforeAll(async () => {
  sandbox = await startTestSandbox({ policy: { eraseAfterMs: 7 * year * 1000 } })
})
afterAll(() => sandbox?.stop())

const tablesWith = (...traces) => tablesHolding(sandbox, traces)

const erase = (body) => sandbox.request('POST', '/v1/erasures', { reason: 'They asked.', ...body })
const refusal = (detail) => ({ status: 409, body: { code: 'erasure_refused', detail: expect.stringMatching(detail) } })

async function decide(transfer, decision, reason) {
  const [review] = await sandbox.openCases(`transfer_id=${transfer.id}`)
  await sandbox.post(`/v1/cases/${review.id}/resolve`, { decision, reason })
  return sandbox.ended(transfer.id)
}

test('an erased recipient leaves no trace, the books are untouched, and a replay pays nobody twice', async () => {
  const account = await sandbox.fundedAccount()
  const recipient = { name: 'Test Sanctioned Wanjiru', phone: '+254722987654', birth_date: '1971-03-09' }
  const traces = ['wanjiru', 'test sanctioned', '722987654', '1971-03-09']
  const labels = { reference: 'Wanjiru rent', external_id: 'wanjiru-1', metadata: { for: 'Wanjiru' } }
  const request = [
    'POST',
    '/v1/transfers',
    { account_id: account, ...order({ recipient, ...labels }) },
    { idempotencyKey: 'rent' },
  ]
  const first = await sandbox.ended((await sandbox.must(...request)).id)
  const cancelled = await sandbox.send(account, { recipient })
  await sandbox.post(`/v1/transfers/${cancelled.id}/cancel`, { reason: 'Wanjiru was paid in cash.' })
  const other = await sandbox.send(account)
  const asTyped = { recipient: { phone: '0722 987 654' } }
  expect(await erase(asTyped)).toMatchObject(refusal(`${first.id} is open`))

  await decide(first, 'approve', 'Wanjiru was born in another year.')
  expect(await erase(asTyped)).toMatchObject(refusal(`${cancelled.id} is open, or has an open case`))
  await decide(cancelled, 'reject', 'Wanjiru again.')
  await sandbox.advance(4 * year)
  expect(await erase(asTyped)).toMatchObject(refusal(/legal retention period runs until/))
  await sandbox.advance(year)
  const places = ['audit_log', 'case', 'screening', 'transfer'].map((name) => `gateway.${name}`)
  expect(await tablesWith(...traces)).toEqual(expect.arrayContaining(places))
  const [books, journals] = [await sandbox.books(), await sandbox.journals(first.id)]

  const answer = await erase({ ...asTyped, reason: 'Ms Wanjiru wrote from +254722987654.' })
  expect(answer).toMatchObject({ status: 201, body: { transfers_erased: 2 } })
  expect(await tablesWith(...traces)).toEqual([])
  expect(await sandbox.services.db.execute(sql`select from gateway.clearance`)).toHaveLength(0)
  expect((await sandbox.all('/v1/audit-log'))[0].reason).toBe('Ms [erased] wrote from [erased].')
  expect(await sandbox.ended(other.id)).toEqual(other)
  expect([await sandbox.books(), await sandbox.journals(first.id)]).toEqual([books, journals])
  expect((await sandbox.get('/v1/reconciliation')).breaks).toEqual([])

  const replay = await sandbox.request(...request)
  expect(replay.body).toMatchObject({
    id: first.id,
    status: 'completed',
    send: first.send,
    recipient: { name: '[erased]' },
  })
  expect(await sandbox.railPayouts(first.id)).toHaveLength(1)
  expect(await tablesWith(...traces)).toEqual([])
  expect((await erase(asTyped)).body.transfers_erased).toBe(0)
  const visitor = await signIn(sandbox.url, sandbox.keys.auditor)
  const [review] = await sandbox.all(`/v1/cases?transfer_id=${first.id}`)
  expect(await sandbox.get(`/v1/reviews/${review.id}`)).toMatchObject({ matches: [] })
  expect((await visitor.get(`/cases/${review.id}`)).status).toBe(200)
  expect((await visitor.get(`/transfers/${first.id}`)).text).toContain('Transfer to [erased]')
})

test('payroll drafts keep no trace of an erased recipient, whether approved, open or unreadable', async () => {
  const account = await sandbox.fundedAccount()
  const line = 'Halima Chebet,+254722555666,1500,Chebet pay\n'
  const upload = (file) =>
    sandbox.must(
      'POST',
      `/v1/batch-drafts?account_id=${account}&rail=mpesa&amount_currency=KES&name=Chebet`,
      undefined,
      { raw: file },
    )
  const file = `Pay for Chebet\nName,Phone,Amount,Reference\n${line}`
  const approved = await upload(file)
  const { batch_id: batch } = await sandbox.as('approver').post(`/v1/batch-drafts/${approved.id}/approve`, {})
  await sandbox.get(`/v1/batches/${batch}?wait=60`)
  await upload(line + line)
  await sandbox.advance(5 * year)
  const open = await upload(file)
  expect(await tablesWith('722555666')).toContain('gateway.batch_draft_row')

  expect((await erase({ recipient: { phone: '+254722555666' } })).body.transfers_erased).toBe(1)
  expect(await tablesWith('halima', 'chebet', '722555666')).toEqual([])
  expect((await sandbox.get(`/v1/batch-drafts/${open.id}`)).status).toBe('discarded')
  expect(await sandbox.all(`/v1/batch-drafts/${approved.id}/rows`)).toMatchObject([{ recipient: { name: '[erased]' } }])
  expect(await sandbox.get(`/v1/batches/${batch}/results.csv`)).toContain('[erased]')
})

test('a sender is erased once the account is empty and long unused, and can never be used again', async () => {
  const account = await sandbox.fundedAccount('500.00', { name: 'Ottoline Quarrie', birth_date: '1955-06-17' })
  const path = `/v1/accounts/${account}`
  await sandbox.must('PATCH', path, {
    name: 'Ottoline Brack',
    limits: { per_transfer: eur('1.00') },
    reason: 'Quarrie wed.',
  })
  const key = await sandbox.post('/v1/keys', { name: 'Ottoline’s app', roles: ['client'], account_id: account })
  const transfer = await sandbox.as(key.secret).send(account)
  await sandbox.as(key.secret).post(`/v1/transfers/${transfer.id}/cancel`, {})
  await decide(transfer, 'reject', 'Too much for Ottoline.')
  expect(await erase({ account_id: account })).toMatchObject(refusal('holds money'))
  await sandbox.post(`${path}/withdrawals`, eur('500.00'))
  const [{ now }, { deposit_reference }] = [await sandbox.get('/sandbox/clock'), await sandbox.get(path)]
  const credit = { amount: '500.00', name: 'O. Quarrie', text: `Ottoline ${deposit_reference}` }
  await importStatement(sandbox, { day: now.slice(0, 10), entries: [credit] })
  expect(await tablesWith('quarrie')).toContain('gateway.bank_entry')
  expect(await erase({ account_id: account })).toMatchObject(refusal('last used'))
  await sandbox.advance(5 * year)

  const compliance = await signIn(
    sandbox.url,
    (await sandbox.post('/v1/keys', { name: 'Cy', roles: ['compliance'] })).secret,
  )
  const { text } = await compliance.submit('/erasures', { account_id: account, phone: '', reason: 'Ottoline asked.' })
  expect(text).toContain('The sender is erased. Transfers erased: 1.')
  expect(await tablesWith('ottoline', 'quarrie', 'brack', '1955-06-17')).toEqual([])
  expect(await sandbox.get(path)).toMatchObject({ name: '[erased]', status: 'frozen', erased_at: expect.any(String) })
  const [update] = await sandbox.all(`/v1/audit-log?subject=${account}&action=account.update`)
  expect(update).toMatchObject({ redacted: true, detail: { after: { per_transfer: eur('1.00') } } })
  for (const request of [
    ['POST', `${path}/unfreeze`, { reason: 'Back.' }],
    ['PATCH', path, { name: 'New Name' }],
    ['POST', `${path}/deposits`, eur('1.00')],
  ])
    expect((await sandbox.request(...request)).body.code).toBe('account_frozen')
})

test('past the operator’s term, transfers and idle accounts are erased unasked, and open ones once they end', async () => {
  const account = await sandbox.fundedAccount('500.00', { name: 'Still Funded' })
  await sandbox.post('/v1/accounts', { name: 'Ignatius Idle', country: 'DE', currency: 'EUR' })
  const undecided = await sandbox.send(account, { name: 'Test Sanctioned Oduya' })
  await sandbox.send(account, { name: 'Zawadi Mutiso' })
  await sandbox.advance(6 * year)
  expect(await tablesWith('mutiso')).toEqual(['gateway.transfer'])
  await sandbox.send(account, { name: 'Baraka Younger' })
  await sandbox.advance(year + day)
  expect(await tablesWith('mutiso', 'ignatius')).toEqual([])
  for (const kept of ['oduya', 'younger', 'still funded']) expect(await tablesWith(kept)).not.toEqual([])

  await decide(undecided, 'reject', 'A true match.')
  await sandbox.advance(0)
  expect(await tablesWith('oduya')).toEqual([])
})

// After the tests that send: the list that this imports goes stale as the years pass.
test('a holder’s review delays their erasure, and leaves no trace after it', async () => {
  const { id } = await sandbox.post('/v1/accounts', { name: 'Perpetua Lindqvist', country: 'SE', currency: 'EUR' })
  const entries = ['LINDQVIST, Perpetua', 'Test Sanctioned'].map((name, index) => ({
    id: `${index + 1}`,
    type: 'person',
    names: [{ name, kind: 'primary' }],
    birthDates: [],
    programs: [],
  }))
  await sandbox.must('PUT', '/v1/sanctions-list', { entries })
  const reviews = () => sandbox.openCases('kind=holder_review')
  await expect.poll(reviews).toHaveLength(1)
  expect(await erase({ account_id: id })).toMatchObject(refusal('under review'))
  await sandbox.post(`/v1/cases/${(await reviews())[0].id}/resolve`, {
    decision: 'approve',
    reason: 'Not this Lindqvist.',
  })
  await sandbox.advance(5 * year)
  expect((await erase({ account_id: id })).status).toBe(201)
  expect(await tablesWith('perpetua', 'lindqvist')).toEqual([])
  expect(await sandbox.services.db.execute(sql`select from gateway.clearance`)).toHaveLength(0)
})

test.each([
  [{}, 'recipient'],
  [{ recipient: {} }, 'recipient'],
  [{ recipient: { name: 'Only A Name' } }, 'recipient'],
  [{ recipient: { phone: '12' } }, 'recipient'],
  [{ account_id: `acct_${'0'.repeat(32)}` }, 'account_id'],
])('%j is refused, naming %s', async (body, field) => {
  expect(await erase(body)).toMatchObject({ status: 422, body: { errors: [{ field }] } })
})
