import { expect, test } from 'vitest'
import { fairShare } from './fair-share.ts'
import { giveWay } from './give-way.ts'

test('holders take turns, within the capacity, and a failure frees its share', async () => {
  const share = fairShare(4)
  const started = []
  let [inUse, most] = [0, 0]
  const run = (holder, weight) =>
    share(holder, weight, async () => {
      started.push(holder)
      inUse += weight
      most = Math.max(most, inUse)
      await new Promise(setImmediate)
      inUse -= weight
      if (holder === 'b') throw new Error('Refused.')
    })
  await Promise.allSettled([...'aaaaaa'].map((holder) => run(holder, 2)).concat(run('b', 4), run('c', 1)))
  expect(started.join('')).toBe('aaabcaaa')
  expect(most).toBe(4)
})

test('however many give way, other work runs between any two of them', async () => {
  const order = []
  const ticks = setInterval(() => order.push('timer'), 0)
  await Promise.all(
    [1, 2, 3].map(async (each) => {
      await giveWay()
      order.push(each)
      while (giveWay() === undefined);
    }),
  )
  clearInterval(ticks)
  expect(order.join(' ')).toMatch(/1 (timer )+2 (timer )+3/)
})
