import { parse } from 'csv-parse/sync'
import { sql } from 'drizzle-orm'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { signIn } from './console/visitor.ts'
import { eur } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'

let sandbox, key, backend, account, author
beforeAll(async () => {
  sandbox = await startTestSandbox()
  key = await sandbox.post('/v1/keys', { name: 'Backend', roles: ['client', 'funding'] })
  author = { id: key.id, name: 'Backend' }
  backend = sandbox.as(key.secret)
  account = await backend.fundedAccount('10000.00', { name: 'Lena Vogt' })
})
afterAll(() => sandbox?.stop())

const log = (query) => sandbox.all(`/v1/audit-log?${new URLSearchParams(query)}`)

test('a deposit and a withdrawal name the key that booked them, whoever repeats the request', async () => {
  for (const kind of ['deposits', 'withdrawals']) {
    const request = ['POST', `/v1/accounts/${account}/${kind}`, eur('5.00'), { idempotencyKey: kind }]
    expect((await backend.request(...request)).body.created_by).toEqual(author)
    expect((await sandbox.request(...request)).body.created_by).toEqual(author)
  }
})

test('a change is logged with the values before and after, and a client’s reason for cancelling is kept', async () => {
  await backend.must('PATCH', `/v1/accounts/${account}`, { name: 'Lena Brandt', country: 'DE' })
  await sandbox.must('PATCH', `/v1/accounts/${account}`, { limits: { per_day: eur('900.00') } })
  expect((await log({ subject: account, action: 'account.update' })).map(({ detail }) => detail)).toEqual([
    { before: { per_day: null }, after: { per_day: eur('900.00') } },
    { before: { name: 'Lena Vogt' }, after: { name: 'Lena Brandt' } },
  ])
  const { id } = await backend.send(account, { name: 'Test Sanctioned' })
  await backend.post(`/v1/transfers/${id}/cancel`, { reason: 'Sent by mistake.' })
  expect(await log({ subject: id })).toMatchObject([{ key_id: key.id, reason: 'Sent by mistake.' }])
})

test('the log is filtered by key and date, and exported with users’ text as text', async () => {
  const { now } = await sandbox.advance(60)
  await sandbox.post(`/v1/accounts/${account}/freeze`, { reason: '=HYPERLINK("x"), twice' })
  expect(await log({ from: now })).toMatchObject([{ action: 'account.freeze', detail: { after: { frozen: true } } }])
  expect(await log({ until: now, action: 'account.freeze' })).toEqual([])
  expect(new Set((await log({ key_id: key.id })).map(({ actor }) => actor))).toEqual(new Set(['Backend']))

  const file = await sandbox.as('auditor').get(`/v1/audit-log/export?subject=${account}`)
  const rows = parse(file, { columns: true })
  expect(rows.map(({ id }) => id)).toEqual((await log({ subject: account })).map(({ id }) => id))
  expect(rows[0].reason).toBe(`'=HYPERLINK("x"), twice`)
  expect(JSON.parse(rows[0].detail)).toEqual({ before: { frozen: false }, after: { frozen: true } })

  const auditor = await signIn(sandbox.url, sandbox.keys.auditor)
  expect((await auditor.get(`/audit-log/export?subject=${account}&action=`)).html).toBe(file)
  expect((await auditor.get('/audit-log?action=account.deposit')).text).not.toContain('HYPERLINK')
})

test('an entry can lose text to an erasure, and can never gain any', async () => {
  const edit = (change) => sandbox.services.db.execute(sql.raw(`update gateway.audit_log set ${change}`))
  for (const change of [
    'reason = null',
    "redacted = true, reason = 'Forged'",
    "redacted = true, actor = 'Another'",
    `redacted = true, detail = '{"forged": 1}'`,
  ])
    await expect(edit(change)).rejects.toMatchObject({ cause: { message: expect.stringContaining('append-only') } })
  await edit('redacted = true, reason = null')
  expect((await log({ action: 'account.freeze' }))[0]).toMatchObject({ reason: null, redacted: true })
})
