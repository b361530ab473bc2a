import { once } from 'node:events'
import { request as httpRequest } from 'node:http'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { apiAt, order } from './support/api.ts'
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
const boundKey = async (id) => sandbox.post('/v1/keys', { name: 'App', role: 'client', account_id: id })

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

test('the fullest batch that the shapes allow is within the limit on values', async () => {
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
