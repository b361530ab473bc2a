import { type SQL, sql } from 'drizzle-orm'
import type { Database } from './database.ts'
import type { KeyRecord } from './record.ts'
import { payouts, rails } from './schema.ts'

/**
 * Runs `write` as the rail's only writer, with `lineCount` statement lines reserved from `firstLine` on.
 * The lock lasts until the commit, so lines become visible in order and a reader's cursor never passes one.
 */
export function withRailLocked<T>(
  db: Database,
  rail: string,
  lineCount: number,
  write: (tx: Database, firstLine: number) => Promise<T>,
): Promise<T> {
  return db.transaction(async (tx) => {
    const [locked] = await tx
      .insert(rails)
      .values({ rail, lastLine: lineCount })
      .onConflictDoUpdate({ target: rails.rail, set: { lastLine: sql`${rails.lastLine} + ${lineCount}` } })
      .returning({ lastLine: rails.lastLine })
    if (!locked) throw new Error('An upsert returned no row.')
    return write(tx, locked.lastLine - lineCount + 1)
  })
}

/** One index probe for each key: `key = any(…)` would scan the whole table wherever it has no statistics. */
const hasKeyIn = (rail: string, keys: string[]): SQL => sql`
  id = any(array(
    select found.id
    from unnest(${sql.param(keys)}::text[]) as wanted,
      lateral (select id from simulator.payouts where key = wanted and rail = ${rail} limit 1) as found
  ))`

export async function findRecords(db: Database, rail: string, keys: string[]): Promise<Map<string, KeyRecord>> {
  const rows = await db.select().from(payouts).where(hasKeyIn(rail, keys))
  return new Map(rows.map((row) => [row.key, row]))
}

export async function insertRecords(tx: Database, rail: string, records: KeyRecord[]): Promise<void> {
  if (records.length === 0) return
  /** Most columns are the same throughout a cohort, and those are sent once. */
  function column(name: keyof KeyRecord, type: 'text' | 'bigint' | 'boolean'): SQL {
    const values = records.map((record) => record[name])
    return values.every((value) => value === values[0])
      ? sql`${values[0]}::${sql.raw(type)}`
      : sql`unnest(${sql.param(values)}::${sql.raw(type)}[])`
  }
  await tx.execute(sql`
    insert into simulator.payouts (
      rail, key, transfer_id, amount,
      currency, details, status,
      native_code, recallable, submitted_at_ms,
      pays_at_ms, returns_at_ms, due_at_ms,
      paid_line, attempt, ends_unpaid,
      silent, callback_at_ms
    )
    select
      ${rail}, ${column('key', 'text')}, ${column('transferId', 'text')}, ${column('amount', 'bigint')},
      ${column('currency', 'text')}, ${column('details', 'text')}, ${column('status', 'text')},
      ${column('nativeCode', 'text')}, ${column('recallable', 'boolean')}, ${column('submittedAtMs', 'bigint')},
      ${column('paysAtMs', 'bigint')}, ${column('returnsAtMs', 'bigint')}, ${column('dueAtMs', 'bigint')},
      ${column('paidLine', 'bigint')}, ${column('attempt', 'bigint')}, ${column('endsUnpaid', 'text')},
      ${column('silent', 'boolean')}, ${column('callbackAtMs', 'bigint')}`)
}

export async function markRecalled(tx: Database, rail: string, keys: string[]): Promise<void> {
  if (keys.length === 0) return
  await tx
    .update(payouts)
    .set({ status: 'recalled', paysAtMs: null, returnsAtMs: null, dueAtMs: null, nativeCode: null, callbackAtMs: null })
    .where(hasKeyIn(rail, keys))
}
