import { type Currency, type Money, money, readBalances } from '../../../ledger/index.ts'
import { dayMs, dayOf, type Span, shifted, startOfDay } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import { sendCurrencies } from '../../pricing/price.ts'
import type { Lot } from '../../pricing/realise.ts'
import { amountIn, negated, totalsOf, worth } from '../../pricing/valuation.ts'
import { closingRates } from '../../records/books/day-rates.ts'
import { amountsOf, firstDayOfBooks, type Total, totalsIn } from '../../records/books/day-totals.ts'
import { sweptSoFar, tradesIn } from '../../records/books/trades.ts'
import {
  fxPosition,
  fxRevaluation,
  fxUnrealised,
  gas,
  gasPosition,
  gasSpent,
  inBookOrder,
  vault,
} from '../../records/chart.ts'
import { refundableSums } from '../../records/transfers/read.ts'
import { type Item, readComparisons } from '../bank/compare.ts'
import type { Services } from '../services.ts'
import { balancesUntil, coverOf, under } from './reports.ts'

export type TreasuryServices = Pick<Services, 'pool' | 'db' | 'chart' | 'now'>

export const positionOf = { USDC: fxPosition, ETH: gasPosition } as const
export type Asset = keyof typeof positionOf

/**
 * Money that the books count at the bank, and that its statements show to be gone. That includes SEPA payouts, which
 * the books take from a partner's float.
 */
const isGoneFromBank = ({ kind, amount, overdue }: Item): boolean =>
  amount < 0n && (kind !== 'not_on_statement' || overdue !== undefined)

/**
 * Gives what can be swept in any one currency: no more than was earned, and no more than the bank holds beyond what
 * customers are owed. Both limits apply in that currency, and to all currencies together.
 */
export async function readSweepable(
  db: Database,
  chart: Services['chart'],
  now: Date,
  balances: Total[],
): Promise<(currency: Currency) => Money> {
  const [swept, refundable] = [await sweptSoFar(db), await refundableSums(db)]
  const rates = await closingRates(db, dayOf(now))
  // A gain on paper is not earned yet, and neither are the fees of a transfer that may still be refunded.
  const paperGains = amountsOf(balances, fxUnrealised).filter(({ amount }) => amount < 0n)
  const earned = [...under(balances, 'revenue', 'expenses'), ...swept, ...refundable.fees]
    .map(negated)
    .concat(paperGains)
  // What the next close would book. It counts only if it is a loss.
  const unbookedFx = amountsOf(balances, fxPosition, gasPosition, fxRevaluation).map(negated)
  const spare = [
    ...sendCurrencies.map((currency) => coverOf(balances, currency).surplus),
    ...refundable.sent.map(negated),
    ...(await readComparisons(db, chart)).flatMap(({ currency, items }) =>
      items.filter(isGoneFromBank).map(({ amount }) => money(amount, currency)),
    ),
  ]
  return (currency) => {
    const own = [amountIn(earned, currency), amountIn(spare, currency)]
    const inAll = (amounts: Money[]): bigint => worth(amounts, currency, rates).amount
    const bounds = own.some((bound) => bound <= 0n)
      ? [0n]
      : [...own, inAll(earned), inAll([...earned, ...unbookedFx]), inAll(spare)]
    // biome-ignore lint/complexity/useMathMinMax: Math.min takes no bigint.
    const least = bounds.reduce((a, b) => (a < b ? a : b))
    return money(least > 0n ? least : 0n, currency)
  }
}

/**
 * How the position in an asset changed in a span, given the span's totals: a lot for each trade, one for all that
 * transfers and adjustments did, and one for the gas that was burnt.
 */
export async function lotsIn(db: Database, asset: Asset, span: Span, totals: Total[]): Promise<Lot[]> {
  const traded = (await tradesIn(db, asset, span)).map(({ kind, quantity, amount, currency, isUndone }) => {
    const bought = [money(-(quantity as bigint), asset), money(amount, currency)]
    return (kind === 'purchase') !== isUndone ? bought : bought.map(negated)
  })
  const rest = totalsOf([...amountsOf(totals, positionOf[asset]), ...traded.flat().map(negated)])
  return [
    { quantity: amountIn(amountsOf(totals, gasSpent), asset), legs: [] },
    ...[rest, ...traded].map((legs) => ({ quantity: amountIn(legs, asset), legs })),
  ]
}

export interface Runway {
  available: Money
  usedPerDay: Money
  /** Null while none is being used. */
  days: number | null
}

export interface Treasury {
  /** `open` was acquired (above zero) or given up, and is not yet realised. `net` is assets less liabilities. */
  positions: { currency: Currency; open: Money; net: Money }[]
  sweepable: Money[]
  vault: Runway
  gas: Runway
}

const runwayDays = 7

export async function readTreasury({ db, chart, now }: TreasuryServices): Promise<Treasury> {
  const lately = { from: startOfDay(shifted(now(), -runwayDays * dayMs)) }
  const vaultId = chart(vault, 'USDC')
  const balances = await balancesUntil(db)
  const [sweepable, recent, firstDay, vaults] = await Promise.all([
    readSweepable(db, chart, now(), balances),
    totalsIn(db, lately),
    firstDayOfBooks(db),
    readBalances(db, [vaultId]),
  ])
  const elapsedMs = BigInt(Math.max(now().getTime() - Math.max(+lately.from, +(firstDay ?? 0)), dayMs))
  async function runway(asset: Asset, available: bigint): Promise<Runway> {
    const [burnt, sent] = (await lotsIn(db, asset, lately, recent)) as [Lot, Lot]
    const perDay = ((burnt.quantity + sent.quantity) * BigInt(dayMs)) / elapsedMs
    const days = perDay > 0n ? Number((available * 10n) / perDay) / 10 : null
    return { available: money(available, asset), usedPerDay: money(perDay > 0n ? perDay : 0n, asset), days }
  }
  const positions = inBookOrder(chart.currencies).map((currency) => ({
    currency,
    open: money(-amountIn(amountsOf(balances, fxPosition, gasPosition), currency), currency),
    net: money(amountIn(under(balances, 'assets', 'liabilities'), currency), currency),
  }))
  return {
    positions: positions.filter(({ open, net }) => open.amount !== 0n || net.amount !== 0n),
    sweepable: sendCurrencies.map(sweepable),
    vault: await runway('USDC', vaults.get(vaultId)?.available.amount ?? 0n),
    gas: await runway('ETH', amountIn(amountsOf(balances, gas), 'ETH')),
  }
}
