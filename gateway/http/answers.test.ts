import { EventEmitter, once } from 'node:events'
import { get } from 'node:http'
import { Hono } from 'hono'
import { expect, onTestFinished, test } from 'vitest'
import { listen } from '../platform/listen.ts'

// A copy of its own, since the counts belong to the process and other test files leave answers under way.
const { holdUntilTaken, requireAnswersTaken, sendJson, sendText } = await import('./answers.ts?alone')

/** More than any connection's buffers take. */
const large = 32 * 1024 * 1024

test('answers that nobody reads stop their caller’s large reads, then everyone’s, until they are taken or dropped', async () => {
  const listener = await listen('127.0.0.1', 0)
  const unread = []
  onTestFinished(() => {
    for (const answer of unread) answer.destroy()
    return listener.close()
  })
  listener.serve(
    new Hono()
      .all('/:keyId/:length', (context) => {
        context.set('caller', { keyId: context.req.param('keyId') })
        return sendText(context, 'x'.repeat(Number(context.req.param('length'))), 200, {})
      })
      .onError((error, context) => context.text(error.code)),
  )
  async function leaveUnread(keyId, count = 2) {
    for (let sent = 0; sent < count; sent++)
      unread.push(...(await once(get(`${listener.url}/${keyId}/${large}`, { agent: false }), 'response')))
  }
  const startOf = async (path, method = 'GET') =>
    (await (await fetch(listener.url + path, { method })).text()).slice(0, 12)
  const answered = 'x'.repeat(12)

  await leaveUnread('slow')
  expect(await startOf('/slow/100000')).toBe('rate_limited')
  expect(await startOf('/slow/100')).toBe(answered)
  expect(await startOf('/slow/100000', 'POST')).toBe(answered)
  expect(await startOf('/other/100000')).toBe(answered)

  await leaveUnread('second')
  await leaveUnread('third')
  expect(await startOf('/other/100000')).toBe('overloaded')

  unread[0].resume()
  await expect.poll(() => startOf('/slow/100000')).toBe(answered)
  unread[2].destroy()
  await expect.poll(() => startOf('/second/100000')).toBe(answered)
  await leaveUnread('second', 1)
  expect(await startOf('/second/100000')).toBe('rate_limited')
})

test('a download that is dropped is released once, although its answer and its connection both close', () => {
  function hold(bytes) {
    const [socket, outgoing] = [new EventEmitter(), Object.assign(new EventEmitter(), { setTimeout() {} })]
    socket.on('close', () => outgoing.emit('close'))
    const context = { req: { method: 'POST' }, env: { incoming: { socket }, outgoing }, get: () => ({ keyId: 'key' }) }
    holdUntilTaken(context, bytes)
    return { context, drop: () => socket.emit('close') }
  }
  const kept = hold(2 * large)
  hold(large).drop()
  expect(() => requireAnswersTaken(kept.context)).toThrow(/64 MiB/)
  kept.drop()
  expect(() => requireAnswersTaken(kept.context)).not.toThrow()
})

test.each([{}, { next_cursor: '"]}' }])('a long list with %o is written as it would be at once', async (rest) => {
  const answer = { data: Array.from({ length: 201 }, (_, row) => ({ name: `Zoë ${row}`, note: undefined })), ...rest }
  const app = new Hono().get('/', (context) => {
    context.set('caller', { keyId: 'key' })
    return sendJson(context, answer, 200)
  })
  const response = await app.request('/', {}, { incoming: { socket: { destroyed: true } } })
  expect(await response.text()).toBe(JSON.stringify(answer))
})
