import { expect, test } from 'vitest'
import { memoryStore } from './index.ts'

test('values are copies that have been through JSON', async () => {
  const store = memoryStore()
  const value = { at: new Date(0), ids: [1] }
  await store.set('file', value)
  value.ids.push(2)
  expect(await store.get('file')).toEqual({ at: '1970-01-01T00:00:00.000Z', ids: [1] })
  await expect(store.set('amount', 1n)).rejects.toThrow('BigInt')
})

test('updates lose nothing, and undefined deletes', async () => {
  const store = memoryStore()
  expect(await Promise.all([1, 2, 3].map(() => store.update('count', (count = 0) => count + 1)))).toEqual([1, 2, 3])
  await store.update('count', () => undefined)
  expect(await store.list('')).toEqual([])
})

test('a list is in order, in pages, and without what has been forgotten', async () => {
  let nowMs = 0
  const store = memoryStore(() => new Date(nowMs))
  for (let index = 2_000; index >= 1_000; index--) await store.set(`id/${index}`, index)
  await store.set('id/0', 0, { keepMs: 5 })
  await store.set('token', 'x')
  expect(await store.get('id/0')).toBe(0)
  nowMs = 5
  const page = await store.list('id/')
  expect([page.length, page[0].value]).toEqual([1_000, 1_000])
  expect(await store.list('id/', { after: page.at(-1).name })).toEqual([{ name: 'id/2000', value: 2_000 }])
})
