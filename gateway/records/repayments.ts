import { bigint, index, integer, text } from 'drizzle-orm/pg-core'
import { gateway } from './schema.ts'

/** The part of a partner's repayment, or of an adjustment, that was set against one transfer's debt. */
export const repayments = gateway.table(
  'repayment',
  {
    id: integer().primaryKey().generatedAlwaysAsIdentity(),
    receivable: integer().notNull(),
    /** Its journal's memo: a transaction's hash, or an adjustment's id. */
    source: text().notNull(),
    usdc: bigint({ mode: 'bigint' }).notNull(),
  },
  (table) => [index().on(table.receivable), index().on(table.source, table.id)],
)
