import { type SQL, sql } from 'drizzle-orm'

type Value = string | number | bigint | boolean | null
type ColumnType = 'bigint' | 'int' | 'text' | 'uuid' | 'boolean'

/**
 * Rows as a table in a statement, with one parameter for each column however many rows there are:
 * `(select unnest($1::bigint[]) as sequence, $2::text as status) as change`.
 * Most columns are the same throughout a cohort, and those are sent and parsed once.
 */
export function unnest<Row>(
  alias: string,
  rows: readonly Row[],
  columns: Record<string, [ColumnType, (row: Row) => Value]>,
): SQL {
  const selected = Object.entries(columns).map(([name, [type, read]], position) => {
    const values = rows.map(read)
    // The first column is what gives the table its rows.
    const isConstant = position > 0 && values.every((value) => value === values[0])
    return isConstant
      ? sql`${values[0] ?? null}${sql.raw(`::${type} as ${name}`)}`
      : sql`unnest(${arrayOf(values, type)}${sql.raw(`::${type}[]) as ${name}`)}`
  })
  return sql`(select ${sql.join(selected, sql`, `)}) as ${sql.raw(alias)}`
}

/** `= any($1)` with one parameter, however many values there are. */
export const anyOf = (values: readonly Value[], type: ColumnType): SQL =>
  sql`any(${arrayOf(values, type)}${sql.raw(`::${type}[])`)}`

/** The driver quotes each element by itself, which costs several times as much as either of these. */
function arrayOf(values: readonly Value[], type: ColumnType): unknown {
  if (type === 'bigint' || type === 'int') return `{${values.map((value) => value ?? 'null').join()}}`
  // JSON and Postgres escape quotes and backslashes alike, and nothing else.
  const json = JSON.stringify(values)
  return /\\[^"\\]/.test(json) ? sql.param(values) : `{${json.slice(1, -1)}}`
}
