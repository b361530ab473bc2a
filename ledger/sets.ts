import { type SQL, sql } from 'drizzle-orm'

type Value = string | number | bigint | boolean | null
type ColumnType = 'bigint' | 'int' | 'text' | 'uuid' | 'boolean'

/**
 * Rows as a table in a statement, with one parameter for each column however many rows there are:
 * `(select unnest($1::bigint[]) as sequence, unnest($2::text[]) as status) as change`.
 */
export function unnest<Row>(
  alias: string,
  rows: readonly Row[],
  columns: Record<string, [ColumnType, (row: Row) => Value]>,
): SQL {
  const selected = Object.entries(columns).map(
    ([name, [type, read]]) => sql`unnest(${arrayOf(rows.map(read), type)}) as ${sql.raw(name)}`,
  )
  return sql`(select ${sql.join(selected, sql`, `)}) as ${sql.raw(alias)}`
}

/** `= any($1)` with one parameter, however many values there are. */
export const anyOf = (values: readonly Value[], type: ColumnType): SQL => sql`any(${arrayOf(values, type)})`

const arrayOf = (values: readonly Value[], type: ColumnType): SQL => sql`${sql.param(values)}::${sql.raw(type)}[]`
