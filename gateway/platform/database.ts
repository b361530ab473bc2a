import { DrizzleQueryError, sql } from 'drizzle-orm'
import type { PgDatabase } from 'drizzle-orm/pg-core'
import { drizzle, type PostgresJsQueryResultHKT } from 'drizzle-orm/postgres-js'
import postgres from 'postgres'
import { endFrozenSessions, frozenAfterMs } from './frozen-sessions.ts'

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
const sessionSettings = `-c idle_in_transaction_session_timeout=${frozenAfterMs} -c jit=off`

export function connect(url: string, { embedded = false }: { embedded?: boolean } = {}): Connection {
  const client = postgres(url, {
    max: embedded ? 1 : poolSizeMax,
    connect_timeout: 10,
    backoff: (attempts: number): number => Math.min(0.05 * 2 ** attempts, 1),
    // Looking up an enum's type would open a second connection, which PGlite does not have.
    fetch_types: false,
    onnotice: (): void => {},
    ...(embedded ? { max_lifetime: null } : { connection: { application_name: 'causeway' } }),
  })
  // Neon's proxy drops start-up parameters but forwards `options`, which the URL may have set too.
  const { connection } = client.options
  if (!embedded) connection.options = `${connection.options ?? ''} ${sessionSettings}`.trim()
  const stopWatching = embedded ? undefined : endFrozenSessions(url)
  async function close(): Promise<void> {
    await Promise.all([stopWatching?.(), client.end({ timeout: 5 })])
  }
  return { db: drizzle(embedded ? client : preparing(client)), client, embedded, close }
}

/** A pooler either refuses our start-up parameters or drops them, and a frozen process would then keep its locks for ever. */
export async function refusePooler({ client, embedded }: Connection): Promise<void> {
  if (embedded) return
  const isDirect = await client`
    select source = 'client' as is_ours
    from pg_settings where name = 'idle_in_transaction_session_timeout'`.then(
    ([row]) => row?.is_ours === true,
    // Any other error is met again, and explained, by the next statement.
    (error: Error) => !/unsupported startup parameter/.test(error.message),
  )
  if (isDirect) return
  throw new Error(
    `The database's URL leads to PgBouncer or another pooler, which cannot keep the settings and locks of a session. Give Postgres's own host and port: a process opens up to ${poolSizeMax + 1} connections.`,
  )
}

/** Drizzle asks for unprepared statements, each of which costs a second round trip and is parsed again. */
function preparing<Client extends postgres.Sql | postgres.TransactionSql>(client: Client): Client {
  const { unsafe, begin } = client as postgres.Sql
  return Object.assign(client, {
    unsafe: (text: string, values?: never[], options?: object) => unsafe(text, values, { ...options, prepare: true }),
    ...(begin && { begin: (work: (tx: postgres.TransactionSql) => unknown) => begin((tx) => work(preparing(tx))) }),
  })
}

// SQLSTATE classes: connection, rollback by deadlock, resources, operator intervention, system, ended transaction.
const passingStates = /^(08|40|53|57|58|55P03|25P03|25006)/
const passingCodes = /^(CONNECT|QUERY_TIMEOUT|QUEUE_TIMEOUT|E[A-Z_]{3,}$)/

/** The SQLSTATE, or the driver's or the system's code. Empty for any other error. */
export function codeOf(thrown: unknown): string {
  const error = thrown instanceof DrizzleQueryError ? thrown.cause : thrown
  return error instanceof Error && 'code' in error ? String(error.code) : ''
}

/** True when the database was unreachable or busy, so the same work may well succeed later. It may have committed. */
export function isPassingFault(thrown: unknown): boolean {
  const code = codeOf(thrown)
  return passingStates.test(code) || (passingCodes.test(code) && !code.startsWith('ERR_'))
}

/** Statistics lag behind a burst, and a scan that was cheap on a quiet table is then the largest cost. */
export async function preferIndexes(tx: Database): Promise<void> {
  await tx.execute(sql`set local enable_seqscan = off`)
}
