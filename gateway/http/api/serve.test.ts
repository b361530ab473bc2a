import { Hono } from 'hono'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { listen } from '../../platform/listen.ts'
import { createForeground } from '../../saga/foreground.ts'
import { createLimiter } from '../limiter.ts'
import { problemResponse } from '../problems.ts'
import { openApiDocument } from './openapi.ts'
import { route } from './route.ts'
import { serveRoute } from './serve.ts'

const echo = route({
  method: 'post',
  path: '/files',
  name: 'createFile',
  tag: 'Files',
  summary: 'Upload a file',
  access: 'account',
  upload: ['text/csv'],
  bodyBytesMax: 1_024,
  idempotency: 'optional',
  answer: z.object({}),
  handle: async ({ upload, idempotency }) => ({ ...upload, ...idempotency, bytes: [...upload.bytes] }),
})

test('an upload arrives byte for byte, within its route’s size and media types', async ({ onTestFinished }) => {
  const callers = {
    identify: async () => ({ keyId: 'key', roles: ['operator'], boundTo: null, requestsPerSecond: 100 }),
  }
  const listener = await listen('127.0.0.1', 0)
  onTestFinished(listener.close)
  listener.serve(
    new Hono()
      .post('/files', (context) => serveRoute({ callers }, createLimiter(createForeground()), echo, context))
      .onError((problem, context) => problemResponse(context, problem)),
  )
  async function upload(body, type = 'Text/CSV; charset=latin1') {
    const headers = { authorization: 'Bearer key', 'content-type': type, 'idempotency-key': 'one' }
    return (await fetch(`${listener.url}/files`, { method: 'POST', headers, body: Buffer.from(body) })).json()
  }

  const first = await upload([0xff, 0, 0xfc])
  expect(first).toMatchObject({ mediaType: 'text/csv', bytes: [0xff, 0, 0xfc] })
  expect((await upload([0xff, 0, 0xfd])).fingerprint).not.toBe(first.fingerprint)
  expect(await upload('a'.repeat(1_025))).toMatchObject({ status: 413 })
  expect(await upload('a', 'image/png')).toMatchObject({ status: 415, detail: expect.stringContaining('text/csv') })
  expect(openApiDocument([echo], listener.url).paths['/files'].post.requestBody.content).toEqual({
    'text/csv': { schema: { type: 'string', format: 'binary' } },
  })
})

test('a request joins its caller’s queue, unless its route says otherwise', async ({ onTestFinished }) => {
  const callers = {
    identify: async () => ({ keyId: 'writer', roles: ['operator'], boundTo: null, requestsPerSecond: 100 }),
  }
  const listener = await listen('127.0.0.1', 0)
  let [arrived, finish] = [0, undefined]
  const finished = new Promise((resolve) => (finish = resolve))
  const started = { queued: 0, unqueued: 0 }
  const limiter = createLimiter(createForeground())
  onTestFinished(listener.close)
  listener.serve(
    new Hono().post('/:name', (context) => {
      const name = context.req.param('name')
      const handle = () => ++started[name] && finished
      arrived++
      return serveRoute(
        { callers },
        limiter,
        { method: 'post', access: 'client', handle, unqueued: name === 'unqueued' },
        context,
      )
    }),
  )
  const post = (path) => fetch(listener.url + path, { method: 'POST', headers: { authorization: 'Bearer key' } })
  const answers = ['/queued', '/unqueued'].flatMap((path) => Array.from({ length: 12 }, () => post(path)))
  await expect.poll(() => arrived).toBe(24)
  const atWork = { ...started }
  finish({})
  await Promise.all(answers)
  expect([atWork, started]).toEqual([
    { queued: 8, unqueued: 12 },
    { queued: 12, unqueued: 12 },
  ])
})
