import { EventEmitter } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test, vi } from 'vitest'
import { createSinglesFirst } from './singles-first.ts'

const isHeld = (passing) => Promise.race([passing.then(() => false), sleep(25, true)])

function setUp() {
  const clock = vi.spyOn(performance, 'now').mockReturnValue(0)
  const signals = new EventEmitter()
  return { clock, signals, singles: createSinglesFirst({ signals }) }
}

test('batches hold back until the single transfers have ended, and then go one by one', async () => {
  const { clock, signals, singles } = setUp()
  expect([await isHeld(singles.letPass()), await isHeld(singles.letPass())]).toEqual([false, false])

  clock.mockReturnValue(100)
  singles.add([1, 2])
  const waiting = [singles.letPass(), singles.letPass()]
  const held = async () => (await Promise.all(waiting.map(isHeld))).filter(Boolean).length
  signals.emit('statusChanged', [1])
  expect(await held()).toBe(2)
  signals.emit('statusChanged', [2])
  expect(await held()).toBe(1)
  clock.mockReturnValue(200)
  expect(await held()).toBe(0)
})

test('a single transfer that does not end holds batches for a second, spaces them out, and counts for five', async () => {
  const { clock, singles } = setUp()
  singles.add([3])
  const waiting = [singles.letPass(), singles.letPass()]
  const heldAt = async (ms) => {
    clock.mockReturnValue(ms)
    return (await Promise.all(waiting.map(isHeld))).filter(Boolean).length
  }
  expect([await heldAt(999), await heldAt(1_000), await heldAt(1_399), await heldAt(1_400)]).toEqual([2, 1, 1, 0])
  expect(singles.areAbout()).toBe(true)
  clock.mockReturnValue(5_000)
  expect([singles.areAbout(), await isHeld(singles.letPass())]).toEqual([false, false])
})
