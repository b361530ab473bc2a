import { EventEmitter } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test, vi } from 'vitest'
import { createSinglesFirst } from './singles-first.ts'

test('a batch holds back until the single transfers have ended, or for a second', async () => {
  const clock = vi.spyOn(performance, 'now').mockReturnValue(0)
  const signals = new EventEmitter()
  const singles = createSinglesFirst({ signals })
  const isHeld = (passing) => Promise.race([passing.then(() => false), sleep(0, true)])
  expect(await isHeld(singles.letPass())).toBe(false)

  singles.add([1, 2])
  const first = singles.letPass()
  signals.emit('statusChanged', [1])
  expect([await isHeld(first), await isHeld(singles.letPass())]).toEqual([true, true])
  signals.emit('statusChanged', [2])
  await first

  singles.add([3])
  const second = singles.letPass()
  clock.mockReturnValue(1_000)
  await second
  expect(singles.areAbout()).toBe(true)
  clock.mockReturnValue(5_000)
  expect([singles.areAbout(), await isHeld(singles.letPass())]).toEqual([false, false])
})
