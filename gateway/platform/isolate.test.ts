import { expect, onTestFinished, test } from 'vitest'
import { createIsolate } from './isolate.ts'
import { Problem } from './problem.ts'

function isolate(options = {}) {
  const closing = new AbortController()
  onTestFinished(() => closing.abort())
  const entry = new URL('../../test/support/unruly-tasks.ts', import.meta.url)
  const limits = { processesMax: 2, heapMegabytesMax: 64, taskMsMax: 60_000, ...options }
  const run = createIsolate({ entry, ...limits, exhausted: () => new Error('Exhausted'), closing: closing.signal })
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
  const { run } = isolate()
  await expect(run('hoard')).rejects.toThrow('Exhausted')
  await expect(run('exit')).rejects.toThrow('with code 3')
  expect(await run('echo', 1n, Buffer.from('a'))).toEqual([1n, Buffer.from('a')])
})

test('a task that never ends is ended', async () => {
  await expect(isolate({ taskMsMax: 500 }).run('spin')).rejects.toThrow('Exhausted')
})

test('a refusal arrives as it was thrown, and its process is used again until we close, without our environment', async () => {
  const { run, closing } = isolate()
  const { pid, environment } = await run('describe')
  const refusal = await run('refuse').catch((error) => error)
  expect(refusal).toBeInstanceOf(Problem)
  expect(refusal).toMatchObject({ status: 422, errors: [{ field: 'sheet', plain: 'Plain' }] })
  expect((await run('describe')).pid).toBe(pid)
  expect(environment).not.toContain('PATH')
  closing.abort()
  await expect.poll(() => isAlive(pid)).toBe(false)
})
