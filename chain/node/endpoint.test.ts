import { createServer } from 'node:http'
import { gzipSync } from 'node:zlib'
import { expect, onTestFinished, test } from 'vitest'
import { createEndpoint } from './endpoint.ts'
import { NodeBusy, NodeRefusal, NodeUnreachable, Pruned } from './errors.ts'

async function ask(handler, method = 'eth_chainId', ...params) {
  const server = createServer(handler)
  await new Promise((resolve) => server.listen(0, '127.0.0.1', () => resolve(null)))
  onTestFinished(() => server.close().closeAllConnections())
  return createEndpoint(`http://user:s3cret@127.0.0.1:${server.address().port}`, 'The node')({ method, params })
}

test('credentials in the URL are sent, and a compressed answer is read', async () => {
  const result = await ask(({ headers }, response) =>
    response.setHeader('content-encoding', 'gzip').end(gzipSync(JSON.stringify({ result: headers.authorization }))),
  )
  expect(result).toBe(`Basic ${btoa('user:s3cret')}`)
})

test.each([
  [200, '<html>', NodeUnreachable],
  [200, 'null', NodeUnreachable],
  [200, '{"error":{"code":-32016,"message":"over rate limit"}}', NodeBusy],
  [200, '{"error":{"code":-32007,"message":"15/second request limit reached"}}', NodeBusy],
  [503, '{"error":{"code":-32000,"message":"no backend"}}', NodeBusy],
  [200, '{"error":{"code":-32005,"message":"too many results"}}', NodeRefusal],
  [200, '{"error":{"code":-32603,"message":"state at block #12 is pruned"}}', Pruned],
  [200, '{"error":{"code":4444,"message":"pruned history unavailable"}}', Pruned],
  [413, 'too large', NodeRefusal],
])('HTTP %d with %s is told apart as a refusal or as no answer', async (status, body, kind) => {
  await expect(ask((_, response) => response.writeHead(status).end(body))).rejects.toBeInstanceOf(kind)
})

test.each([
  [429, ''],
  [200, '{"error":{"code":-32016,"message":"over rate limit"}}'],
])('Retry-After is read from HTTP %d with %j', async (status, body) => {
  const headers = { 'content-type': 'application/json', 'retry-after': '2' }
  const limit = (_, response) => response.writeHead(status, headers).end(body)
  await expect(ask(limit)).rejects.toMatchObject({ httpStatus: 429, retryAfterMs: 2_000 })
})

test.each([
  ['identity', (bytes) => bytes],
  ['gzip', gzipSync],
])('an answer of over 64 MiB is a refusal, so that fewer logs are asked for (%s)', async (encoding, encode) => {
  const flood = (_, response) => response.setHeader('content-encoding', encoding).end(encode(Buffer.alloc(2 ** 26 + 1)))
  await expect(ask(flood)).rejects.toMatchObject({ name: 'NodeRefusal', message: expect.stringContaining('too large') })
})

test('an answer that is cut off midway is no answer', async () => {
  const cut = (_, response) => response.write('{"result":', () => response.destroy())
  await expect(ask(cut)).rejects.toBeInstanceOf(NodeUnreachable)
})

test.each([
  [['eth_call', {}, '0x10'], { code: -32002, message: 'Not available on your plan' }, Pruned],
  [['eth_getBalance', '0x1', '0x10'], { code: -32602, message: 'Get a personal token' }, Pruned],
  [['eth_call', {}, 'latest'], { code: -32002, message: 'Not available on your plan' }, NodeUnreachable],
  [['anvil_getAutomine'], { code: -32002, message: 'Archive and debug requests are not available' }, NodeUnreachable],
  [['eth_call', {}, '0x10'], { code: -32600, message: 'The key is not valid' }, NodeUnreachable],
])('HTTP 403 to %j with %j is pruning only where old state is sold apart', async (call, error, kind) => {
  const forbid = (_, response) => response.writeHead(403).end(JSON.stringify({ error }))
  await expect(ask(forbid, ...call)).rejects.toBeInstanceOf(kind)
})
