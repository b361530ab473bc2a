import { Decimal } from 'decimal.js'
import { type Currency, decimalsOf, type Money, money } from '../../ledger/money.ts'
import { Problem } from '../platform/problem.ts'

/** Units of each currency for one US dollar. */
export type ClosingRates = Record<Currency, string>

/** Enough digits that wei at any rate round to the right cent. */
const Exact = Decimal.clone({ precision: 60, rounding: Decimal.ROUND_HALF_EVEN })

/** What the amounts are worth together. It is rounded once, so a total may be a cent off the sum of its parts' values. */
export function worth(amounts: Money[], currency: Currency, rates: ClosingRates): Money {
  function perUsd(code: Currency): string {
    const rate = code === 'USD' ? '1' : rates[code]
    if (rate) return rate
    throw new Problem('rates_stale', `No rate has ever been given for ${code}, so it cannot be valued. Give one.`)
  }
  const inMinorUnits = ({ amount, currency: from }: Money): Decimal => {
    const scaled = new Exact(`${amount}e${decimalsOf(currency) - decimalsOf(from)}`)
    return from === currency || amount === 0n ? scaled : scaled.times(perUsd(currency)).div(perUsd(from))
  }
  return money(BigInt(Exact.sum(0, ...totalsOf(amounts).map(inMinorUnits)).toFixed(0)), currency)
}

/** One amount for each currency that does not come to zero. */
export function totalsOf(amounts: Money[]): Money[] {
  const totals = new Map<Currency, bigint>()
  for (const { amount, currency } of amounts) totals.set(currency, (totals.get(currency) ?? 0n) + amount)
  return [...totals].filter(([, amount]) => amount !== 0n).map(([currency, amount]) => money(amount, currency))
}

export const amountIn = (amounts: Money[], currency: Currency): bigint =>
  totalsOf(amounts).find((total) => total.currency === currency)?.amount ?? 0n

export const negated = ({ amount, currency }: Money): Money => money(-amount, currency)
