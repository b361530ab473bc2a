import { boolean, numeric, text, timestamp } from 'drizzle-orm/pg-core'
import type { Currency } from '../../ledger/index.ts'
import type { RailName } from '../../rails/index.ts'
import { gateway } from '../database/namespace.ts'
import { idColumn } from '../ids.ts'
import { priceColumns } from './price-columns.ts'

export const quotes = gateway.table('quote', {
  id: idColumn('quote')().primaryKey(),
  rail: text().$type<RailName>().notNull(),
  ...priceColumns,
  midRate: text('mid_rate').notNull(),
  /** Set when a key that is bound to an account asked for it. Only that account can spend it. */
  accountId: idColumn('acct')('account_id'),
  spent: boolean().notNull().default(false),
  createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
  expiresAt: timestamp('expires_at', { withTimezone: true }).notNull(),
})

export const rates = gateway.table('rate', {
  currency: text().$type<Currency>().primaryKey(),
  perUsd: numeric('per_usd').notNull(),
  /** Null for the sandbox's samples, which never go stale. */
  asOf: timestamp('as_of', { withTimezone: true }),
})
