import { expect, test } from 'vitest'
import { withReads } from './read-in-turn.ts'

test('a caller has eight reads at work and 5,000 open, whatever other callers have', async () => {
  let [started, finish] = [0, undefined]
  const finished = new Promise((resolve) => (finish = resolve))
  const read = (keyId, work) => withReads({ keyId, boundTo: null }, 100, (inTurn) => inTurn(work))
  const slow = Array.from({ length: 5_000 }, () => read('busy', () => ++started && finished))

  await expect(read('busy', async () => 'read')).rejects.toMatchObject({ code: 'rate_limited' })
  expect([await read('other', async () => 'read'), started]).toEqual(['read', 8])
  finish()
  await Promise.all(slow)
  expect(await read('busy', async () => 'read')).toBe('read')
})
