const decimalsByCurrency = { EUR: 2, GBP: 2, USD: 2, KES: 2, UGX: 0, NGN: 2, ZAR: 2, USDC: 6, ETH: 18 } as const

export type Currency = keyof typeof decimalsByCurrency

/** An amount in its currency's minor unit: cents, millionths of a USDC, wei. */
export interface Money {
  readonly amount: bigint
  readonly currency: Currency
}

/** Money as it crosses the API: `{"amount":"1000.00","currency":"EUR"}`. */
export interface MoneyJson {
  amount: string
  currency: Currency
}

export const currencies = Object.keys(decimalsByCurrency) as Currency[]

export const money = (amount: bigint, currency: Currency): Money => ({ amount, currency })

export const decimalsOf = (currency: Currency): number => decimalsByCurrency[currency]

/** Major units with every decimal that the currency has: 100000n euro cents is `1000.00`. */
export function formatAmount({ amount, currency }: Money): string {
  const decimals = decimalsOf(currency)
  const digits = (amount < 0n ? -amount : amount).toString().padStart(decimals + 1, '0')
  const unsigned = decimals === 0 ? digits : `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}`
  return amount < 0n ? `-${unsigned}` : unsigned
}

export const formatMoney = (value: Money): string => `${formatAmount(value)} ${value.currency}`

export const moneyJson = (value: Money): MoneyJson => ({ amount: formatAmount(value), currency: value.currency })

/** Reads plain digits in major units. A sign, an exponent or surplus decimals give `undefined`: nothing is rounded. */
export function parseMoney(text: string, currency: Currency): Money | undefined {
  const [, whole, fraction = ''] = /^(\d+)(?:\.(\d+))?$/.exec(text) ?? []
  const decimals = decimalsOf(currency)
  if (whole === undefined || fraction.length > decimals) return undefined
  return money(BigInt(whole + fraction.padEnd(decimals, '0')), currency)
}
