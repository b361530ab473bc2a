import { Decimal } from 'decimal.js'
import { sql } from 'drizzle-orm'
import type { Currency } from '../../ledger/index.ts'
import type { Database } from '../database/connect.ts'
import { rates } from './schema.ts'

export interface Rate {
  perUsd: Decimal
  /** Null for a rate that never goes stale. */
  asOf: Date | null
}

/** Each currency has its own age, so a feed that lacks one leaves it to go stale and stops only its corridors. */
export type RateTable = Partial<Record<Currency, Rate>>

export async function readRates(db: Database): Promise<RateTable> {
  const rows = await db.select().from(rates)
  return Object.fromEntries(rows.map((row) => [row.currency, { perUsd: new Decimal(row.perUsd), asOf: row.asOf }]))
}

export async function writeRates(db: Database, table: RateTable): Promise<void> {
  const rows = Object.entries(table).map(([currency, { perUsd, asOf }]) => ({
    currency: currency as Currency,
    perUsd: perUsd.toFixed(),
    asOf,
  }))
  await db
    .insert(rates)
    .values(rows)
    .onConflictDoUpdate({ target: rates.currency, set: { perUsd: sql`excluded.per_usd`, asOf: sql`excluded.as_of` } })
}
