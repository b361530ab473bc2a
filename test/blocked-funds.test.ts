import { afterAll, beforeAll, expect, test } from 'vitest'
import { signIn } from './console/visitor.ts'
import { eur, order } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'

const listed = { name: 'Test Sanctioned' }
const reason = 'The passport is the listed one.'
let sandbox, first, second

beforeAll(async () => {
  sandbox = await startTestSandbox({ policy: { legalRetentionMs: 0 } })
  const person = async (name) => (await sandbox.post('/sandbox/keys', { name, roles: ['compliance'] })).secret
  ;[first, second] = [await person('Ada'), await person('Ben')]
})
afterAll(() => sandbox?.stop())

const caseOf = async ({ id }, kind) => (await sandbox.openCases(`kind=${kind}&transfer_id=${id}`))[0]
const resolve = ({ id }, decision, key = first) =>
  sandbox.as(key).request('POST', `/v1/cases/${id}/resolve`, { decision, reason })
const available = async (account) => (await sandbox.balance(account)).available.amount

async function blocked(account) {
  const transfer = await sandbox.send(account, listed)
  await resolve(await caseOf(transfer, 'review'), 'block')
  return sandbox.ended(transfer.id)
}

test('blocked money is owed to customers, hidden from treasury’s cases, and released only by two people', async () => {
  const account = await sandbox.fundedAccount('500.00')
  const transfer = await blocked(account)
  expect(transfer).toMatchObject({ status: 'rejected', failure: { code: 'screening_rejected' } })
  expect(await available(account)).toBe('400.00')
  expect((await sandbox.books())['liabilities:blocked EUR']).toBe('-100.00')
  expect((await sandbox.get('/v1/reports/safeguarding')).owed).toEqual(eur('500.00'))
  expect(await sandbox.get('/v1/ledger/export?format=hledger')).toContain('liabilities:blocked  -100.00 EUR')
  const shown = [transfer, await sandbox.journals(transfer.id), await sandbox.get(`/v1/accounts/${account}/statement`)]
  expect(JSON.stringify(shown).replaceAll(listed.name, '')).not.toMatch(/sanction|match|passport/i)

  const item = await caseOf(transfer, 'funds_blocked')
  const treasury = (await sandbox.post('/sandbox/keys', { name: 'Cy', roles: ['treasury'] })).secret
  expect((await resolve(item, 'release', treasury)).status).toBe(403)
  expect(item).toMatchObject({ allowed_decisions: ['release'], evidence: { blocked: eur('100.00') } })
  expect((await resolve(item, 'release')).body).toMatchObject({
    status: 'open',
    allowed_decisions: ['release', 'keep'],
  })
  expect((await resolve(item, 'release')).body.code).toBe('own_work')
  await resolve(item, 'keep', second)

  await resolve(item, 'release', 'operator')
  const made = await sandbox.post('/v1/keys', { name: 'Made', roles: ['compliance'] })
  expect((await resolve(item, 'release', made.secret)).body.code).toBe('own_work')
  expect(await available(account)).toBe('400.00')
  expect((await resolve(item, 'release', second)).body.status).toBe('resolved')
  expect((await resolve(item, 'release')).body.code).toBe('case_closed')
  expect(await available(account)).toBe('500.00')
})

test('only a match or a flag can be blocked, also among many', async () => {
  const account = await sandbox.fundedAccount()
  await sandbox.must('PATCH', `/v1/accounts/${account}`, { limits: { per_transfer: eur('100.00') }, reason })
  const match = await sandbox.send(account, listed)
  const flagged = await sandbox.send(account, { recipient: { name: 'Amina Otieno', phone: match.recipient.phone } })
  const large = await sandbox.send(account, { amount: '200.00' })
  const ids = await Promise.all([match, flagged, large].map(async (each) => (await caseOf(each, 'review')).id))
  const answer = await sandbox.post('/v1/review-decisions', { ids, decision: 'block', reason })
  expect(answer).toMatchObject({ decided: ids.slice(0, 2), refused: [{ id: ids[2], code: 'invalid_request' }] })
})

test('a cancel does not escape a block, which takes what the account still has', async () => {
  const account = await sandbox.fundedAccount('100.00')
  const transfer = await sandbox.send(account, listed)
  await sandbox.post(`/v1/transfers/${transfer.id}/cancel`)
  await sandbox.ended(transfer.id)
  await sandbox.post(`/v1/accounts/${account}/withdrawals`, eur('100.00'))
  const review = await caseOf(transfer, 'review')
  expect((await resolve(review, 'block')).body.code).toBe('decision_refused')

  await sandbox.post(`/v1/accounts/${account}/deposits`, eur('70.00'))
  expect((await resolve(review, 'block')).body.decisions[0].note).toContain('no longer had the other 30.00 EUR')
  expect(await available(account)).toBe('0.00')
  expect((await caseOf(transfer, 'funds_blocked')).evidence.blocked).toEqual(eur('70.00'))
})

test('neither an erasure nor an adjustment reaches blocked money', async () => {
  const account = await sandbox.fundedAccount('100.00')
  const { recipient } = await blocked(account)
  for (const whom of [{ account_id: account }, { recipient: { phone: recipient.phone } }])
    expect((await sandbox.request('POST', '/v1/erasures', { ...whom, reason })).body.code).toBe('erasure_refused')
  const entries = [
    { account: 'liabilities:blocked', direction: 'debit', ...eur('100.00') },
    { account: `liabilities:customer:${account}`, direction: 'credit', ...eur('100.00') },
  ]
  const { body } = await sandbox.request('POST', '/v1/adjustments', { entries, reason })
  expect(JSON.stringify(body)).toContain('Only compliance releases')
})

test('a blocked row is not retried until it is released, and the console says where its money is', async () => {
  const account = await sandbox.fundedAccount()
  const batch = await sandbox.post('/v1/batches', { account_id: account, transfers: [order(listed)] })
  await sandbox.get(`/v1/batches/${batch.id}?wait=60`)
  const [transfer] = await sandbox.all(`/v1/transfers?batch_id=${batch.id}`)
  const [ada, ben] = await Promise.all([first, second].map((key) => signIn(sandbox.url, key)))
  await ada.submit(`/cases/${(await caseOf(transfer, 'review')).id}`, { decision: 'block', reason })
  await sandbox.ended(transfer.id)

  const retry = () => sandbox.request('POST', `/v1/batches/${batch.id}/retry`, { include: ['rejected'] })
  expect((await retry()).body).toMatchObject({ code: 'nothing_to_retry', detail: expect.stringContaining('withheld') })
  expect(await sandbox.get(`/v1/batches/${batch.id}/results.csv`)).toMatch(/,no,.*Its refund is withheld/)
  expect((await ada.get(`/transfers/${transfer.id}`)).text).toContain('is withheld from the sender')
  expect((await ada.get(`/batches/${batch.id}`)).text).not.toContain('has the money back')

  const path = `/cases/${(await caseOf(transfer, 'funds_blocked')).id}`
  expect((await ada.submit(path, { decision: 'release', reason })).text).toContain('until a second person')
  await ben.submit(path, { decision: 'release', reason })
  expect((await retry()).status).toBe(201)
})

test('a match on the sender freezes them, with a line in the audit log', async () => {
  const account = await sandbox.fundedAccount('300.00', listed)
  const transfers = [await sandbox.send(account), await sandbox.send(account)]
  await resolve(await caseOf(transfers[0], 'review'), 'reject')
  await resolve(await caseOf(transfers[1], 'review'), 'block')
  for (const { id } of transfers) expect((await sandbox.ended(id)).status).toBe('rejected')
  expect(await sandbox.get(`/v1/accounts/${account}`)).toMatchObject({
    status: 'frozen',
    balance: { posted: eur('200.00') },
  })
  expect(await sandbox.all(`/v1/audit-log?subject=${account}&action=account.freeze`)).toMatchObject([{ reason }])
})

test('blocked money is no break, and no obstacle to the month’s close', async () => {
  expect(await sandbox.get('/v1/reconciliation')).toMatchObject({ breaks: [] })
  const month = sandbox.clock.now().toISOString().slice(0, 7)
  await sandbox.advance(33 * 86_400)
  const { body } = await sandbox.request('POST', `/v1/periods/${month}/close`)
  expect(body.errors.map(({ field }) => field)).toEqual(['statements'])
})
