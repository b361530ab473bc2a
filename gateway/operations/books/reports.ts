import { type Currency, closedUntil, type Money, money, trialBalance } from '../../../ledger/index.ts'
import type { RailName } from '../../../rails/index.ts'
import { dayOf, type Span, shifted, startOfDay } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import { sendCurrencies } from '../../pricing/price.ts'
import { amountIn, type ClosingRates, negated, totalsOf, worth } from '../../pricing/valuation.ts'
import { debtsAt } from '../../records/bank/fundings.ts'
import { closingRates } from '../../records/books/day-rates.ts'
import { amountsOf, type Total, totalsIn } from '../../records/books/day-totals.ts'
import { allCustomers, bank, fxRealised, fxUnrealised, inTransit, owedToCustomers } from '../../records/chart.ts'
import type { Services } from '../services.ts'

// Every report is sums of the ledger, valued at the rates that stood at the end of its last day.

/** In the account's own direction: assets and expenses are debits, and the rest are credits. */
export interface Line {
  account: string
  amount: Money
  value: Money
}

export interface Basis {
  currency: Currency
  rates: ClosingRates
  /** Whether all its time lies in closed months. */
  isClosed: boolean
}

type Earnings = Record<'revenue' | 'expenses' | 'profit', Money>

export interface Profit extends Basis, Span, Earnings {
  fxRealised: Money
  fxUnrealised: Money
  lines: Line[]
  /** What no transfer caused has no rail. */
  corridors: (Earnings & { rail: RailName | null })[]
}

export interface BalanceSheet extends Basis, Record<'assets' | 'liabilities' | 'equity' | 'earnings', Money> {
  asOf: Date
  lines: Line[]
}

export type Cover = Record<'owed' | 'bank' | 'surplus', Money>

export interface Safeguarding extends Basis, Cover {
  asOf: Date
  inTransit: Money
  currencies: Cover[]
}

type ReportServices = Pick<Services, 'db' | 'now'>

const isUnder = (account: string, ...roots: string[]): boolean => roots.includes(account.split(':')[0] as string)

export const under = (totals: Total[], ...roots: string[]): Money[] =>
  totals.filter(({ account }) => isUnder(account, ...roots)).map(({ amount }) => amount)

const lineOf = ({ account, amount }: Total, { currency, rates }: Basis): Line => {
  const own = isUnder(account, 'assets', 'expenses') ? amount : negated(amount)
  return { account, amount: own, value: worth([own], currency, rates) }
}

/** The rates for a report that ends at `end`. One that ends at midnight is valued at the rates of the day before. */
async function basisAt(db: Database, end: Date, currency: Currency): Promise<Basis> {
  const [rates, closed] = await Promise.all([closingRates(db, dayOf(shifted(end, -1))), closedUntil(db)])
  return { currency, rates, isClosed: closed !== undefined && end <= closed }
}

/**
 * The house accounts' balances at a time within a day. These come from the ledger's checkpoints, because the day totals
 * would leave all of that day's postings to be read.
 */
async function houseWithinDay(db: Database, until: Date): Promise<Total[]> {
  const balances = await trialBalance(db, shifted(until, -1), { withCustomers: false })
  return balances.flatMap(({ account, balance }) =>
    balance.amount === 0n ? [] : { account, rail: null, amount: balance },
  )
}

/** Every currency balances, so customers are owed whatever the other accounts leave. It spares adding them all up. */
export async function balancesUntil(db: Database, until?: Date): Promise<Total[]> {
  const house = await (until && until > startOfDay(until) ? houseWithinDay(db, until) : totalsIn(db, { until }))
  const customers = totalsOf(house.map(({ amount }) => negated(amount)))
  return [...house, ...customers.map((amount) => ({ account: allCustomers, rail: null, amount }))]
}

export async function profitIn({ db, now }: ReportServices, span: Span, currency: Currency): Promise<Profit> {
  const [totals, basis] = await Promise.all([
    totalsIn(db, span, { byRail: true }),
    basisAt(db, span.until ?? now(), currency),
  ])
  const credited = (amounts: Money[]): Money => worth(amounts.map(negated), currency, basis.rates)
  const earningsOf = (part: Total[]): Earnings => ({
    revenue: credited(under(part, 'revenue')),
    expenses: negated(credited(under(part, 'expenses'))),
    profit: credited(under(part, 'revenue', 'expenses')),
  })
  const whole = totals.filter(({ rail, account }) => rail === null && isUnder(account, 'revenue', 'expenses'))
  const ofRails = totals.filter(({ rail }) => rail !== null)
  const rails = [...new Set(ofRails.map(({ rail }) => rail))].sort()
  const ofNone = [...whole, ...ofRails.map((total) => ({ ...total, amount: negated(total.amount) }))]
  return {
    ...span,
    ...basis,
    ...earningsOf(whole),
    fxRealised: credited(amountsOf(whole, fxRealised)),
    fxUnrealised: credited(amountsOf(whole, fxUnrealised)),
    lines: [...whole.filter(isRevenue), ...whole.filter((total) => !isRevenue(total))].map((total) =>
      lineOf(total, basis),
    ),
    corridors: [
      ...rails.map((rail) => ({ rail, ...earningsOf(ofRails.filter((total) => total.rail === rail)) })),
      { rail: null, ...earningsOf(ofNone) },
    ],
  }
}

const isRevenue = ({ account }: Total): boolean => isUnder(account, 'revenue')

/** Like the trial balance, it counts what was posted at `asOf` itself. */
async function balancesAt(
  { db, now }: ReportServices,
  asOf: Date | undefined,
  currency: Currency,
): Promise<{ balances: Total[]; basis: Basis & { asOf: Date }; valued(amounts: Money[]): Money }> {
  const at = asOf ?? now()
  const [balances, basis] = await Promise.all([balancesUntil(db, asOf && shifted(asOf, 1)), basisAt(db, at, currency)])
  return { balances, basis: { ...basis, asOf: at }, valued: (amounts) => worth(amounts, currency, basis.rates) }
}

export async function balanceSheetAt(
  services: ReportServices,
  asOf: Date | undefined,
  currency: Currency,
): Promise<BalanceSheet> {
  const { balances, basis, valued } = await balancesAt(services, asOf, currency)
  const [assets, liabilities] = [valued(under(balances, 'assets')), negated(valued(under(balances, 'liabilities')))]
  return {
    ...basis,
    assets,
    liabilities,
    equity: money(assets.amount - liabilities.amount, currency),
    earnings: negated(valued(under(balances, 'revenue', 'expenses'))),
    lines: ['assets', 'liabilities', 'equity']
      .flatMap((root) => balances.filter(({ account }) => isUnder(account, root)))
      .map((total) => lineOf(total, basis)),
  }
}

export function coverOf(balances: Total[], currency: Currency): Cover {
  const owed = -amountIn(amountsOf(balances, ...owedToCustomers), currency)
  const held = amountIn(amountsOf(balances, bank), currency)
  return { owed: money(owed, currency), bank: money(held, currency), surplus: money(held - owed, currency) }
}

export async function safeguardingAt(
  services: ReportServices,
  asOf: Date | undefined,
  currency: Currency,
): Promise<Safeguarding> {
  const { balances, basis, valued } = await balancesAt(services, asOf, currency)
  // A reversal that is dated in the past may leave a customer in debt then, which takes nothing from what others were owed.
  const debts = asOf ? await debtsAt(services.db, asOf) : []
  const gross = [...balances, ...debts.map((debt) => ({ account: allCustomers, rail: null, amount: negated(debt) }))]
  const currencies = sendCurrencies.map((each) => coverOf(gross, each))
  const total = (figure: keyof Cover): Money => valued(currencies.map((cover) => cover[figure]))
  return {
    ...basis,
    owed: total('owed'),
    bank: total('bank'),
    surplus: total('surplus'),
    inTransit: negated(valued(amountsOf(balances, inTransit))),
    currencies,
  }
}
