import postgres from 'postgres'

/** Postgres ends the transaction of a frozen process after this long, which frees its locks for the others. */
export const frozenAfterMs = 8_000

const checkEveryMs = 2_000

/**
 * `idle_in_transaction_session_timeout` misses a process that froze in the middle of a statement, because Postgres
 * still counts its session as active. So every process ends such sessions of its own role when they block another.
 * It uses a connection and a timer of its own, since the pool and the job tables may be what is blocked.
 */
export function endFrozenSessions(url: string): () => Promise<void> {
  const client = postgres(url, { max: 1, query_timeout: 5, fetch_types: false, onnotice: (): void => {} })
  const check = (): Promise<unknown> => client`
    select pg_terminate_backend(pid) from pg_stat_activity
    where usename = current_user and wait_event in ('ClientRead', 'ClientWrite')
      and state_change < now() - ${frozenAfterMs}::int * interval '1 millisecond'
      and application_name = 'causeway' and pid in (
        select unnest(pg_blocking_pids(pid)) from pg_stat_activity
        where datname = current_database() and wait_event_type = 'Lock'
      )`
  // When the database is away, everything else says so.
  const timer = setInterval(() => check().catch(() => {}), checkEveryMs).unref()
  return () => {
    clearInterval(timer)
    return client.end({ timeout: 0 })
  }
}
