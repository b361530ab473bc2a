import { Decimal } from 'decimal.js'
import { z } from 'zod'
import type { Currency } from '../../ledger/money.ts'
import type { FieldError } from '../platform/problem.ts'
import { historyHours, judgeMove, moveMax, type RateHistory } from './rate-history.ts'

export interface Rate {
  perUsd: Decimal
  /** Null for a rate that never goes stale. */
  asOf: Date | null
  history?: RateHistory
}

/** Each currency has its own age, so a feed that lacks one leaves it to go stale and stops only its corridors. */
export type RateTable = Record<Currency, Rate>

/** Open Exchange Rates' shape: units of each currency for one `base`, at `timestamp` in Unix seconds. */
const feedSchema = z.object({ base: z.string(), timestamp: z.number(), rates: z.record(z.string(), z.unknown()) })

type Vetting =
  | { kind: 'good'; table: RateTable }
  /** Well formed, but far from recent rates. An operator may know that the market really moved. */
  | { kind: 'jump'; table: RateTable; faults: FieldError[] }
  | { kind: 'bad'; faults: FieldError[] }

const clockSkewMaxMs = 5 * 60_000

const codeOf = (typed: string): string => typed.trim().toUpperCase()

export interface VettingTerms {
  /** Those that the books have. A feed has many more, and a fault in one of those must stop nothing. */
  currencies: readonly Currency[]
  now: Date
  ageMaxMs: number
  /** Rates that were in force lately are taken even across a jump, and may be older than the ones in force. */
  mayGoBack?: boolean
}

/** The codes in a feed that `vetRates` passes over. */
export const unusedCodes = (reply: unknown, currencies: readonly Currency[]): string[] =>
  Object.keys(feedSchema.safeParse(reply).data?.rates ?? {}).filter((typed) => !currencies.includes(codeOf(typed)))

/** Takes from a feed the currencies that we price, as units per US dollar. */
export function vetRates(reply: unknown, current: RateTable, terms: VettingTerms): Vetting {
  const { now, mayGoBack = false } = terms
  const table = readTable(reply, terms)
  if (Array.isArray(table)) return { kind: 'bad', faults: table }

  const faults: FieldError[] = []
  let [isOlder, isGoingBack] = [false, mayGoBack]
  for (const [currency, rate] of Object.entries(table) as [Currency, Rate & { asOf: Date }][]) {
    const past = current[currency]
    if (!past) continue
    const move = judgeMove(currency, rate.perUsd, past, now, mayGoBack)
    isOlder ||= isNewer(past, rate.asOf, now)
    isGoingBack &&= move.kind === 'credible' && move.isRetraced
    if (move.kind === 'credible') rate.history = move.history
    else {
      const message = `${rate.perUsd} per USD is over ${moveMax(currency) * 100}% from ${move.from}, a rate of the last ${historyHours} hours.`
      faults.push({ field: `rates.${currency}`, message })
    }
  }
  if (isOlder && !isGoingBack)
    return { kind: 'bad', faults: [{ field: 'timestamp', message: 'These rates are older than the ones in force.' }] }
  return faults.length > 0 ? { kind: 'jump', table, faults } : { kind: 'good', table }
}

function readTable(reply: unknown, { currencies, now, ageMaxMs }: VettingTerms): RateTable | FieldError[] {
  const priced = currencies.filter((currency) => currency !== 'USD')
  const { data: feed, error } = feedSchema.safeParse(reply)
  if (!feed) {
    const message = 'This is not a table of rates. Give base, timestamp in Unix seconds, and rates.'
    return error.issues.map((issue) => ({ field: issue.path.join('.'), message }))
  }
  const asOf = new Date(feed.timestamp * 1000)
  const base = codeOf(feed.base)
  const valuesOf = (code: string): unknown[] => {
    const values = Object.entries(feed.rates).flatMap(([typed, value]) => (codeOf(typed) === code ? [value] : []))
    return values.length === 0 && code === base ? [1] : values
  }
  const unitsOf = (code: string): Decimal => positive(valuesOf(code)[0]) as Decimal
  function faultOf(code: string): string | undefined {
    const values = valuesOf(code)
    if (values.length === 0) return 'The base is not USD, so give the rate of USD too.'
    if (values.length > 1) return 'It is given twice. Give it once.'
    return positive(values[0]) ? undefined : 'Give a number above zero, with a point for its decimals.'
  }
  const given = priced.filter((currency) => valuesOf(currency).length > 0)

  const faults = [
    ...[...given, 'USD'].map((code) => ({ field: `rates.${code}`, message: faultOf(code) })),
    { field: 'rates', message: given.length > 0 ? undefined : `Give a rate for at least one of ${priced.join(', ')}.` },
    { field: 'timestamp', message: timeFault(asOf, now, ageMaxMs) },
  ].filter((fault): fault is FieldError => fault.message !== undefined)
  if (faults.length > 0) return faults
  return Object.fromEntries(
    given.map((currency) => [currency, { perUsd: unitsOf(currency).div(unitsOf('USD')), asOf }]),
  )
}

function timeFault(asOf: Date, now: Date, ageMaxMs: number): string | undefined {
  const ageMs = now.getTime() - asOf.getTime()
  if (!(ageMs >= -clockSkewMaxMs)) return 'It is in the future. Give Unix seconds, not milliseconds.'
  return ageMs > ageMaxMs
    ? `These rates date from ${asOf.toISOString()} and are already stale. Give fresh ones.`
    : undefined
}

function positive(value: unknown): Decimal | undefined {
  const isNumeric = typeof value === 'number' || (typeof value === 'string' && /^[\d.]{1,40}(e[+-]?\d+)?$/i.test(value))
  return isNumeric && Number(value) > 1e-12 && Number(value) < 1e12 ? new Decimal(value) : undefined
}

/** A rate from the future was dated by a clock that has since been set back, so its age is not known. */
export const isFresh = ({ asOf }: Rate, now: Date, ageMaxMs: number): boolean =>
  asOf === null || timeFault(asOf, now, ageMaxMs) === undefined

export const isNewer = (rate: Rate | undefined, than: Date, now: Date): boolean =>
  rate?.asOf != null && rate.asOf > than && isFresh(rate, now, Number.POSITIVE_INFINITY)

/** Uses USDC's last rate however old it is, so that a lost peg does not end just because its rate has gone stale. */
export const dollarsPerUsdc = ({ USDC }: RateTable): Decimal | undefined => USDC && new Decimal(1).div(USDC.perUsd)

export const usdcOffPeg = (dollars: Decimal | undefined, deviationMaxBasisPoints: number): boolean =>
  dollars?.minus(1).abs().times(10_000).gt(deviationMaxBasisPoints) ?? false
