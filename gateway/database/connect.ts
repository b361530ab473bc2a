import type { PgDatabase } from 'drizzle-orm/pg-core'
import { drizzle, type PostgresJsQueryResultHKT } from 'drizzle-orm/postgres-js'
import postgres from 'postgres'
import { endFrozenSessions, frozenAfterMs } from './end-frozen-sessions.ts'

/** The pool, or one transaction on it. */
export type Database = PgDatabase<PostgresJsQueryResultHKT>

export interface Connection {
  db: Database
  client: postgres.Sql
  /** PGlite has one session for everything, so inside a transaction only `tx` may be used. */
  embedded: boolean
  close(): Promise<void>
}

const poolSizeMax = 16

export function connect(url: string, { embedded = false }: { embedded?: boolean } = {}): Connection {
  const client = postgres(url, {
    max: embedded ? 1 : poolSizeMax,
    connect_timeout: 10,
    backoff: (attempts: number): number => Math.min(0.05 * 2 ** attempts, 1),
    // Looking up an enum's type would open a second connection, which PGlite does not have.
    fetch_types: false,
    onnotice: (): void => {},
    ...(embedded
      ? { max_lifetime: null }
      : {
          connection: { application_name: 'causeway', idle_in_transaction_session_timeout: frozenAfterMs, jit: 'off' },
        }),
  })
  const stopWatching = embedded ? undefined : endFrozenSessions(url)
  async function close(): Promise<void> {
    await Promise.all([stopWatching?.(), client.end({ timeout: 5 })])
  }
  return { db: drizzle(embedded ? client : preparing(client)), client, embedded, close }
}

/** Drizzle asks for unprepared statements, each of which costs a second round trip and is parsed again. */
function preparing<Client extends postgres.Sql | postgres.TransactionSql>(client: Client): Client {
  const { unsafe, begin } = client as postgres.Sql
  return Object.assign(client, {
    unsafe: (text: string, values?: never[], options?: object) => unsafe(text, values, { ...options, prepare: true }),
    ...(begin && { begin: (work: (tx: postgres.TransactionSql) => unknown) => begin((tx) => work(preparing(tx))) }),
  })
}
