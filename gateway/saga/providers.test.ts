import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { createRegistry } from '../../rails/index.ts'
import { openDatabase } from '../../test/support/database.ts'
import { hour, noon, scriptedRail } from '../../test/support/saga-fixtures.ts'
import { createKeyring } from '../platform/keyring.ts'
import { migrateAll } from '../records/migrate.ts'
import { openProviders } from './providers.ts'

const keyring = createKeyring(['ab'.repeat(32)])
let connection
let nowMs = noon.getTime()
beforeAll(async () => {
  connection = await openDatabase()
  await migrateAll(connection.db)
})
afterAll(() => connection.close())

/** The provider as one more process sees it. */
async function inNewProcess(name, fields = {}) {
  const corridors = { mpesa: { partner: 'kenya', rail: { ...scriptedRail(name), ...fields } } }
  const settings = { rails: createRegistry(), corridors, publicUrl: 'https://pay.example' }
  return (await openProviders(connection.db, keyring, settings, () => new Date(nowMs))).all[0]
}

test('two processes together keep within one rate limit', async () => {
  const limited = () => inNewProcess('limited', { requestsPerSecondMax: 20 })
  const starts = []
  const calls = [await limited(), await limited()].flatMap((provider) =>
    Array.from({ length: 12 }, () => provider.call(async () => starts.push(performance.now()))),
  )
  await Promise.all(calls)
  const busiestSecond = Math.max(...starts.map((from) => starts.filter((at) => at >= from && at < from + 1_000).length))
  expect([starts.length, busiestSecond <= 20]).toEqual([24, true])
})

test('a provider’s callback address is the same in every process, and no other provider’s', async () => {
  const [one, again, other] = [await inNewProcess('one'), await inNewProcess('one'), await inNewProcess('other')]
  expect(one.options.callbackUrl).toMatch(/^https:\/\/pay\.example\/rails\/mpesa\/callback\/[\w-]{32,}$/)
  expect(again.options.callbackUrl).toBe(one.options.callbackUrl)
  expect(other.options.callbackUrl).not.toBe(one.options.callbackUrl)
})

test('what an adapter throws is not kept, since it may quote a credential', async () => {
  const provider = await inNewProcess('one')
  const error = await provider.call(() => Promise.reject(new Error('Bearer s3cret'))).catch((thrown) => thrown)
  expect([error.message, error.cause]).toEqual(['The provider gave no answer.', undefined])
})

describe('an adapter’s store', () => {
  const storeOf = async (name) => (await inNewProcess(name)).options.store

  test('is shared by its processes, and by no other provider', async () => {
    const value = { token: 'a\u0000b', ids: [1, null] }
    await (await storeOf('one')).set('token', value)
    expect(await (await storeOf('one')).get('token')).toEqual(value)
    expect(await (await storeOf('other')).get('token')).toBeUndefined()
  })

  test('loses no update that races with another', async () => {
    const stores = [await storeOf('one'), await storeOf('one')]
    const counts = Array.from({ length: 20 }, (_, index) => stores[index % 2].update('count', (count = 0) => count + 1))
    expect(new Set(await Promise.all(counts)).size).toBe(20)
  })

  test('lists by prefix, and forgets what has expired or been deleted', async () => {
    const store = await storeOf('lister')
    for (const name of ['file/b', 'file/a', 'file/c', 'file_', 'files']) await store.set(name, 1)
    await store.set('file/d', 1, { keepMs: hour })
    const names = async (options?) => (await store.list('file/', options)).map(({ name }) => name)
    expect(await names({ after: 'file/a' })).toEqual(['file/b', 'file/c', 'file/d'])

    nowMs += hour
    await store.delete('file/b')
    expect(await names()).toEqual(['file/a', 'file/c'])
  })
})
