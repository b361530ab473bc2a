import { setImmediate } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { describeProcess, echo, exit, hoard, refuse, spin } from '../../test/support/unruly-tasks.ts'
import { createPool } from './pool.ts'
import { Problem } from './problem.ts'

function pool(options = {}) {
  const closing = new AbortController()
  onTestFinished(() => closing.abort())
  const entry = new URL('../../test/support/unruly-process.ts', import.meta.url)
  const limits = { processesMax: 2, heapMegabytesMax: 64, taskMsMax: 60_000, ...options }
  const { run } = createPool({ entry, ...limits, closing: closing.signal })
  return { run, closing }
}

const isAlive = (pid) => {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

test('a task that takes all its memory, or ends its process, fails alone', async () => {
  const { run } = pool()
  await expect(run(hoard, [])).rejects.toThrow('too much time or memory')
  await expect(run(exit, [])).rejects.toThrow('with code 3')
  expect(await run(echo, [1n, Buffer.from('a')])).toEqual([1n, Buffer.from('a')])
})

test('a task that never ends is ended', async () => {
  await expect(pool({ taskMsMax: 500 }).run(spin, [])).rejects.toThrow('too much time or memory')
})

test('a task is not blamed when someone else kills its process', async () => {
  const { run } = pool()
  const { pid } = await run(describeProcess, [])
  const spinning = run(spin, []).catch((error) => error)
  await setImmediate()
  process.kill(pid, 'SIGKILL')
  expect(await spinning).not.toBeInstanceOf(Problem)
  expect((await spinning).message).toContain('with SIGKILL')
})

test('a refusal arrives as it was thrown, and its process is used again until we close, without our environment', async () => {
  const { run, closing } = pool()
  const { pid, environment } = await run(describeProcess, [])
  const refusal = await run(refuse, []).catch((error) => error)
  expect(refusal).toBeInstanceOf(Problem)
  expect(refusal).toMatchObject({ status: 422, errors: [{ field: 'sheet', plain: 'Plain' }] })
  process.kill(pid, 'SIGTERM')
  expect((await run(describeProcess, [], 1e6)).pid).toBe(pid)
  expect(environment).not.toContain('PATH')
  closing.abort()
  await expect.poll(() => isAlive(pid)).toBe(false)
})

test('a small input starts no process', async () => {
  expect((await pool().run(describeProcess, [], 10_000)).pid).toBe(process.pid)
})
