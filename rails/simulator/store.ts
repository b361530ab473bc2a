import { getTableColumns, type SQL, sql } from 'drizzle-orm'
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
  const { id: _id, rail: _rail, ...columns } = getTableColumns(payouts)
  const names = Object.values(columns).map(({ name }) => sql.identifier(name))
  const arrays = Object.entries(columns).map(([field, column]) => {
    const values = records.map((record) => record[field as keyof KeyRecord])
    const type = column.getSQLType().replace(' collate "C"', '')
    // Most columns are the same throughout a cohort, and those are sent once.
    if (values.every((value) => value === values[0])) return sql`${values[0]}::${sql.raw(type)}`
    return sql`unnest(${sql.param(values)}::${sql.raw(type)}[])`
  })
  await tx.execute(sql`
    insert into simulator.payouts (rail, ${sql.join(names, sql`, `)}) select ${rail}, ${sql.join(arrays, sql`, `)}`)
}

export async function markRecalled(tx: Database, rail: string, keys: string[]): Promise<void> {
  if (keys.length === 0) return
  await tx
    .update(payouts)
    .set({ status: 'recalled', paysAtMs: null, returnsAtMs: null, dueAtMs: null, nativeCode: null, callbackAtMs: null })
    .where(hasKeyIn(rail, keys))
}
