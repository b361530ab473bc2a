import { once } from 'node:events'
import { get, request } from 'node:http'
import { connect } from 'node:net'
import { setImmediate } from 'node:timers/promises'
import { Hono } from 'hono'
import { expect, onTestFinished, test } from 'vitest'
import { listen } from '../platform/listen.ts'
import { createForeground } from '../saga/foreground.ts'
import { createLimiter } from './limiter.ts'
import { sendText } from './send-text.ts'

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index))
const mebibyte = 1024 * 1024
/** More than any connection's buffers take. */
const large = 32 * mebibyte

const limitsByRoute = {
  plain: {},
  send: { unqueued: true },
  job: { large: true },
  otherJob: { large: true },
  batch: { bodyBytesMax: large },
  file: { bodyBytesMax: large, large: true },
}

/** Serves `/ROUTE/KEY/LENGTH`, which runs `work` and answers with that many characters, or with a refusal's code. */
async function startServer(work = async (_route, _key) => {}) {
  const [admit, app, listener] = [createLimiter(createForeground()), new Hono(), await listen('127.0.0.1', 0)]
  const server = { url: listener.url, arrived: 0, unfinished: [], ask }
  for (const [route, limits] of Object.entries(limitsByRoute)) {
    app.all(`/${route}/:keyId/:length?`, (context) => {
      const { keyId, length = 2 } = context.req.param()
      return admit(context, { keyId, requestsPerSecond: 1e6 }, limits, async ({ readBody, queue }) => {
        await readBody()
        server.arrived++
        await queue(() => work(route, keyId))
        return sendText(context, 'ok'.padEnd(Number(length)), 200, {})
      })
    })
  }
  listener.serve(app.onError((error, context) => context.text(error.code)))
  onTestFinished(() => {
    for (const each of server.unfinished) each.destroy()
    return listener.close()
  })
  async function ask(path, body?) {
    return (await (await fetch(listener.url + path, { method: body ? 'POST' : 'GET', body })).text()).trim()
  }
  return server
}

test('a caller has eight requests at work and 5,000 open, which holds up neither its sending nor other callers', async () => {
  const admit = createLimiter(createForeground())
  const run = (caller, limits, work) =>
    admit({ req: {}, set() {} }, { requestsPerSecond: 1e6, ...caller }, limits, ({ queue }) =>
      limits.unqueued ? work() : queue(work),
    )
  const [busy, sameAccount] = ['one', 'two'].map((keyId) => ({ keyId, boundTo: { id: 'account' } }))
  let [started, finish] = [0, undefined]
  const finished = new Promise((resolve) => (finish = resolve))
  const slow = times(5_000, () => run(busy, {}, () => ++started && finished))
  const answer = async () => 'ok'

  await expect(run(sameAccount, {}, answer)).rejects.toMatchObject({ code: 'rate_limited' })
  expect(await run(busy, { unqueued: true }, answer)).toBe('ok')
  expect(await run({ keyId: 'other' }, {}, answer)).toBe('ok')
  await setImmediate()
  expect(started).toBe(8)
  finish()
  await Promise.all(slow)
  expect(await run(busy, {}, answer)).toBe('ok')
})

test('a large request is answered at once, and its caller’s next one waits while it yields', async () => {
  const yields = []
  const admit = createLimiter({ yield: () => new Promise((resolve) => yields.push(resolve)) })
  const app = new Hono().get('/', (context) =>
    admit(context, { keyId: 'a', requestsPerSecond: 1e6 }, { large: true }, ({ queue }) =>
      queue(async () => context.text(String(yields.length))),
    ),
  )
  const [first, second] = [app.request('/'), app.request('/')]
  expect(await (await first).text()).toBe('0')
  await setImmediate()
  expect(yields).toHaveLength(1)
  yields[0]()
  expect(await (await second).text()).toBe('1')
})

const longBody = 'x'.repeat(70_000)

test.each([
  ['a large route', times(9, () => '/job/a'), 'x', 1],
  [
    'two large routes and a plain one',
    ['job', 'otherJob', 'plain'].flatMap((at) => times(3, () => `/${at}/a`)),
    'x',
    5,
  ],
  ['small batches', times(9, () => '/batch/a'), 'x', 8],
  ['large batches', times(9, () => '/batch/a'), longBody, 2],
  ['two callers’ files', times(8, (index) => `/file/${index % 2}`), 'x', 2],
  ['many callers’ large batches', times(9, (index) => `/batch/${index}`), longBody, 4],
])('of requests to %s, only some run at once, and the rest wait', async (_, paths, body, atOnce) => {
  let [started, finish] = [0, undefined]
  const finished = new Promise((resolve) => (finish = resolve))
  const server = await startServer(() => ++started && finished)
  const answers = paths.map((path) => server.ask(path, body))
  await expect.poll(() => server.arrived).toBe(paths.length)
  const running = started
  finish()
  expect([running, await Promise.all(answers)]).toEqual([atOnce, paths.map(() => 'ok')])
})

test('unfinished bodies stop their caller’s, then everyone’s large ones, and keep nobody waiting', async () => {
  const { url, ask, unfinished } = await startServer()
  function begin(keyId) {
    const upload = request(`${url}/file/${keyId}`, { method: 'POST', headers: { 'content-length': large } })
    upload.on('error', () => {}).write('x')
    unfinished.push(upload)
  }
  begin('slow')
  expect(await ask('/file/slow', longBody)).toBe('ok')
  begin('slow')
  await expect.poll(() => ask('/plain/slow', 'x')).toBe('rate_limited')
  expect(await ask('/file/other', longBody)).toBe('ok')

  for (const keyId of ['a', 'a', 'b', 'b']) begin(keyId)
  await expect.poll(() => ask('/file/other', longBody)).toBe('overloaded')
  expect(await ask('/plain/other', 'x')).toBe('ok')
  unfinished[0].destroy()
  await expect.poll(() => ask('/file/slow', longBody)).toBe('ok')
})

test('answers that nobody reads stop their caller’s large ones, then everyone’s, until they are read or dropped', async () => {
  const { url, ask, unfinished } = await startServer()
  async function leaveUnread(keyId, count = 2) {
    for (let sent = 0; sent < count; sent++)
      unfinished.push(...(await once(get(`${url}/plain/${keyId}/${large}`, { agent: false }), 'response')))
  }

  await leaveUnread('slow')
  expect(await ask('/plain/slow/100000')).toBe('rate_limited')
  expect(await ask('/job/slow', 'x')).toBe('rate_limited')
  expect(await ask('/plain/slow/100')).toBe('ok')
  expect(await ask('/plain/slow/100000', 'x')).toBe('ok')
  expect(await ask('/plain/other/100000')).toBe('ok')

  await leaveUnread('second')
  await leaveUnread('third')
  expect(await ask('/plain/other/100000')).toBe('overloaded')

  unfinished[0].resume()
  await expect.poll(() => ask('/plain/slow/100000')).toBe('ok')
  unfinished[2].destroy()
  await expect.poll(() => ask('/plain/second/100000')).toBe('ok')
  await leaveUnread('second', 1)
  expect(await ask('/plain/second/100000')).toBe('rate_limited')
})

test('a pipelined answer is released when its connection closes', async () => {
  const server = await startServer()
  const socket = connect(Number(new URL(server.url).port), '127.0.0.1')
  server.unfinished.push(socket)
  socket.write([large, 2 * large].map((length) => `GET /plain/slow/${length} HTTP/1.1\r\nhost: h\r\n\r\n`).join(''))
  await expect.poll(() => server.ask('/plain/slow/100000')).toBe('rate_limited')
  socket.destroy()
  await expect.poll(() => server.ask('/plain/slow/100000')).toBe('ok')
})
