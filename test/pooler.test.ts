import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { expect, onTestFinished, test } from 'vitest'
import { migrateDatabase, openRealDatabase } from '../gateway/app/database.ts'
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
  drops(client, startup, url) {
    const server = connect(Number(url.port), url.hostname).on('error', () => {})
    server.write(
      withLength(
        Buffer.concat([
          startup.subarray(4, 8),
          Buffer.from(`user\0${url.username}\0database\0${url.pathname.slice(1)}\0\0`),
        ]),
      ),
    )
    client.pipe(server).pipe(client)
  },
}

test.skipIf(!hasPostgres).each(Object.keys(poolers))(
  'a PgBouncer that %s our parameters is refused by name',
  async (way) => {
    const url = new URL(await createDatabase())
    const pooler = createServer((client) =>
      client.on('error', () => {}).once('data', (startup) => poolers[way](client, startup, url)),
    )
    await once(pooler.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => void pooler.close())
    const pooled = Object.assign(new URL(url), { port: pooler.address().port }).href
    await expect(migrateDatabase(pooled)).rejects.toThrow('PgBouncer')
    await expect(openRealDatabase(pooled)).rejects.toThrow('PgBouncer')
  },
)
