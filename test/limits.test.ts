import { once } from 'node:events'
import { request as httpRequest } from 'node:http'
import { createClient } from 'causeway-gateway'
import { sql } from 'drizzle-orm'
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { signIn } from './console/visitor.ts'
import { apiAt, order } from './support/api.ts'
import { startReceiver } from './support/receiver.ts'
import { startTestSandbox } from './support/sandbox.ts'

let sandbox
let account
beforeAll(async () => {
  sandbox = await startTestSandbox()
  account = await sandbox.fundedAccount()
})
afterAll(() => sandbox.stop())

const fields = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`k${index}`, 1]))
const batch = (transfers, more?) => sandbox.request('POST', '/v1/batches', { account_id: account, transfers, ...more })
const boundKey = async (id) => sandbox.post('/v1/keys', { name: 'App', roles: ['client'], account_id: id })

test.each([
  ['a row with very many fields', () => [order({ metadata: fields(1_001) })], 422, /^transfers.0.metadata: /],
  ['very many fields in all', () => Array(2_000).fill(order(fields(140))), 413, /262144 JSON values/],
  ['deep nesting', () => [JSON.parse('['.repeat(40) + ']'.repeat(40))], 422, /32 levels/],
  ['a very long name for a field', () => [order({ metadata: { ['k'.repeat(1e6)]: 1 } })], 422, /at most 40/],
])('a batch with %s gets a short refusal', async (_, rows, status, detail) => {
  const answer = await batch(rows())
  expect(answer).toMatchObject({ status, body: { detail: expect.stringMatching(detail) } })
  expect(JSON.stringify(answer.body).length).toBeLessThan(1_000)
})

test('the fullest batch that the schemas allow is within the limit on values', async () => {
  const recipient = { name: 'A', type: 'person', birth_date: '1990-01-01', sort_code: '', account_number: '' }
  const quote = { rail: 'faster_payments', send: { currency: 'EUR' }, receive: { amount: '9.00', currency: 'GBP' } }
  const row = { quote, recipient, reference: 'r', external_id: 'x', metadata: fields(20) }
  expect((await batch(Array(5_000).fill(row))).body.code).toBe('invalid_recipient')
})

test('a refusal stops at 100 errors, and a dry run still names every faulty row', async () => {
  const badPhone = { ...order(), recipient: { name: 'Amina Otieno', phone: '12' } }
  const { body } = await batch(Array(600).fill(badPhone))
  expect(body).toMatchObject({ code: 'invalid_recipient', detail: expect.stringContaining('stopped at row 99') })
  expect(body.errors).toHaveLength(100)

  const { errors } = (await batch(Array(600).fill(order(fields(30))), { dry_run: true })).body
  expect(new Set(errors.map(({ row }) => row)).size).toBe(600)
  expect(errors).toHaveLength(500 * 10 + 100)
})

test('past 5,000 errors, a draft names each faulty line once', async () => {
  const raw = `name,phone,amount,reference\n${'#N/A,#N/A,#N/A,#N/A\n'.repeat(1_300)}`
  const path = `/v1/batch-drafts?account_id=${account}&rail=mpesa&amount_currency=KES`
  const { errors } = await sandbox.post(path, undefined, { raw })
  expect([errors.length, new Set(errors.map(({ line }) => line)).size]).toEqual([5_050, 1_300])
})

test.each([
  ['very many fields', fields(100)],
  ['a very long field', { sheet: 'a'.repeat(70_000) }],
])('a console upload with %s is refused, though its file may be large', async (_, more) => {
  const visitor = await signIn(sandbox.url, sandbox.keys.operator)
  async function upload(given) {
    const body = new FormData()
    for (const [name, value] of Object.entries({ account_id: account, ...given })) body.set(name, `${value}`)
    body.set('file', new Blob([`name,phone,amount${`\n${' '.repeat(999)}`.repeat(70)}`]), 'wages.csv')
    return (await visitor.get('/drafts', { method: 'POST', body, headers: { origin: sandbox.url } })).status
  }
  expect([await upload(more), await upload({})]).toEqual([413, 303])
})

test('unfinished uploads use up only their own key’s share, and give it back when they are dropped', async () => {
  const slow = await boundKey(account)
  const begin = (headers) => {
    const request = httpRequest(`${sandbox.url}/v1/batches`, {
      method: 'POST',
      headers: { authorization: `Bearer ${slow.secret}`, ...headers },
    })
    request.on('error', () => {}).write('{')
    return request
  }
  const unfinished = Array.from({ length: 9 }, () => begin({ 'content-length': 8 * 1024 * 1024 }))
  const large = { account_id: account, dry_run: true, transfers: Array(600).fill(order()) }
  const asSlow = async () => (await apiAt(sandbox.url, slow.secret).request('POST', '/v1/batches', large)).status
  const [ninth] = await Promise.race(unfinished.map((request) => once(request, 'response')))
  expect([ninth.statusCode, await asSlow()]).toEqual([429, 429])
  expect((await sandbox.request('POST', '/v1/batches', large)).status).toBe(200)

  for (const request of unfinished) request.destroy()
  await expect.poll(asSlow).toBe(200)

  const ofNoStatedLength = begin({})
  ofNoStatedLength.write(Buffer.alloc(8 * 1024 * 1024, ' '))
  expect((await once(ofNoStatedLength, 'response'))[0].statusCode).toBe(413)
  ofNoStatedLength.destroy()
})

test('a bound key can spend its own quote, and not another key’s', async () => {
  const bound = sandbox.as((await boundKey(account)).secret)
  const { quote, recipient } = order()
  async function spend(asker) {
    const { id } = await asker.post('/v1/quotes', quote)
    return (await bound.request('POST', '/v1/transfers', { account_id: account, quote_id: id, recipient })).status
  }
  expect([await spend(sandbox), await spend(bound)]).toEqual([422, 202])
})

test('a bound key’s cursors show no position, and it cannot try a plain one', async () => {
  const own = await sandbox.fundedAccount()
  const [bound, other] = [sandbox.as((await boundKey(own)).secret), sandbox.as((await boundKey(account)).secret)]
  const saved = (await sandbox.get('/v1/events?limit=1000')).next_cursor
  const sent = [await sandbox.send(own), await sandbox.send(own)]

  const first = await bound.get('/v1/transfers?limit=1')
  expect(first.next_cursor).toMatch(/^cur_/)
  expect((await bound.get(`/v1/transfers?cursor=${first.next_cursor}`)).data).toMatchObject([{ id: sent[0].id }])
  expect((await other.request('GET', `/v1/transfers?cursor=${first.next_cursor}`)).status).toBe(422)

  const plain = await bound.request('GET', `/v1/events?cursor=${saved}`)
  expect(plain).toMatchObject({ status: 422, body: { detail: expect.stringContaining('begins with cur_') } })
  const { data, next_cursor: end } = await bound.get('/v1/events')
  expect([data.length, end]).toEqual([4, expect.stringMatching(/^cur_/)])
  expect(await bound.get(`/v1/events?cursor=${end}`)).toEqual({ data: [], next_cursor: end })

  const client = createClient({ url: sandbox.url, key: (await boundKey(own)).secret })
  const { event, cursor } = (await client.events.follow().next()).value
  expect([event, (await client.events.follow({ cursor }).next()).value.event]).toEqual([data[0], data[0]])
})

test('all who wait share their looks at the database, and see what another process has finished', async () => {
  const { db, untilAtRest } = sandbox.services
  const { id } = await sandbox.submit(account, { name: 'Test Pending' })
  const [{ sequence }] = await db.execute(sql`select sequence::int from gateway.transfer where id = ${id.slice(3)}`)
  const statements = vi.spyOn(db, 'execute')
  const looks = () =>
    statements.mock.calls.filter(([query]) => db.dialect.sqlToQuery(query).sql.includes('select place')).length
  let ended = 0
  for (let count = 0; count < 500; count++) untilAtRest({ first: sequence, last: sequence }, 60_000).then(() => ended++)
  await expect.poll(looks).toBeGreaterThan(2)
  expect([ended, looks() < 50]).toEqual([0, true])

  vi.spyOn(sandbox.services.signals, 'emit').mockReturnValue(false)
  await sandbox.advance(3_700)
  await expect.poll(() => ended).toBe(500)
})

test('an endpoint that falls behind shows in a case and in the metrics, until it catches up', async () => {
  const receiver = await startReceiver(() => 500)
  const webhook = await sandbox.post('/v1/webhooks', { url: receiver.url, events: ['transfer.completed'] })
  const cases = () => sandbox.openCases('kind=webhook_backlog')
  await sandbox.send(account)
  await sandbox.advance(600)
  expect(await cases()).toEqual([])
  await sandbox.advance(1_000)
  expect(await cases()).toMatchObject([{ evidence: { webhook_id: webhook.id, pending: 1 } }])
  expect(await sandbox.get('/metrics')).toMatch(/webhook_pending 1\n.*webhook_age_seconds 1\d{3}\b/s)

  receiver.answer = () => 204
  await sandbox.advance(86_400)
  expect(await cases()).toEqual([])
})
