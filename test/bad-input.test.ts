import { sql } from 'drizzle-orm'
import fc from 'fast-check'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { eur, order } from './support/api.ts'
import { startTestSandbox } from './support/sandbox.ts'

let sandbox
let account
beforeAll(async () => {
  sandbox = await startTestSandbox()
  account = await sandbox.fundedAccount()
})
afterAll(() => sandbox.stop())

async function stored() {
  const tables = [
    'gateway.transfer',
    'gateway.account',
    'gateway.quote',
    'gateway.request',
    'ledger.journal',
    'ledger.hold',
  ]
  const [counts] = await sandbox.services.db.execute(
    sql.raw(`select array[${tables.map((table) => `(select count(*) from ${table})`)}]`),
  )
  return counts
}

async function refusal(method, path, body?, options?) {
  const before = await stored()
  const answer = await sandbox.request(method, path.replace('ACCOUNT', account), body, options)
  expect(answer.headers.get('content-type')).toBe('application/problem+json')
  expect(await stored()).toEqual(before)
  return { ...answer.body, field: answer.body.errors[0]?.field }
}

/** A copy of `body` with the value at a dotted path replaced. */
function withValue(body, path, value) {
  const [name, ...rest] = path.split('.')
  return Object.assign(structuredClone(body), {
    [name]: rest.length > 0 ? withValue(body[name], rest.join('.'), value) : value,
  })
}

test.each([
  ['quote.send.amount', 100, 'invalid_request', /as a string/],
  ['quote.send.amount', '1e2', 'invalid_request', /no sign, exponent/],
  ['quote.send.amount', '-100.00', 'invalid_request', /no sign/],
  ['quote.send.amount', '100.001', 'invalid_request', /at most 2 decimals/],
  ['quote.send.amount', '1,000.00', 'invalid_request', /comma/],
  ['quote.send.amount', '9'.repeat(30), 'amount_too_large', /Send .* or less/],
  ['quote.send.amount', undefined, 'invalid_request', /either send.amount or receive/],
  ['quote.send.currency', 'XYZ', 'invalid_request', /EUR, GBP, USD/],
  ['quote.send.currency', 'GBP', 'invalid_request', /account holds EUR/],
  ['quote.rail', 'pigeon', 'invalid_request', /mpesa/],
  ['recipient.name', 'Ami\0na', 'invalid_request', /NUL/],
  ['recipient.name', 'Ami\ud800na', 'invalid_request', /lone surrogate/],
  ['recipient.name', '  ', 'invalid_request', /blank/],
  ['recipient.name', 'a'.repeat(201), 'invalid_request', /at most 200/],
  ['recipient.name', '习近平', 'invalid_recipient', /Latin spelling/],
  ['recipient.phone', '2.54708E+11', 'invalid_recipient', /spreadsheet/],
  ['recipient.phone', 254712345678, 'invalid_request', /as a string/],
  ['recipient.phone', undefined, 'invalid_recipient', /./],
  ['recipient.iban', 'DE89370400440532013000', 'invalid_recipient', /./],
  ['recipient.birth_date', '1990-02-30', 'invalid_request', /YYYY-MM-DD/],
  ['recipient.nickname', 'Mina', 'invalid_request', /no such field/],
  ['reference', 'x'.repeat(101), 'invalid_request', /at most 100/],
  ['metadata', { 'a\0': 'b' }, 'invalid_request', /NUL/],
  ['account_id', 'acct_1', 'invalid_request', /acct_/],
  ['account_id', `acct_${'0'.repeat(32)}`, 'invalid_request', /no such account/],
  ['quote_id', `quote_${'0'.repeat(32)}`, 'invalid_request', /not both/],
])('a transfer with %s = %j is refused with the field and the remedy', async (field, value, code, remedy) => {
  const body = withValue({ account_id: account, ...order() }, field, value)
  expect(await refusal('POST', '/v1/transfers', body)).toMatchObject({
    status: 422,
    code,
    field: expect.stringContaining(field),
    detail: expect.stringMatching(remedy),
  })
})

test.each([
  ['{"name": "Lena', 400, 'malformed_json'],
  ['name=Lena&country=DE', 400, 'malformed_json'],
  ['', 422, 'invalid_request'],
  ['null', 422, 'invalid_request'],
  ['['.repeat(30_000) + ']'.repeat(30_000), 422, 'invalid_request'],
  [Buffer.from('{"name":"Müller","country":"DE","currency":"EUR"}', 'latin1'), 422, 'invalid_request'],
  [JSON.stringify({ name: 'x'.repeat(70_000) }), 413, 'body_too_large'],
])('body %# is refused with %d %s', async (raw, status, code) => {
  expect(await refusal('POST', '/v1/accounts', undefined, { raw })).toMatchObject({ status, code })
})

test('a blank birth date is none, and a bad one gives one error', async () => {
  const body = (date) => withValue({ account_id: account, ...order() }, 'recipient.birth_date', date)
  const { id } = await sandbox.post('/v1/transfers', body(' '))
  expect((await sandbox.ended(id)).recipient).not.toHaveProperty('birth_date')
  const holder = { name: 'Lena', country: 'DE', currency: 'EUR', birth_date: '' }
  expect(await sandbox.post('/v1/accounts', holder)).toMatchObject({ birth_date: null })
  expect((await sandbox.request('POST', '/v1/transfers', body('31/01/1990'))).body.errors).toHaveLength(1)
})

test('a transfer shows its text as the rail gets it, and a reference is measured that way', async () => {
  const recipient = { name: `Müller & Söhne\n${'x'.repeat(70)}`, iban: 'DE89370400440532013000' }
  const body = { ...withValue(order(), 'quote.rail', 'sepa_instant'), account_id: account, recipient }
  const { id } = await sandbox.post('/v1/transfers', { ...body, reference: 'März 🎂 #1' })
  expect(await sandbox.ended(id)).toMatchObject({
    recipient,
    sent_as: { name: `Muller + Sohne ${'x'.repeat(55)}`, reference: 'Marz 1' },
  })
  expect(await refusal('POST', '/v1/transfers', { ...body, reference: 'щ'.repeat(36) })).toMatchObject({
    field: 'reference',
    detail: expect.stringMatching(/at most 140 characters, and this has 144/),
  })
})

test('a body with a byte order mark reads as one without', async () => {
  const raw = `\uFEFF${JSON.stringify({ name: 'Müller', country: ' de', currency: 'EUR' })}`
  expect(await sandbox.post('/v1/accounts', undefined, { raw })).toMatchObject({ name: 'Müller', country: 'DE' })
})

test.each([
  ['GET', '/v1/transfers?limit=1001', 422, 'limit'],
  ['GET', '/v1/transfers?cursor=%00', 422, 'cursor'],
  ['GET', '/v1/transfers?external_id=%00', 422, 'external_id'],
  ['GET', '/v1/transfers?created_after=yesterday', 422, 'created_after'],
  ['GET', '/v1/transfers?created_after=0000-01-01', 422, 'created_after'],
  ['GET', '/v1/transfers?staus=completed', 422, 'staus'],
  ['GET', '/v1/transfers/%00', 404, undefined],
  ['GET', `/v1/cases/case_${'9'.repeat(30)}`, 404, undefined],
  ['GET', '/v2/transfers', 404, undefined],
  ['DELETE', '/v1/accounts/ACCOUNT', 405, undefined],
])('%s %s is refused', async (method, path, status, field) => {
  expect(await refusal(method, path)).toMatchObject({ status, field })
})

test('money does not move without an idempotency key, or in amounts of nothing or of everything', async () => {
  const deposit = (body, options?) => refusal('POST', '/v1/accounts/ACCOUNT/deposits', body, options)
  expect(await deposit(eur('1.00'), { idempotencyKey: null })).toMatchObject({ status: 400, field: 'Idempotency-Key' })
  expect(await deposit(eur('1.00'), { idempotencyKey: 'k'.repeat(256) })).toMatchObject({
    status: 422,
    field: 'Idempotency-Key',
  })
  expect(await deposit(eur('0.00'))).toMatchObject({ code: 'amount_too_small' })
  expect(await deposit(eur('9'.repeat(20)))).toMatchObject({ code: 'amount_too_large' })
  expect(await deposit({ amount: '1.00', currency: 'GBP' })).toMatchObject({ field: 'currency' })
})

test('whatever is put in any field of any body, the answer is never a 500', async () => {
  const party = { type: 'person', birth_date: '1990-01-01' }
  const labels = { external_id: 'x', metadata: { a: 'b' } }
  const row = { ...withValue(order(labels), 'recipient', { ...order().recipient, ...party }), reference: 'r' }
  const bodies = [
    [
      'POST',
      '/v1/accounts',
      { name: 'Lena', country: 'DE', currency: 'EUR', ...party, ...labels, limits: { per_day: eur('1.00') } },
    ],
    ['POST', '/v1/quotes', { rail: 'mpesa', send: { currency: 'EUR' }, receive: { amount: '500', currency: 'KES' } }],
    ['POST', '/v1/transfers', { account_id: account, ...row }],
    ['POST', '/v1/batches', { account_id: account, transfers: [row], max_send: eur('500.00'), dry_run: false }],
    ['POST', '/v1/screenings', { name: 'Lena', ...party }],
    ['PUT', '/v1/rates', { base: 'USD', timestamp: 1, rates: { EUR: 0.86 } }],
  ]
  const pathsIn = (value) =>
    typeof value === 'object'
      ? Object.keys(value).flatMap((name) => [name, ...pathsIn(value[name]).map((path) => `${name}.${path}`)])
      : []
  const nasty = [
    null,
    0,
    -1,
    1e308,
    '',
    '\0',
    '\ud800',
    '{"}\\',
    '1.2.3',
    '9'.repeat(39),
    'constructor',
    [],
    {},
    true,
    '0001-01-01',
  ]
  const values = [...nasty, ...fc.sample(fc.jsonValue({ stringUnit: 'binary' }), { seed: 1, numRuns: 5 })]
  const failures = []
  for (const [method, route, body] of bodies) {
    for (const path of pathsIn(body)) {
      const answers = await Promise.all(
        values.map((value) => sandbox.request(method, route, withValue(body, path, value))),
      )
      failures.push(...values.filter((_, index) => answers[index].status >= 500).map((value) => [route, path, value]))
    }
  }
  expect(failures).toEqual([])
})
