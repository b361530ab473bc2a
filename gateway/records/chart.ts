import { type Chart, type Currency, isFiat, type NewAccount, openChart } from '../../ledger/index.ts'
import type { Database } from '../platform/database.ts'
import { sendCurrencies } from '../pricing/price.ts'

/** Customers' money at our bank. */
export const bank = 'assets:bank'
/** The USDC in the settlement contract. It equals the chain. */
export const vault = 'assets:vault'
/** The ETH in the operator's wallet. It equals the chain. */
export const gas = 'assets:gas'
/** USDC that the vault paid for transfers that this database did not send. */
export const unmatchedSettlements = 'assets:unmatched-settlements'
export const inTransit = 'liabilities:in-transit'
/** Returned money that waits for a frozen sender. */
export const suspense = 'liabilities:suspense'
/** Senders' money that compliance has blocked. */
export const blockedFunds = 'liabilities:blocked'
/** Money at the bank whose owner is not known yet. */
export const unidentified = 'liabilities:unidentified'
export const bankCharges = 'expenses:bank-charges'
export const fxPosition = 'equity:fx-position'
/** USDC and ETH that came or went outside the saga: top-ups, withdrawals, dust. */
export const funding = 'equity:funding'
export const corridorFees = 'revenue:corridor-fee'
export const networkFees = 'revenue:network-fee'
export const fxSpread = 'revenue:fx-spread'
export const gasSpent = 'expenses:network-fee'
/** Providers' fees, and what was kept of returned payments. */
export const providerCharges = 'expenses:provider-charges'
/** The USDC of payouts that were made after their sender had been refunded. */
export const payoutLosses = 'expenses:payout-loss'

/** Our own bank account, to which fees are swept. */
export const ownBank = 'assets:own-bank'
/** ETH that was bought and not yet burnt, against what was paid for it. */
export const gasPosition = 'equity:gas-position'
/** What the open positions were worth at the last close, with the opposite sign. */
export const fxRevaluation = 'equity:fx-revaluation'
export const fxRealised = 'revenue:fx-realised'
export const fxUnrealised = 'revenue:fx-unrealised'
export const writtenOff = 'expenses:write-off'
export const otherExpenses = 'expenses:other'
/** These are there for adjustments to post to. */
const forAdjustments = ['revenue:other', writtenOff, otherExpenses]

/** How a report names all customers' accounts together. */
export const allCustomers = 'liabilities:customer'
/** What the bank must cover. */
export const owedToCustomers = [allCustomers, suspense, blockedFunds, unidentified]

export const customerAccount = (accountId: string): string => `${allCustomers}:${accountId}`
/** What a partner has been paid for and has yet to pay out. */
export const partnerFloat = (partner: string): string => `assets:partner:${partner}`
/** USDC that a partner must send back. */
export const receivable = (partner: string): string => `assets:receivable:${partner}`
/** USDC that a partner sent beyond what it owed. */
export const overpayment = (partner: string): string => `liabilities:overpayment:${partner}`
/** What providers have taken in charges from a partner's own money. */
export const chargesOwed = (partner: string): string => `liabilities:partner-charges:${partner}`

/** `routes` are the currencies that each partner pays out. Accounts that were opened for others stay in the chart. */
export function openHouseAccounts(
  db: Database,
  partners: string[],
  routes: { partner: string; currency: Currency }[],
): Promise<Chart> {
  const receiveCurrencies = [...new Set(routes.map(({ currency }) => currency))]
  const house = (names: string[], held: readonly Currency[]): NewAccount[] =>
    names.flatMap((name) => held.map((currency) => ({ name, currency, kind: 'house' })))
  return openChart(db, [
    { name: vault, currency: 'USDC', kind: 'treasury' },
    ...house([bank, inTransit, suspense, fxPosition, corridorFees, networkFees, fxSpread], sendCurrencies),
    ...house([inTransit, fxPosition, funding, unmatchedSettlements], ['USDC']),
    ...house([...partners.map(receivable), ...partners.map(overpayment)], ['USDC']),
    ...house([inTransit, providerCharges], receiveCurrencies),
    ...routes.flatMap(({ partner, currency }) => house([partnerFloat(partner), chargesOwed(partner)], [currency])),
    ...house([payoutLosses], ['USDC']),
    ...house([gas, gasSpent, funding], ['ETH']),
    ...house([ownBank, blockedFunds, unidentified, bankCharges, funding, fxRevaluation, fxUnrealised], sendCurrencies),
    ...house([gasPosition, fxRealised, ...forAdjustments], [...sendCurrencies, ...receiveCurrencies, 'USDC', 'ETH']),
  ])
}

/** Each once, as reports list them: those that senders hold, those that rails pay, and the chain's. */
export function inBookOrder(currencies: Currency[]): Currency[] {
  const paidOut = currencies.filter(isFiat).sort()
  return [...new Set([...sendCurrencies, ...paidOut, 'USDC', 'ETH'])].filter((each) => currencies.includes(each))
}

/** Less than this is worth no more than a few cents, or a dollar for USDC. Anyone can send it, thousands of times. */
export const dustBelow = { USDC: 10n ** 6n, ETH: 10n ** 13n }
