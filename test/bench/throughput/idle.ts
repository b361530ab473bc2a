import { setTimeout as sleep } from 'node:timers/promises'

/** Postgres's default. The first change to a page after a checkpoint logs the whole page, so a shorter sample misleads. */
const checkpointSeconds = 300

/** The write-ahead log and the transactions of a gateway that nobody uses, over one interval between checkpoints. */
export async function idle({ stack: { sql } }, seconds = checkpointSeconds) {
  const read = async () =>
    (
      await sql`
        select pg_wal_lsn_diff(pg_current_wal_insert_lsn(), '0/0')::float8 as bytes, xact_commit::float8 as commits
        from pg_stat_database where datname = current_database()`
    )[0]
  // The jobs of whatever came before are deleted after a minute, and then vacuumed.
  await sleep((seconds / 2) * 1000)
  await sql`checkpoint`
  const before = await read()
  await sleep(seconds * 1000)
  const after = await read()
  return {
    walMbPerDay: Math.round((((after.bytes - before.bytes) / seconds) * 86_400) / 1e6),
    transactionsPerSecond: Math.round(((after.commits - before.commits) / seconds) * 10) / 10,
  }
}
