import { type SQL, sql } from 'drizzle-orm'

type Value = string | number | bigint | boolean | null
type ColumnType = 'bigint' | 'int' | 'text' | 'uuid' | 'boolean' | 'jsonb'

/**
 * A set of rows as a table in a statement, one array parameter for each column:
 * `unnest($1::bigint[], $2::text[]) as change(sequence, status)`.
 */
export function unnest<Row>(
  alias: string,
  rows: readonly Row[],
  columns: Record<string, [ColumnType, (row: Row) => Value]>,
): SQL {
  const arrays = Object.values(columns).map(([type, read]) => sql`${sql.param(rows.map(read))}::${sql.raw(type)}[]`)
  return sql`unnest(${sql.join(arrays, sql`, `)}) as ${sql.raw(`${alias}(${Object.keys(columns).join(', ')})`)}`
}

/** `= any($1)` with one parameter, however many values there are. */
export const anyOf = (values: readonly Value[], type: ColumnType): SQL =>
  sql`any(${sql.param(values)}::${sql.raw(type)}[])`

export const jsonOrNull = (value: object | null | undefined): string | null => (value ? JSON.stringify(value) : null)
