import { once } from 'node:events'
import { connect } from 'node:net'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { Hono } from 'hono'
import { expect, test } from 'vitest'
import { spreadBursts, startsPerTurnMax } from './bursts.ts'
import { listen } from './listen.ts'

const upTo = (count) => Array.from({ length: count }, (_, index) => index)

test('a burst starts in order over several turns, and another holder does not wait for it', async () => {
  const spread = spreadBursts()
  const started = []
  const send = (index) => spread('burst', () => started.push(index))
  for (const index of upTo(3 * startsPerTurnMax)) send(index)
  let hasOtherStarted = false
  spread('other', () => (hasOtherStarted = true))
  expect([started.length, hasOtherStarted]).toEqual([startsPerTurnMax, true])

  await nextTurn()
  send(3 * startsPerTurnMax)
  expect(started).toEqual(upTo(2 * startsPerTurnMax))
  await expect.poll(() => started).toEqual(upTo(3 * startsPerTurnMax + 1))

  send('afterwards')
  expect(started.at(-1)).toBe('afterwards')
})

test('two bursts take turns', async () => {
  const spread = spreadBursts()
  const started = []
  for (const holder of ['a', 'b']) for (const _ of upTo(1_000)) spread(holder, () => started.push(holder))
  await expect.poll(() => started.length).toBe(2_000)
  expect(started.slice(2 * startsPerTurnMax, 2 * startsPerTurnMax + 4)).toEqual(['a', 'b', 'a', 'b'])
})

test('a listener serves a request ahead of another key’s burst that came first', async ({ onTestFinished }) => {
  const listener = await listen('127.0.0.1', 0)
  const served = []
  listener.serve(new Hono().get('/:who', (context) => context.json(served.push(context.req.param('who')))))
  const socket = connect(Number(new URL(listener.url).port), '127.0.0.1').resume()
  onTestFinished(() => socket.destroy() && listener.close())
  await once(socket, 'connect')

  const requestOf = (who) => `GET /${who} HTTP/1.1\r\nhost: h\r\nauthorization: ${who}\r\n\r\n`
  socket.write(requestOf('a').repeat(1_000) + requestOf('b'))
  await expect.poll(() => served.length).toBe(1_001)
  expect(served.at(-1)).toBe('a')
})
