import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { sql } from 'drizzle-orm'
import { expect, onTestFinished, test } from 'vitest'
import { migrateDatabase, openRealDatabase } from '../gateway/app/database.ts'
import { signsOfRestore } from '../gateway/records/restores.ts'
import { createDatabase, hasPostgres } from './support/database.ts'

const withLength = (body) => {
  const length = Buffer.alloc(4)
  length.writeUInt32BE(body.length + 4)
  return Buffer.concat([length, body])
}

/** PgBouncer's two ways with a start-up parameter that it does not know: refuse it, or be configured to drop it. */
const poolers = {
  refuses(client) {
    const fields = 'SFATAL\0C08P01\0Munsupported startup parameter: idle_in_transaction_session_timeout\0\0'
    client.end(Buffer.concat([Buffer.from('E'), withLength(Buffer.from(fields))]))
  },
  drops: forwarding(['user', 'database']),
}

function forwarding(names) {
  return (client, startup, url) => {
    const given = startup.subarray(8).toString().split('\0')
    const kept = given.flatMap((name, at) =>
      at % 2 === 0 && names.includes(name) ? `${name}\0${given[at + 1]}\0` : [],
    )
    const server = connect(Number(url.port), url.hostname).on('error', () => {})
    server.write(withLength(Buffer.concat([startup.subarray(4, 8), Buffer.from(`${kept.join('')}\0`)])))
    client.pipe(server).pipe(client)
  }
}

/** Gives the URL of a new database behind it. */
async function behind(proxy) {
  const url = new URL(await createDatabase())
  const server = createServer((client) =>
    client.on('error', () => {}).once('data', (startup) => proxy(client, startup, url)),
  )
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  return Object.assign(new URL(url), { port: server.address().port }).href
}

test.skipIf(!hasPostgres).each(Object.keys(poolers))(
  'a PgBouncer that %s our parameters is refused by name',
  async (way) => {
    const pooled = await behind(poolers[way])
    await expect(migrateDatabase(pooled)).rejects.toThrow('PgBouncer')
    await expect(openRealDatabase(pooled)).rejects.toThrow('PgBouncer')
  },
)

test.skipIf(!hasPostgres)(
  'a proxy that forwards only `options`, as Neon’s does, is no pooler, and its branch is a mark',
  async () => {
    const url = await behind(forwarding(['user', 'database', 'application_name', 'options']))
    await migrateDatabase(url)
    const signsOn = async (timeline) => {
      const { db, close } = await openRealDatabase(
        `${url}?options=${encodeURIComponent(`-c neon.timeline_id=${timeline}`)}`,
      )
      const [{ jit }] = await db.execute(sql`show jit`)
      expect(jit).toBe('off')
      return signsOfRestore(db).finally(close)
    }
    expect([await signsOn('a1'), await signsOn('a1'), await signsOn('b2')]).toEqual([[], [], ['timeline']])
  },
)
