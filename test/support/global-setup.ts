import { findPostgres, startPostgres } from './postgres.ts'

/** One Postgres server for the whole run; each test file makes its own database on it. */
export default async function setup({ provide }) {
  if (!findPostgres()) {
    if (process.env.CI) throw new Error('No Postgres server is installed, and CI may not skip the tests that need one.')
    console.warn('No Postgres server is installed: tests that need one are skipped, and the rest run on PGlite.')
    provide('postgresUrl', null)
    return undefined
  }
  const postgres = await startPostgres({ fsync: 'off', synchronous_commit: 'off', full_page_writes: 'off' })
  provide('postgresUrl', postgres.url)
  return postgres.stop
}
