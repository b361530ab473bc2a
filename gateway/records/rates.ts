import { Decimal } from 'decimal.js'
import { sql } from 'drizzle-orm'
import { jsonb, numeric, text, timestamp } from 'drizzle-orm/pg-core'
import type { Currency } from '../../ledger/index.ts'
import type { Database } from '../platform/database.ts'
import type { RateHistory } from '../pricing/rate-history.ts'
import type { RateTable } from '../pricing/rates.ts'
import { keepDayRates } from './books/day-rates.ts'
import { gateway } from './schema.ts'

export const rates = gateway.table('rate', {
  currency: text().$type<Currency>().primaryKey(),
  perUsd: numeric('per_usd').notNull(),
  /** Null for the sandbox's samples, which never go stale. */
  asOf: timestamp('as_of', { withTimezone: true }),
  history: jsonb().$type<RateHistory>().notNull().default([]),
})

export async function readRates(db: Database): Promise<RateTable> {
  const rows = await db.select().from(rates)
  return Object.fromEntries(
    rows.map((row) => [row.currency, { perUsd: new Decimal(row.perUsd), asOf: row.asOf, history: row.history }]),
  )
}

/** Each currency's units for a dollar, however old. They do for a threshold, which needs no exact figure. */
export async function readLatestPerUsd(db: Database): Promise<Record<Currency, string>> {
  const rows = await db.select({ currency: rates.currency, perUsd: rates.perUsd }).from(rates)
  return { ...Object.fromEntries(rows.map(({ currency, perUsd }) => [currency, perUsd])), USD: '1' }
}

export async function writeRates(db: Database, table: RateTable, now: Date): Promise<void> {
  const rows = Object.entries(table).map(([currency, { perUsd, asOf, history }]) => ({
    currency: currency as Currency,
    perUsd: perUsd.toFixed(),
    asOf,
    history,
  }))
  await db
    .insert(rates)
    .values(rows)
    .onConflictDoUpdate({
      target: rates.currency,
      set: { perUsd: sql`excluded.per_usd`, asOf: sql`excluded.as_of`, history: sql`excluded.history` },
    })
  await keepDayRates(db, rows, now)
}

export async function lockRates(tx: Database): Promise<void> {
  await tx.execute(sql`lock table gateway.rate in exclusive mode`)
}
