import iso4217 from 'currency-codes'

/** A code of ISO 4217, or one of the chain's two. */
export type Currency = string

/** ISO 4217 also has codes for metals, tests and units of account, in which nobody is paid. */
const isMoney = ({ code, digits }: (typeof iso4217.data)[number]): boolean =>
  digits <= 3 && (!code.startsWith('X') || ['XAF', 'XCD', 'XOF', 'XPF'].includes(code))

/** Stored amounts are in these minor units, so a test pins every one. */
const decimalsByCurrency = new Map<Currency, number>([
  ...iso4217.data.filter(isMoney).map(({ code, digits }) => [code, digits] as const),
  ['USDC', 6],
  ['ETH', 18],
])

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

/** Every currency that an amount can be in. Those that a gateway's books have are in its chart. */
export const currencies: readonly Currency[] = [...decimalsByCurrency.keys()]

export const isCurrency = (code: string): boolean => decimalsByCurrency.has(code)

/** Whether a rail can pay in it. */
export const isFiat = (code: string): boolean => isCurrency(code) && code !== 'USDC' && code !== 'ETH'

export const money = (amount: bigint, currency: Currency): Money => ({ amount, currency })

export function decimalsOf(currency: Currency): number {
  const decimals = decimalsByCurrency.get(currency)
  if (decimals === undefined) throw new RangeError(`${currency} is not a currency of ISO 4217.`)
  return decimals
}

/** The minor units in one of the currency: 100n for euros, and 1n for yen. */
export const majorUnitOf = (currency: Currency): bigint => 10n ** BigInt(decimalsOf(currency))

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
