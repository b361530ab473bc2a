import { randomUUID } from 'node:crypto'
import postgres from 'postgres'
import { inject } from 'vitest'
import { connect } from '../../gateway/platform/database.ts'

const serverUrl = inject('postgresUrl')

/** For `test.skipIf(!hasPostgres)`: PGlite has one session, so it cannot show a race. */
export const hasPostgres = serverUrl !== null

/** The engines that this machine can test, for `describe.each(engines)`. */
export const engines = hasPostgres ? ['postgres', 'pglite'] : ['pglite']

/** Makes a database on the run's Postgres server, empty or as a copy of an idle one, and gives its URL. */
export async function createDatabase(copyOfUrl?) {
  const name = `test_${randomUUID().replaceAll('-', '')}`
  const template = copyOfUrl ? new URL(copyOfUrl).pathname.slice(1) : 'template0'
  const admin = postgres(serverUrl, { max: 1 })
  await admin`create database ${admin(name)} template ${admin(template)}`
  await admin.end()
  return new URL(`/${name}`, serverUrl).href
}

/** An empty database: on Postgres where there is one, because it starts faster. */
export async function openDatabase(engine = engines[0]) {
  if (engine === 'postgres') return connect(await createDatabase())
  const { openEmbedded } = await import('../../gateway/platform/embedded-database.ts')
  return openEmbedded()
}
