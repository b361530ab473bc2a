import { eq, inArray } from 'drizzle-orm'
import { boolean, text, timestamp } from 'drizzle-orm/pg-core'
import type { RailName } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import { idColumn, isId } from '../platform/ids.ts'
import type { Price } from '../pricing/price.ts'
import { priceColumns, priceFromRow, priceToRow } from './price-columns.ts'
import { gateway } from './schema.ts'

export const quotes = gateway.table('quote', {
  id: idColumn('quote')().primaryKey(),
  rail: text().$type<RailName>().notNull(),
  ...priceColumns,
  midRate: text('mid_rate').notNull(),
  /** Set when it was asked for with an account, or by a key that is bound to one. Only that account can spend it. */
  accountId: idColumn('acct')('account_id'),
  spent: boolean().notNull().default(false),
  createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
  expiresAt: timestamp('expires_at', { withTimezone: true }).notNull(),
})

export interface Quote extends Price {
  id: string
  rail: RailName
  midRate: string
  accountId: string | null
  createdAt: Date
  expiresAt: Date
}

export async function findQuote(db: Database, id: string): Promise<Quote | undefined> {
  const [row] = isId('quote', id) ? await db.select().from(quotes).where(eq(quotes.id, id)) : []
  return row && { ...row, ...priceFromRow(row) }
}

export async function insertQuote(tx: Database, quote: Quote): Promise<void> {
  await tx.insert(quotes).values({ ...quote, ...priceToRow(quote) })
}

export async function markQuotesSpent(tx: Database, ids: string[]): Promise<void> {
  if (ids.length > 0) await tx.update(quotes).set({ spent: true }).where(inArray(quotes.id, ids))
}
