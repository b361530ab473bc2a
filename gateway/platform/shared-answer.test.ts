import { expect, onTestFinished, test, vi } from 'vitest'
import { sharedAnswer } from './shared-answer.ts'

test('a question that hangs is asked once, and every caller is let go', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout'] })
  onTestFinished(() => void vi.useRealTimers())
  const ask = vi.fn(() => new Promise(() => {}))
  const answer = sharedAnswer(ask)
  for (let round = 0; round < 3; round++) {
    const callers = Promise.all([answer(), answer()])
    await vi.advanceTimersByTimeAsync(2_000)
    expect(await callers).toEqual([undefined, undefined])
  }
  expect(ask).toHaveBeenCalledOnce()
})
