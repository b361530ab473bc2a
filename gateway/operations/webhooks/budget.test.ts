import { expect, test } from 'vitest'
import { createBudget, nextRoundSize } from './budget.ts'

const rows = async (limit) => Array(limit).fill('event')

test('a thousand rounds that never end hold few events, keep no other waiting, and give all back', async () => {
  const { holding } = createBudget()
  const sizeGiven = () => holding(500, rows, async (due) => due.length)
  let [held, end] = [0, undefined]
  const ended = new Promise((_, reject) => (end = reject))
  const hang = (due) => {
    held += due.length
    return ended
  }
  const hanging = Promise.allSettled(Array.from({ length: 1_000 }, () => holding(500, rows, hang)))

  expect(await sizeGiven()).toBe(2)
  expect(held).toBeLessThan(3_000)
  end(new Error('The database is down.'))
  await hanging
  expect(await sizeGiven()).toBe(500)
})

test('only three rounds read at once, and one that finds little leaves the rest to others', async () => {
  const { holding } = createBudget()
  let [reading, most] = [0, 0]
  async function readOne() {
    most = Math.max(most, ++reading)
    await new Promise(setImmediate)
    reading--
    return ['event']
  }
  for (let round = 0; round < 10; round++) void holding(500, readOne, () => new Promise(() => {}))
  await expect.poll(() => holding(500, rows, async (due) => due.length)).toBe(495)
  expect(most).toBe(3)
})

test('a round grows with what the last one got through, whether or not the endpoint took it', () => {
  const attempts = (count, error) => Array(count).fill({ error })
  const rounds = [attempts(2, null), attempts(2, 'connection_refused'), attempts(32, null), attempts(32, 'timeout')]
  expect(rounds.map(nextRoundSize)).toEqual([32, 32, 500, 0])
})
