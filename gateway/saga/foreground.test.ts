import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { createForeground } from './foreground.ts'

const outcomeOf = (waiting) => Promise.race([waiting.then(() => 'went on'), sleep(30, 'waits')])

test('heavy work waits until every single transfer has ended', async () => {
  const foreground = createForeground()
  expect(await outcomeOf(foreground.yield(500))).toBe('went on')

  foreground.add([{ sequence: 1 }, { sequence: 2 }])
  const waiting = foreground.yield(500)
  foreground.remove([1, 3])
  expect(await outcomeOf(waiting)).toBe('waits')
  foreground.remove([2])
  expect(await outcomeOf(waiting)).toBe('went on')
})

test('single transfers that never stop coming do not starve heavy work', async () => {
  const foreground = createForeground()
  let sequence = 0
  foreground.add([{ sequence }])
  const coming = setInterval(() => foreground.add([{ sequence: ++sequence }]), 5)
  await foreground.yield(20).finally(() => clearInterval(coming))
  expect(await outcomeOf(foreground.yield(500))).toBe('waits')
})
