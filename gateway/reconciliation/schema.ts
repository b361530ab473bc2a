import { boolean, jsonb, timestamp } from 'drizzle-orm/pg-core'
import { gateway } from '../database/namespace.ts'
import type { Reconciliation } from './break.ts'

/** The latest run. What earlier ones found is in their cases. */
export const lastRun = gateway.table('reconciliation', {
  singleton: boolean().primaryKey().default(true),
  checkedAt: timestamp('checked_at', { withTimezone: true }).notNull(),
  result: jsonb().$type<Reconciliation>().notNull(),
})
