import { and, desc, type SQL, type SQLWrapper, sql } from 'drizzle-orm'

/**
 * Equality, for a query that is ordered by `column` and then by a key. With `=` Postgres drops the column from the order,
 * and may then walk the key's own index through all history in the hope of a match.
 */
export const isOnly = (column: SQLWrapper, value: unknown): SQL => sql`${column} in (${value}, ${value})`

export interface Narrowing {
  where: SQL | undefined
  /** Goes before the key. */
  order: SQL[]
}

/** Applies the filters that have a value, and holds a newest-first list to the index of the first of them. */
export function narrowedBy(...filters: [column: SQLWrapper, value: unknown][]): Narrowing {
  const given = filters.filter(([, value]) => value !== undefined)
  return {
    where: and(...given.map(([column, value]) => isOnly(column, value))),
    order: given.slice(0, 1).map(([column]) => desc(column)),
  }
}
