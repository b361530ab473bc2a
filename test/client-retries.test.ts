import { CausewayConnectionError, CausewayError, createClient } from 'causeway-gateway'
import { expect, test } from 'vitest'
import { startReceiver } from './support/receiver.ts'

const hangUp = (response) => response.destroy()
const succeed = (response) => response.end('{"id":"tr_1"}')
const refuse =
  (status, code, retryAfter = '0') =>
  (response) =>
    response
      .writeHead(status, { 'content-type': 'application/problem+json', 'retry-after': retryAfter })
      .end(JSON.stringify({ status, code, detail: 'Do this.', errors: [] }))

/** A client of a server that gives these answers in turn, and then the last for ever. */
async function scripted(answers, options?) {
  const server = await startReceiver(
    (_, response) => void (answers[server.requests.length - 1] ?? answers.at(-1))(response),
  )
  return { requests: server.requests, client: createClient({ url: `${server.url}/`, key: 'test', ...options }) }
}

test.each([
  ['a lost reply', hangUp],
  ['a proxy’s 502', (response) => response.writeHead(502).end('Bad gateway')],
  ['a 429', refuse(429, 'rate_limited')],
  ['a passing 503', refuse(503, 'unavailable')],
])('after %s the request is repeated with the same key and body', async (_, fault) => {
  const { client, requests } = await scripted([fault, succeed])
  expect(await client.transfers.create({ reference: 'Rent' })).toEqual({ id: 'tr_1' })
  expect(requests[0].headers['idempotency-key']).toMatch(/^[0-9a-f-]{36}$/)
  expect(requests).toEqual([requests[0], requests[0]])
})

test.each([
  ['a refusal', refuse(422, 'insufficient_funds'), 'insufficient_funds'],
  ['a halt', refuse(503, 'halted'), 'halted'],
  ['a Retry-After beyond the bound', refuse(429, 'rate_limited', '3600'), 'rate_limited'],
])('%s is thrown at once, with its problem', async (_, fault, code) => {
  const { client, requests } = await scripted([fault, succeed])
  const error = await client.transfers.create({}, { idempotencyKey: 'order-1' }).catch((thrown) => thrown)
  expect(error).toBeInstanceOf(CausewayError)
  expect(error).toMatchObject({ code, idempotencyKey: 'order-1', problem: { detail: 'Do this.' } })
  expect(requests).toHaveLength(1)
})

test('Retry-After is waited out, and the caller’s signal ends the wait', async () => {
  const { client, requests } = await scripted([refuse(429, 'rate_limited', '30'), succeed])
  const stop = new AbortController()
  const waiting = client.transfers.get('tr_1', { signal: stop.signal })
  await expect.poll(() => requests).toHaveLength(1)
  // This outlasts the first back-off, so without Retry-After the first client would have asked again by now.
  await (await scripted([hangUp, hangUp, succeed])).client.transfers.get('tr_1')
  stop.abort()
  await expect(waiting).rejects.toMatchObject({ name: 'AbortError' })
  expect(requests).toHaveLength(1)
})

test('retries end, with an error that gives the key to go on with', async () => {
  const { client, requests } = await scripted([hangUp], { retriesMax: 1 })
  const error = await client.transfers.create({}).catch((thrown) => thrown)
  expect(error).toBeInstanceOf(CausewayConnectionError)
  expect(requests.map(({ headers }) => headers['idempotency-key'])).toEqual(Array(2).fill(error.idempotencyKey))
})

test('a server that never answers is given up on', async () => {
  const { client } = await scripted([() => {}], { retriesMax: 0, timeoutMs: 20 })
  await expect(client.rates.get()).rejects.toBeInstanceOf(CausewayConnectionError)
})

test('a request that would act twice is not repeated after a lost reply', async () => {
  const { client, requests } = await scripted([hangUp, succeed])
  await expect(client.sandbox.advance(60)).rejects.toBeInstanceOf(CausewayConnectionError)
  expect(requests).toHaveLength(1)
})

test('an id cannot name another route', async () => {
  const { client, requests } = await scripted([succeed])
  await client.transfers.get('../keys?x#y')
  expect(() => client.transfers.cancel('..')).toThrow('Give an id')
  expect(requests.map(({ path }) => path)).toEqual(['/v1/transfers/..%2Fkeys%3Fx%23y'])
})
