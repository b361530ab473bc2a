import { text, timestamp } from 'drizzle-orm/pg-core'
import type { Database } from '../../platform/database.ts'
import { gateway } from '../schema.ts'

/** Who closed each month. The lock itself is the ledger's. */
export const closings = gateway.table('closing', {
  month: text().primaryKey(),
  closedBy: text('closed_by').notNull(),
  closedAt: timestamp('closed_at', { withTimezone: true }).notNull(),
})

export type Closing = typeof closings.$inferSelect

/** Oldest first. */
export const listClosings = (db: Database): Promise<Closing[]> => db.select().from(closings).orderBy(closings.month)

export async function insertClosing(tx: Database, closing: Closing): Promise<void> {
  await tx.insert(closings).values(closing)
}
