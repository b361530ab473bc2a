import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'

/**
 * A server on loopback that keeps what it is sent, until the test ends.
 * `answer(request, response)` gives a status, or nothing to leave the answer to itself.
 */
export async function startReceiver(answer = (_request, _response): unknown => 204) {
  const receiver = { url: '', port: 0, answer, requests: [], connections: 0 }
  const server = createServer(async (incoming, response) => {
    const body = await text(incoming).catch(() => undefined)
    if (body === undefined) return
    const request = { method: incoming.method, path: incoming.url, headers: incoming.headers, body }
    receiver.requests.push(request)
    const status = await receiver.answer(request, response)
    if (typeof status === 'number') response.writeHead(status).end()
  })
  server.on('connection', () => receiver.connections++)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  receiver.port = server.address().port
  receiver.url = `http://127.0.0.1:${receiver.port}`
  return receiver
}
