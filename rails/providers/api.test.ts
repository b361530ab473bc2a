import { once } from 'node:events'
import { createServer } from 'node:http'
import { Readable } from 'node:stream'
import { expect, onTestFinished, test } from 'vitest'
import { answerIfNeverSent } from '../codes.ts'
import { answerForStatus, bearerApi } from './api.ts'

async function askOneThat(respond) {
  const server = createServer((_request, response) => respond(response)).listen(0, '127.0.0.1')
  onTestFinished(() => void server.close().closeAllConnections())
  await once(server, 'listening')
  return bearerApi(`http://127.0.0.1:${server.address().port}`, 'secret')()('GET', '/')
}

test('a reply of 4 MiB is read, and a larger one says nothing of the payout', async () => {
  const text = 'a'.repeat(4 * 2 ** 20 - 2)
  expect((await askOneThat((response) => response.end(`"${text}"`))).body).toHaveLength(text.length)
  const reply = await askOneThat((response) => response.end(`"${text}a"`))
  expect([typeof reply.body, answerForStatus(reply).kind]).toEqual(['undefined', 'unknown'])
})

test('a reply that goes on and on is hung up on', async () => {
  const mebibytes = 256
  let [sent, closed] = [0]
  function* spaces() {
    for (; sent < mebibytes; sent++) yield Buffer.alloc(2 ** 20, ' ')
  }
  await askOneThat((response) => {
    closed = once(response, 'close')
    Readable.from(spaces()).pipe(response)
  })
  await closed
  expect(sent).toBeLessThan(mebibytes)
})

test('a reply with no body keeps its status', async () => {
  expect(await askOneThat((response) => response.writeHead(204).end())).toEqual({ status: 204 })
})

test('a redirect is not followed, and says nothing of the payout', async () => {
  const reply = await askOneThat((response) => response.writeHead(307, { location: '/' }).end('{"status":true}'))
  expect([reply.body, answerForStatus(reply).kind]).toEqual([undefined, 'unknown'])
})

test('a refused connection proves that nothing was sent, and a cut one does not', async () => {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const send = bearerApi(`http://127.0.0.1:${server.address().port}`, 'secret')()
  await once(server.close(), 'close')
  expect(await send('POST', '/', {}).catch(answerIfNeverSent)).toMatchObject({ nativeCode: 'ECONNREFUSED' })
  await expect(askOneThat((response) => response.destroy()).catch(answerIfNeverSent)).rejects.toThrow()
})
