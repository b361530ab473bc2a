import { setImmediate } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { kindOfList, withReads } from './read-in-turn.ts'

test('a caller has eight reads at work and 5,000 open, whatever other callers have', async () => {
  let [started, finish] = [0, undefined]
  const finished = new Promise((resolve) => (finish = resolve))
  const read = (keyId, work) => withReads({ keyId, boundTo: null }, 'light', (inTurn) => inTurn(work))
  const slow = Array.from({ length: 5_000 }, () => read('busy', () => ++started && finished))

  await expect(read('busy', async () => 'read')).rejects.toMatchObject({ code: 'rate_limited' })
  expect([await read('other', async () => 'read'), started]).toEqual(['read', 8])
  finish()
  await Promise.all(slow)
  expect(await read('busy', async () => 'read')).toBe('read')
})

test.each([
  ['lists of 200', kindOfList(200), 8],
  ['console pages', 'consolePage', 4],
  ['lists of 201', kindOfList(201), 1],
])('%s go so many at a time', async (_, kind, atOnce) => {
  let [running, most] = [0, 0]
  async function read() {
    most = Math.max(most, ++running)
    await setImmediate()
    running--
  }
  await Promise.all(Array.from({ length: 9 }, () => withReads({ keyId: 'lists' }, kind, (inTurn) => inTurn(read))))
  expect(most).toBe(atOnce)
})
