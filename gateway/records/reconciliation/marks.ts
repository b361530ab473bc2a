import { bigint, integer } from 'drizzle-orm/pg-core'
import { gateway } from '../schema.ts'

/** The last lap over its provider's statement in which each line of a transfer was seen, or 0. Only reconciliation writes it. */
export const statementMarks = gateway.table('statement_mark', {
  sequence: bigint({ mode: 'number' }).primaryKey(),
  paid: integer().notNull(),
  returned: integer().notNull(),
})
