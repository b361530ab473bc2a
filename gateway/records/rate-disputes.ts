import { Decimal } from 'decimal.js'
import { and, eq, sql } from 'drizzle-orm'
import type { Currency } from '../../ledger/index.ts'
import type { Database } from '../platform/database.ts'
import type { FieldError } from '../platform/problem.ts'
import { isNewer, type RateTable } from '../pricing/rates.ts'
import { cases } from './cases.ts'

/** A table of rates, as a case or the audit log keeps it. */
export interface OfferedRates {
  as_of: string
  per_usd: Record<string, string>
}

/** An open case about a table that jumped. Each fault names a currency that is not quoted meanwhile. */
export interface Dispute {
  subject: string
  source: 'feed' | 'push'
  faults: FieldError[]
  offered: OfferedRates
}

export const offeredOf = (table: RateTable): OfferedRates => ({
  as_of: Object.values(table)[0]?.asOf?.toISOString() ?? '',
  per_usd: Object.fromEntries(Object.entries(table).map(([currency, rate]) => [currency, rate.perUsd.toFixed()])),
})

export const tableOf = ({ as_of, per_usd }: OfferedRates): RateTable =>
  Object.fromEntries(
    Object.entries(per_usd).map(([currency, rate]) => [currency, { perUsd: new Decimal(rate), asOf: new Date(as_of) }]),
  )

export const currencyAtFault = ({ field }: FieldError): Currency => field.replace('rates.', '') as Currency

const isDispute = and(eq(cases.kind, 'rates_rejected'), eq(cases.status, 'open'), sql`${cases.evidence} ? 'offered'`)

export async function readDisputes(db: Database): Promise<Dispute[]> {
  const rows = await db.select({ subject: cases.subject, evidence: cases.evidence }).from(cases).where(isDispute)
  return rows.map(({ subject, evidence }) => ({ ...(evidence as Omit<Dispute, 'subject'>), subject }))
}

/**
 * Tables of rates are judged one at a time. Otherwise one could open a case that the other, having locked its cases
 * already, would miss.
 */
export async function lockDisputes(tx: Database): Promise<void> {
  await tx.execute(sql`select pg_advisory_xact_lock('gateway.rate'::regclass::int, 0)`)
  await tx.select({ id: cases.id }).from(cases).where(isDispute).orderBy(cases.id).for('update')
}

export const isSuperseded = (currency: Currency, { as_of }: OfferedRates, inForce: RateTable, now: Date): boolean =>
  isNewer(inForce[currency], new Date(as_of), now)

export async function disputedCurrencies(db: Database, inForce: RateTable, now: Date): Promise<Currency[]> {
  return (await readDisputes(db)).flatMap(({ faults, offered }) =>
    faults.map(currencyAtFault).filter((currency) => !isSuperseded(currency, offered, inForce, now)),
  )
}
