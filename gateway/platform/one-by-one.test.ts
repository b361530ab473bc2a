import { setImmediate } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { oneByOne } from './one-by-one.ts'

test('work under one key never overlaps, even after a failure, and other keys do not wait for it', async () => {
  const inLine = oneByOne()
  const log = []
  const run = (key, name) =>
    inLine(key, async () => {
      log.push(`+${name}`)
      await setImmediate()
      log.push(`-${name}`)
      if (name === 'a1') throw new Error(name)
    })
  const [first, ...rest] = [run('a', 'a1'), run('a', 'a2'), run('b', 'b1')]
  await expect(first).rejects.toThrow('a1')
  await Promise.all([...rest, run('a', 'a3')])
  expect(log.slice(0, 2)).toEqual(['+a1', '+b1'])
  expect(log.filter((line) => line.includes('a')).join(' ')).toBe('+a1 -a1 +a2 -a2 +a3 -a3')
})
