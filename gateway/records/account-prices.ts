import { eq } from 'drizzle-orm'
import { bigint, integer, primaryKey, text } from 'drizzle-orm/pg-core'
import type { RailName } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import { idColumn } from '../platform/ids.ts'
import { gateway } from './schema.ts'

/** What one account pays on one rail. Where a column is null, it pays the corridor's price. */
export const accountPrices = gateway.table(
  'account_price',
  {
    accountId: idColumn('acct')('account_id').notNull(),
    rail: text().$type<RailName>().notNull(),
    feeBasisPoints: integer('fee_basis_points'),
    fixedFeeEurCents: bigint('fixed_fee_eur_cents', { mode: 'bigint' }),
    spreadBasisPoints: integer('spread_basis_points'),
  },
  (table) => [primaryKey({ columns: [table.accountId, table.rail] })],
)

export type AccountPrice = typeof accountPrices.$inferSelect

/** One account's, or everyone's. */
export const readAccountPrices = (db: Database, accountId?: string): Promise<AccountPrice[]> =>
  db
    .select()
    .from(accountPrices)
    .where(accountId === undefined ? undefined : eq(accountPrices.accountId, accountId))
    .orderBy(accountPrices.accountId, accountPrices.rail)

export async function replaceAccountPrices(tx: Database, accountId: string, prices: AccountPrice[]): Promise<void> {
  await tx.delete(accountPrices).where(eq(accountPrices.accountId, accountId))
  if (prices.length > 0) await tx.insert(accountPrices).values(prices)
}
