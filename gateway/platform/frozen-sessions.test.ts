import { once } from 'node:events'
import { createConnection, createServer } from 'node:net'
import { expect, onTestFinished, test } from 'vitest'
import { createDatabase, hasPostgres } from '../../test/support/database.ts'
import { connect } from './database.ts'

test.skipIf(!hasPostgres)('a process that freezes in the middle of a statement blocks nobody for good', async () => {
  const url = new URL(await createDatabase())
  // The wire goes dead just after Postgres has been asked to parse one statement, as it does when a host stops.
  const wire = createServer((client) => {
    const server = createConnection(Number(url.port), url.hostname)
    server.on('data', (bytes) => client.write(bytes)).on('error', () => {})
    client.on('error', () => {}).on('close', () => server.destroy())
    client.on('data', (bytes) => {
      const at = bytes.indexOf('select $1::int as freeze_here')
      if (at < 0) return void server.write(bytes)
      const parse = bytes.lastIndexOf('P\0\0\0', at)
      server.write(bytes.subarray(0, parse + 1 + bytes.readInt32BE(parse + 1)))
      client.pause()
    })
    onTestFinished(() => void client.destroy())
  })
  await once(wire.listen(0, '127.0.0.1'), 'listening')
  const frozen = connect(Object.assign(new URL(url), { port: wire.address().port }).href)
  const healthy = connect(url.href)
  onTestFinished(async () => {
    await Promise.all([frozen.client.end({ timeout: 0 }), frozen.close(), healthy.close()])
    wire.close()
  })

  await healthy.client`create table counter as select 0 as count`
  frozen.client
    .begin(async (tx) => {
      await tx`update counter set count = 100`
      await tx`select ${1}::int as freeze_here`
    })
    .catch(() => {})
  const stuck = () => healthy.client`
    select state from pg_stat_activity where datname = current_database() and query like 'select $1::int as freeze_here'`
  await expect.poll(async () => [...(await stuck())]).toEqual([{ state: 'active' }])

  expect([...(await healthy.client`update counter set count = count + 1 returning count`)]).toEqual([{ count: 1 }])
})
