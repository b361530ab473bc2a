import { setImmediate } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { withTurns } from './turns.ts'

const request = (keyId, weight, work) => withTurns({ keyId, boundTo: null }, weight, (inTurn) => inTurn(work))

test('a caller has eight requests at work and 5,000 open, whatever other callers have', async () => {
  let [started, finish] = [0, undefined]
  const finished = new Promise((resolve) => (finish = resolve))
  const slow = Array.from({ length: 5_000 }, () => request('busy', 'light', () => ++started && finished))

  await expect(request('busy', 'light', async () => 'read')).rejects.toMatchObject({ code: 'rate_limited' })
  expect([await request('other', 'light', async () => 'read'), started]).toEqual(['read', 8])
  finish()
  await Promise.all(slow)
  expect(await request('busy', 'light', async () => 'read')).toBe('read')
})

test.each([
  [['consolePage'], 4],
  [['longList'], 1],
  [['longJob'], 1],
  [['light', 'consolePage', 'longList', 'longJob'], 8],
])('of %j, a caller has %i at work', async (weights, atOnce) => {
  let [running, most] = [0, 0]
  async function work() {
    most = Math.max(most, ++running)
    await setImmediate()
    running--
  }
  await Promise.all(weights.flatMap((weight) => Array.from({ length: 9 }, () => request('many', weight, work))))
  expect(most).toBe(atOnce)
})

test('long jobs that wait keep none of their caller’s other requests waiting', async () => {
  let finish
  const finished = new Promise((resolve) => (finish = resolve))
  const jobs = Array.from({ length: 20 }, () => request('jobs', 'longJob', () => finished))
  expect(await request('jobs', 'longList', async () => 'listed')).toBe('listed')
  finish()
  await Promise.all(jobs)
})
