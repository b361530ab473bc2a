// Which of the mobile-money markets a call or a payout is for.
import { getCountryCallingCode } from 'libphonenumber-js/max'
import type { CallOptions, RailName, TestRecipients } from '../../rail.ts'
import { type Market, mobileMoneyMarkets } from '../../rules/mobile-money.ts'

const markets: Record<RailName, Market> = mobileMoneyMarkets

export const railsServed = Object.keys(markets)

/** A call that names no rail is for the first. */
export function marketOfCall({ rail = railsServed[0] as RailName }: CallOptions = {}): Market {
  const market = markets[rail]
  if (!market) throw new RangeError(`pawaPay does not pay on ${rail}.`)
  return market
}

const byPrefix = Object.values(markets).map((market) => [`+${getCountryCallingCode(market.country)}`, market] as const)

/** A country with two currencies has the same operators for both. */
export const marketOfPhone = (phone: string): Market | undefined =>
  byPrefix.find(([prefix]) => phone.startsWith(prefix))?.[1]

export const operatorCodesOf = ({ operators }: Market): string[] => Object.keys(operators)

export function soleOperatorOf(market: Market | undefined): string | undefined {
  const [only, another] = market ? operatorCodesOf(market) : []
  return another ? undefined : only
}

/** By country: the numbers that pawaPay's sandbox pays, finds no wallet at, and leaves pending. */
const testNumbers: Record<string, [paid: string, rejected?: string, pending?: string]> = {
  BJ: ['22951345789', '22951345089', '22951345129'],
  BF: ['22602345678', undefined, '22602345138'],
  CD: ['243813456789', '243813456089', '243813456129'],
  CG: ['242053456789', '242053456089', '242053456129'],
  CI: ['2250503456789', '2250503456089', '2250503456129'],
  CM: ['237653456789', '237653456089', '237653456129'],
  ET: ['251700000000'],
  GA: ['24174345678', '24174345088', '24174345128'],
  GH: ['233593456789', '233593456089', '233593456129'],
  KE: ['254703456789', '254703456089', '254703456129'],
  LS: ['266100000000'],
  MW: ['265993456789'],
  MZ: ['258100000000'],
  NG: ['2348134567899'],
  RW: ['250733456789', '250733456089', '250733456129'],
  SL: ['23276123456'],
  SN: ['221763456789', undefined, '221763456129'],
  TZ: ['255763456789'],
  UG: ['256783456789', '256783456089', '256783456129'],
  ZM: ['260973456789', '260973456089', '260973456129'],
}

export function testRecipients(rail: RailName): TestRecipients | undefined {
  const numbers = testNumbers[markets[rail]?.country ?? ''] ?? []
  const [paid, rejected, pending] = numbers.map((digits) => (digits ? { phone: `+${digits}` } : undefined))
  return paid && { paid, rejected, pending }
}
