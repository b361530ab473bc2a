import { sql } from 'drizzle-orm'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { eur, order } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'

let sandbox
beforeAll(async () => {
  sandbox = await startTestSandbox()
})
afterAll(() => sandbox.stop())

const newKey = (fields) => sandbox.post('/v1/keys', { name: 'A test', roles: ['client'], ...fields })

async function operations() {
  const { paths } = await sandbox.get('/openapi.json')
  return Object.entries(paths).flatMap(([path, item]) =>
    Object.keys(item).map((method) => `${method.toUpperCase()} ${path}`),
  )
}

/** The operations that a key gets past the door of. An unknown query field stops each before it can do anything. */
async function openTo(key) {
  const open = []
  for (const operation of await operations()) {
    const [method, path] = operation.split(' ')
    const { status } = await sandbox.as(key).request(method, `${path.replace('{id}', 'x')}?stop=here`)
    if (status !== 401 && status !== 403) open.push(operation)
  }
  return open
}

test('nothing is open without a live key', async () => {
  const { id, secret } = await newKey({})
  expect((await sandbox.as(secret).request('GET', '/v1/accounts')).status).toBe(200)
  await sandbox.post(`/v1/keys/${id}/revoke`)
  expect([await openTo(secret), await openTo('nonsense')]).toEqual([[], []])
})

test('an auditor reads everything and changes nothing, and an operator does everything', async () => {
  const all = await operations()
  expect(await openTo('operator')).toEqual(all)
  expect(await openTo('auditor')).toEqual(all.filter((operation) => /^GET |screenings$/.test(operation)))
})

test('a client sees no cases, screening, books or keys, and cannot freeze or set rates or limits', async () => {
  const open = await openTo('client')
  expect(open).toContain('POST /v1/transfers')
  expect(
    open.filter((operation) =>
      /cases|screenings|sanctions|audit|ledger|reconciliation|keys|freeze|PUT/.test(operation),
    ),
  ).toEqual([])
  const limits = { per_day: eur('1.00') }
  expect(
    (await sandbox.as('client').request('PATCH', `/v1/accounts/${await sandbox.fundedAccount()}`, { limits })).status,
  ).toBe(403)
})

test('a bound key can only quote, send and read for its account', async () => {
  const [own, other] = [await sandbox.fundedAccount(), await sandbox.fundedAccount()]
  const { secret } = await newKey({ account_id: own })
  const bound = sandbox.as(secret)
  expect((await openTo(secret)).filter((operation) => !operation.startsWith('GET'))).toEqual([
    'POST /v1/quotes',
    'POST /v1/name-checks',
    'POST /v1/recipients',
    'POST /v1/recipients/import',
    'PATCH /v1/recipients/{id}',
    'DELETE /v1/recipients/{id}',
    'POST /v1/recipients/{id}/name-check',
    'POST /v1/transfers',
    'POST /v1/batches',
    'POST /v1/transfers/{id}/cancel',
    'POST /v1/batches/{id}/cancel',
    'POST /v1/batch-drafts',
    'POST /v1/batch-drafts/{id}/remove-rows',
    'POST /v1/batch-drafts/{id}/discard',
    'POST /v1/batches/{id}/retry',
    'POST /v1/batches/{id}/repeat',
  ])

  const mine = await bound.send(own)
  const batch = await sandbox.post('/v1/batches', { account_id: other, transfers: [order()] })
  const [theirs] = batch.transfer_ids
  const paths = [
    `accounts/${other}`,
    `accounts/${other}/statement`,
    `transfers/${theirs}`,
    `transfers/${theirs}/journals`,
    `transfers/${theirs}/sender`,
    `batches/${batch.id}`,
  ]
  for (const path of paths) expect((await bound.request('GET', `/v1/${path}`)).status).toBe(404)
  for (const path of [`transfers/${theirs}`, `batches/${batch.id}`])
    expect((await bound.request('POST', `/v1/${path}/cancel`)).status).toBe(404)
  expect((await bound.request('POST', '/v1/transfers', { account_id: other, ...order() })).status).toBe(403)

  expect(await bound.all('/v1/accounts')).toMatchObject([{ id: own }])
  expect(await bound.all('/v1/transfers')).toMatchObject([{ id: mine.id }])
  expect([
    await bound.all(`/v1/transfers?account_id=${other}`),
    await bound.all(`/v1/transfers?batch_id=${batch.id}`),
  ]).toEqual([[], []])
  expect(new Set((await bound.all('/v1/events')).map((event) => event.data.id))).toEqual(new Set([mine.id]))
})

test('keys are stored hashed', async () => {
  const { secret } = await newKey({})
  const rows = await sandbox.services.db.execute(sql`select * from gateway.api_key, gateway.audit_log`)
  expect(rows.length).toBeGreaterThan(0)
  expect(JSON.stringify(rows)).not.toContain(secret.slice(-20))
})

test('past its rate a key is refused with Retry-After, and other keys are not', async () => {
  const slow = sandbox.as((await newKey({ requests_per_second: 2 })).secret)
  const answers = await Promise.all(Array.from({ length: 30 }, () => slow.request('GET', '/v1/chain')))
  const refused = answers.find(({ status }) => status === 429)
  expect(refused.body.code).toBe('rate_limited')
  expect(refused.headers.get('retry-after')).toBe('1')
  expect((await sandbox.request('GET', '/v1/chain')).status).toBe(200)
  await expect.poll(async () => (await slow.request('GET', '/v1/chain')).status).toBe(200)
})

test('an operator’s actions are logged with who and why, and the log cannot be edited', async () => {
  const account = await sandbox.as('client').fundedAccount()
  const { id, secret } = await newKey({ name: 'Night shift', roles: ['operator'] })
  await sandbox.as(secret).post(`/v1/accounts/${account}/freeze`, { reason: 'Court order 17.' })
  expect((await sandbox.all('/v1/audit-log')).filter((entry) => entry.subject === account)).toMatchObject([
    { actor: 'Night shift', key_id: id, action: 'account.freeze', reason: 'Court order 17.' },
    { actor: 'sandbox client', action: 'account.deposit' },
    { actor: 'sandbox client', action: 'account.create' },
  ])
  for (const edit of [
    "update gateway.audit_log set reason = ''",
    'delete from gateway.audit_log',
    'truncate gateway.audit_log',
  ]) {
    await expect(sandbox.services.db.execute(sql.raw(edit))).rejects.toMatchObject({
      cause: { message: expect.stringContaining('append-only') },
    })
  }
})
