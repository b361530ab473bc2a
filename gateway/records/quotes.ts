import { eq, inArray, sql } from 'drizzle-orm'
import { boolean, index, text, timestamp } from 'drizzle-orm/pg-core'
import type { RailName } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import { idColumn, isId } from '../platform/ids.ts'
import type { Price } from '../pricing/price.ts'
import { priceColumns, priceFromRow, priceToRow } from './price-columns.ts'
import { gateway } from './schema.ts'

export const quotes = gateway.table(
  'quote',
  {
    id: idColumn('quote')().primaryKey(),
    rail: text().$type<RailName>().notNull(),
    ...priceColumns,
    midRate: text('mid_rate').notNull(),
    /** Set when it was asked for with an account, or by a key that is bound to one. Only that account can spend it. */
    accountId: idColumn('acct')('account_id'),
    spent: boolean().notNull().default(false),
    createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
    expiresAt: timestamp('expires_at', { withTimezone: true }).notNull(),
  },
  (table) => [index().on(table.expiresAt).where(sql`not ${table.spent}`)],
)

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

/** Deletes up to `limit` quotes that expired unspent, with their idempotency keys, and gives how many. */
export async function deleteUnspentQuotes(db: Database, expiredBefore: Date, limit: number): Promise<number> {
  const gone = await db.execute(sql`
    with gone as (
      delete from gateway.quote where id = any(array(
        select id from gateway.quote where not spent and expires_at < ${expiredBefore.toISOString()}
        order by expires_at limit ${limit}))
      returning id
    ), forgotten as (
      delete from gateway.request where id = any(array(select id from gone))
    )
    select from gone`)
  return gone.length
}
