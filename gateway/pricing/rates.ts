import { Decimal } from 'decimal.js'
import { z } from 'zod'
import { decimalsOf, type Money, money } from '../../ledger/index.ts'
import { type Currency, currencies } from '../../ledger/money.ts'
import type { FieldError } from '../platform/problem.ts'
import type { SendCurrency } from './price.ts'

export interface Rate {
  perUsd: Decimal
  /** Null for a rate that never goes stale. */
  asOf: Date | null
}

/** Each currency has its own age, so a feed that lacks one leaves it to go stale and stops only its corridors. */
export type RateTable = Partial<Record<Currency, Rate>>

/** Open Exchange Rates' shape: units of each currency for one `base`, at `timestamp` in Unix seconds. */
const feedShape = z.object({ base: z.string(), timestamp: z.number(), rates: z.record(z.string(), z.unknown()) })

export type Vetting =
  | { kind: 'good'; table: RateTable }
  /** Well formed, but far from the rates in force. An operator may know that the market really moved. */
  | { kind: 'jump'; table: RateTable; faults: FieldError[] }
  | { kind: 'bad'; faults: FieldError[] }

const priced = currencies.filter((currency) => currency !== 'USD' && currency !== 'USDC')
const clockSkewMaxMs = 5 * 60_000
const jumpMax = (currency: Currency): number => (currency === 'ETH' ? 0.5 : 0.1)

/** Takes from a feed the currencies that we price, as units per US dollar. */
export function vetRates(reply: unknown, current: RateTable, now: Date, ageMaxMs: number): Vetting {
  const { data: feed, error } = feedShape.safeParse(reply)
  if (!feed) {
    const message = 'This is not a table of rates. Give base, timestamp in Unix seconds, and rates.'
    return { kind: 'bad', faults: error.issues.map((issue) => ({ field: issue.path.join('.'), message })) }
  }
  const asOf = new Date(feed.timestamp * 1000)
  const given = priced.filter((currency) => currency === feed.base || currency in feed.rates)
  const unitsOf = (code: string): Decimal | undefined => positive(feed.rates[code] ?? (code === feed.base ? 1 : null))

  const faults = [
    ...[...given, 'USD']
      .filter((code) => !unitsOf(code))
      .map((code) => ({ field: `rates.${code}`, message: 'Give a number above zero.' })),
    ...(given.length === 0
      ? [{ field: 'rates', message: `Give a rate for at least one of ${priced.join(', ')}.` }]
      : []),
    ...timeFaults(
      asOf,
      now,
      ageMaxMs,
      given.map((currency) => current[currency]?.asOf),
    ),
  ]
  if (faults.length > 0) return { kind: 'bad', faults }

  const table: RateTable = {}
  for (const currency of given) {
    const perUsd = (unitsOf(currency) as Decimal).div(unitsOf('USD') as Decimal)
    table[currency] = { perUsd, asOf }
    const before = current[currency]?.perUsd
    if (before && perUsd.div(before).minus(1).abs().gt(jumpMax(currency))) {
      const message = `It moved from ${before} to ${perUsd} per USD, more than ${jumpMax(currency) * 100}%.`
      faults.push({ field: `rates.${currency}`, message })
    }
  }
  return faults.length > 0 ? { kind: 'jump', table, faults } : { kind: 'good', table }
}

function timeFaults(asOf: Date, now: Date, ageMaxMs: number, inForce: (Date | null | undefined)[]): FieldError[] {
  const ageMs = now.getTime() - asOf.getTime()
  const fault = (message: string): FieldError[] => [{ field: 'timestamp', message }]
  if (!(ageMs >= -clockSkewMaxMs)) return fault('It is in the future. Give Unix seconds, not milliseconds.')
  if (ageMs > ageMaxMs)
    return fault(`These rates date from ${asOf.toISOString()} and are already stale. Give fresh ones.`)
  if (inForce.some((time) => time && time > asOf)) return fault('These rates are older than the ones in force.')
  return []
}

function positive(value: unknown): Decimal | undefined {
  const isNumeric = typeof value === 'number' || (typeof value === 'string' && /^[\d.]{1,40}(e[+-]?\d+)?$/i.test(value))
  return isNumeric && Number(value) > 1e-12 && Number(value) < 1e12 ? new Decimal(value) : undefined
}

/** Undefined without both rates. */
export function gasCostRoundedUp(wei: bigint, currency: SendCurrency, rates: RateTable): Money | undefined {
  const perUsd = currency === 'USD' ? new Decimal(1) : rates[currency]?.perUsd
  if (!perUsd || !rates.ETH) return undefined
  const minorUnits = new Decimal(`${wei}e${decimalsOf(currency) - decimalsOf('ETH')}`)
    .times(perUsd)
    .div(rates.ETH.perUsd)
  return money(BigInt(minorUnits.toFixed(0, Decimal.ROUND_UP)), currency)
}
