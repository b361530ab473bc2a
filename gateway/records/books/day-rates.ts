import { sql } from 'drizzle-orm'
import { date, numeric, primaryKey, text } from 'drizzle-orm/pg-core'
import type { Currency } from '../../../ledger/index.ts'
import { dayOf } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import type { ClosingRates } from '../../pricing/valuation.ts'
import { gateway } from '../schema.ts'

/** The last rate that was put in force on each day. A day's row changes only on that day. */
export const dayRates = gateway.table(
  'day_rate',
  { currency: text().$type<Currency>().notNull(), day: date().notNull(), perUsd: numeric('per_usd').notNull() },
  (table) => [primaryKey({ columns: [table.currency, table.day] })],
)

export type DayRate = typeof dayRates.$inferSelect

/** A currency's first rate also stands for all the days before it. */
const beginning = '1970-01-01'

/** USDC is a dollar until a rate says otherwise. */
const par: DayRate = { currency: 'USDC', day: beginning, perUsd: '1' }

export async function keepDayRates(tx: Database, rates: Omit<DayRate, 'day'>[], now: Date): Promise<void> {
  const on = (day: string): DayRate[] => rates.map(({ currency, perUsd }) => ({ currency, day, perUsd }))
  const firsts = on(beginning).filter(({ currency }) => currency !== par.currency)
  await tx
    .insert(dayRates)
    .values([par, ...firsts])
    .onConflictDoNothing()
  await tx
    .insert(dayRates)
    .values(on(dayOf(now)))
    .onConflictDoUpdate({ target: [dayRates.currency, dayRates.day], set: { perUsd: sql`excluded.per_usd` } })
}

/** The rates at the end of a day, or so far. */
export async function closingRates(db: Database, day: string): Promise<ClosingRates> {
  const rows = await db.execute<{ currency: Currency; per_usd: string }>(sql`
    select distinct on (currency) currency, per_usd from gateway.day_rate where day <= ${day}::text::date
    order by currency, day desc`)
  return Object.fromEntries(rows.map((row) => [row.currency, row.per_usd]))
}

export const allDayRates = (db: Database): Promise<DayRate[]> =>
  db.select().from(dayRates).orderBy(dayRates.day, dayRates.currency)
