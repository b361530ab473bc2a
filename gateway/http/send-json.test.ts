import { EventEmitter } from 'node:events'
import { Hono } from 'hono'
import { expect, test } from 'vitest'
import { sendJson } from './send-json.ts'

test.each(['outgoing', 'socket'])(
  'untaken answers stop only large reads of their caller, until the %s closes',
  async (end) => {
    const app = new Hono()
      .get('/:holder/:length', (context) =>
        sendJson(context, context.req.param('holder'), 'x'.repeat(Number(context.req.param('length')))),
      )
      .onError((error, context) => context.text(error.message, 429))
    const ends = { outgoing: new EventEmitter(), socket: new EventEmitter() }
    const read = (path) => app.request(path, {}, { outgoing: ends.outgoing, incoming: { socket: ends.socket } })

    for (let count = 0; count < 4; count++) expect((await read(`/slow/${2 ** 24}`)).status).toBe(200)
    expect(await (await read('/slow/100000')).text()).toContain('64 MiB of answers')
    expect((await read('/slow/100')).status).toBe(200)
    expect((await read('/other/100000')).status).toBe(200)

    ends[end].emit('close')
    expect(await (await read('/slow/100000')).json()).toHaveLength(100_000)
    ends[end].emit('close')
  },
)
