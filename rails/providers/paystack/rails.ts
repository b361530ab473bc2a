// All that differs from one of Paystack's rails to the next. Amounts are in minor units.
import type { RailName, RecipientAccount } from '../../rail.ts'
import { railRules, type ShippedRailName } from '../../rules/all.ts'
import { mobileMoneyMarkets } from '../../rules/mobile-money.ts'
import type { RailRules } from '../../rules.ts'

/** An account as Paystack names it. For a wallet, the bank is its operator. */
export interface Destination {
  bank_code: string
  account_number: string
}

/** `refusal` says why Paystack cannot pay the account, in words for the sender. */
type Addressing = (account: RecipientAccount) => Destination | { refusal: string }

interface Terms {
  /** Paystack's type of recipient. */
  type: 'nuban' | 'ghipss' | 'kepss' | 'basa' | 'mobile_money'
  destinationOf: Addressing
  amountMin: bigint
  amountMax: bigint
  /** Whether `/bank/resolve` gives the holder's name. */
  resolvesNames: boolean
  /** Paystack takes this from the balance beside its fee, and a transfer's row does not show it. */
  stampDuty?: { amount: number; fromAmount: number; since: Date }
  /** The fee is kept even when the transfer fails. */
  chargesForFailure?: true
  /** An account that test mode pays. */
  testAccount: RecipientAccount
  /** Begins the names of the rail's statement in the store. The default is the rail's name and a colon. */
  storePrefix?: string
}

export type PaystackRail = Terms & { rules: RailRules; storePrefix: string }

const bankAccount =
  (bankField: string): Addressing =>
  (account) => ({ bank_code: account[bankField] ?? '', account_number: account.account_number ?? '' })

/** In Ghana and in Kenya, a mobile number is a zero and nine digits. */
export const nationalNumber = (phone: string): string => `0${phone.slice(-9)}`

/** Paystack's code for each operator. */
const operatorCodes = new Map([
  ['MTN_MOMO_GHA', 'MTN'],
  ['VODAFONE_GHA', 'VOD'],
  ['AIRTELTIGO_GHA', 'ATL'],
  ['MPESA_KEN', 'MPESA'],
])

/** Paystack does not predict an operator. A number keeps its prefix when it is ported, so this is a guess. */
const operatorsByPrefix: [RegExp, string][] = [
  [/^\+233(24|25|53|54|55|59)/, 'MTN_MOMO_GHA'],
  [/^\+233(20|50)/, 'VODAFONE_GHA'],
  [/^\+233(26|27|56|57)/, 'AIRTELTIGO_GHA'],
  [/^\+254/, 'MPESA_KEN'],
]

const walletOperatorOf = ({ phone = '', operator }: RecipientAccount): string | undefined =>
  operator ?? operatorsByPrefix.find(([prefix]) => prefix.test(phone))?.[1]

const wallet: Addressing = (account) => {
  const { phone = '', operator: named } = account
  const { otherNetwork } = mobileMoneyMarkets.mpesa
  if (!named && otherNetwork.numbers.test(phone)) return { refusal: otherNetwork.refusal }
  const operator = walletOperatorOf(account)
  if (!operator) return { refusal: 'This number’s prefix does not show whose wallet it is. Give its operator too.' }
  const code = operatorCodes.get(operator)
  if (!code) return { refusal: 'This operator’s wallets cannot be paid here. Give a number at another operator.' }
  return { bank_code: code, account_number: nationalNumber(phone) }
}

/** The wallet's operator or the account's bank, on any of these rails. */
export const operatorOf = (account: RecipientAccount): string =>
  account.bank_code ?? account.branch_code ?? walletOperatorOf(account) ?? 'unknown'

const terms: Partial<Record<ShippedRailName, Terms>> = {
  nip: {
    type: 'nuban',
    destinationOf: bankAccount('bank_code'),
    amountMin: 50_00n,
    amountMax: 10_000_000_00n,
    resolvesNames: true,
    stampDuty: { amount: 50_00, fromAmount: 10_000_00, since: new Date('2026-02-18T00:00:00+01:00') },
    testAccount: { bank_code: '057', account_number: '0000000000' },
    // Stores and cursors from when this was the only rail have no prefix.
    storePrefix: '',
  },
  ghipss: {
    type: 'ghipss',
    destinationOf: bankAccount('bank_code'),
    amountMin: 10_00n,
    amountMax: 50_000_00n,
    resolvesNames: true,
    testAccount: { bank_code: '030100', account_number: '0000000000' },
  },
  momo_gh: {
    type: 'mobile_money',
    destinationOf: wallet,
    amountMin: 10_00n,
    amountMax: 50_000_00n,
    resolvesNames: true,
    testAccount: { phone: '+233551234987' },
  },
  kepss: {
    type: 'kepss',
    destinationOf: bankAccount('bank_code'),
    amountMin: 10_00n,
    amountMax: 50_000_000_00n,
    resolvesNames: false,
    testAccount: { bank_code: '01', account_number: '0000000000' },
  },
  mpesa: {
    type: 'mobile_money',
    destinationOf: wallet,
    amountMin: 10_00n,
    amountMax: 250_000_00n,
    resolvesNames: false,
    testAccount: { phone: '+254710000000' },
  },
  eft: {
    type: 'basa',
    destinationOf: bankAccount('branch_code'),
    amountMin: 1_00n,
    amountMax: 1_000_000_00n,
    resolvesNames: false,
    chargesForFailure: true,
    testAccount: { branch_code: '632005', account_number: '0000000000' },
  },
}

export const paystackRailNames: RailName[] = Object.keys(terms)

export function paystackRail(name: RailName = 'nip'): PaystackRail {
  const [found, rules] = [terms[name as ShippedRailName], railRules[name]]
  if (!found || !rules) throw new TypeError(`Paystack pays only on ${paystackRailNames.join(', ')}.`)
  return { storePrefix: `${name}:`, ...found, rules }
}
