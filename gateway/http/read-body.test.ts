import { Readable } from 'node:stream'
import { expect, test } from 'vitest'
import { withBody } from './read-body.ts'

function upload(holder, use) {
  const incoming = Object.assign(Readable.from([Buffer.from('a file')]), { headers: {} })
  const context = { env: { incoming } }
  return withBody(context, { holder, bytesMax: 100, isFile: true }, use)
}

test('one caller’s slow files are read one by one, and another’s passes them', async () => {
  const reading = []
  const slow = Array.from({ length: 6 }, () => upload('slow', () => new Promise((end) => reading.push(end))))
  expect(await upload('quick', async (bytes) => String(bytes))).toBe('a file')
  for (const [index, each] of slow.entries()) {
    await expect.poll(() => reading.length, { interval: 1 }).toBe(index + 1)
    reading[index]()
    await each
  }
})
