import { expect, test, vi } from 'vitest'
import { recentReading } from './recent-reading.ts'

/** One that has been told 10 wei, and then left alone for a day. */
async function afterQuietDay() {
  let nowMs = 0
  const node = vi.fn().mockResolvedValue(10n)
  const estimate = recentReading(node, 10_000, () => new Date(nowMs)).read
  await estimate()
  nowMs = Date.UTC(1970, 0, 2)
  return { node, estimate }
}

test('the first quote after a quiet spell has today’s fee, and those that follow share it', async () => {
  const { node, estimate } = await afterQuietDay()
  node.mockResolvedValue(500n)
  expect([await estimate(), await estimate()]).toEqual([500n, 500n])
  expect(node).toHaveBeenCalledTimes(2)
})

test.each([
  ['is away', () => Promise.reject(new Error('Refused.'))],
  ['never answers', () => new Promise(() => {})],
])('quotes keep the last fee while the node %s', async (_, answer) => {
  const { node, estimate } = await afterQuietDay()
  node.mockImplementation(answer)
  expect([await estimate(), await estimate()]).toEqual([10n, 10n])
  expect(node).toHaveBeenCalledTimes(2)
})

test('with no fee yet and no node, a quote is refused until the node answers', async () => {
  const node = vi.fn().mockRejectedValueOnce(new Error('Refused.')).mockResolvedValue(10n)
  const estimate = recentReading(node, 10_000, () => new Date()).read
  await expect(estimate()).rejects.toThrow('Refused.')
  expect(await estimate()).toBe(10n)
})
