import { type Param, SQL, StringChunk, sql } from 'drizzle-orm'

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
  // One flat list of chunks, because Drizzle spends longer on each nested one than on all of a column's values.
  const chunks = Object.entries(columns).flatMap(([name, [type, read]], position) => {
    const values = rows.map(read)
    // The first column is what gives the table its rows.
    const isConstant = position > 0 && values.every((value) => value === values[0])
    return isConstant
      ? [new StringChunk(', '), sql.param(values[0] ?? null), new StringChunk(`::${type} as ${name}`)]
      : [
          new StringChunk(position > 0 ? ', unnest(' : '(select unnest('),
          arrayOf(values, type),
          new StringChunk(`::${type}[]) as ${name}`),
        ]
  })
  return new SQL([...chunks, new StringChunk(`) as ${alias}`)])
}

/** `= any($1)` with one parameter, however many values there are. */
export const anyOf = (values: readonly Value[], type: ColumnType): SQL =>
  new SQL([new StringChunk('any('), arrayOf(values, type), new StringChunk(`::${type}[])`)])

/** The driver quotes each element by itself, which costs several times as much as either of these. */
function arrayOf(values: readonly Value[], type: ColumnType): Param {
  if (type === 'bigint' || type === 'int') return sql.param(`{${values.map((value) => value ?? 'null').join()}}`)
  // JSON and Postgres escape quotes and backslashes alike, and nothing else.
  const json = JSON.stringify(values)
  return sql.param(/\\[^"\\]/.test(json) ? values : `{${json.slice(1, -1)}}`)
}
