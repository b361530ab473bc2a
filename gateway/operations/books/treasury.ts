import assert from 'node:assert/strict'
import type { Currency, Entry, Money } from '../../../ledger/index.ts'
import { credit, currencies, debit, formatMoney, money, moneyJson, post, readStandings } from '../../../ledger/index.ts'
import { dayMs, dayOf, type Span, shifted, startOfDay } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import { derivedId } from '../../platform/ids.ts'
import { fieldProblem } from '../../platform/problem.ts'
import { sendCurrencies } from '../../pricing/price.ts'
import type { Lot } from '../../pricing/realise.ts'
import { amountIn, negated, totalsOf, worth } from '../../pricing/valuation.ts'
import { type Actor, audit } from '../../records/audit.ts'
import { closingRates } from '../../records/books/day-rates.ts'
import { amountsOf, firstDayOfBooks, type Total, totalsIn } from '../../records/books/day-totals.ts'
import type { FundingMovement, Trade } from '../../records/books/trades.ts'
import { findMovements, findTrade, insertTrade, lockTrades, sweptSoFar, tradesIn } from '../../records/books/trades.ts'
import { liftCases } from '../../records/cases.ts'
import { bank, funding, fxPosition, gas, gasPosition, gasSpent, ownBank, vault } from '../../records/chart.ts'
import { createOnce, type Idempotency } from '../../records/requests.ts'
import { matchNewPostings } from '../bank/match.ts'
import type { Services } from '../services.ts'
import { balancesUntil, coverOf, under } from './reports.ts'

export type TreasuryServices = Pick<Services, 'db' | 'chart' | 'now'>

export const positionOf = { USDC: fxPosition, ETH: gasPosition } as const
export type Asset = keyof typeof positionOf

export interface TradeRequest {
  kind: 'purchase' | 'sale'
  movement: { journal: number } | { txHash: string }
  /** What left or reached the bank, with the dealer's fees. */
  price: Money
  bankReference?: string
  actor: Actor
}

type Recorded = Trade & { replayed: boolean }

/** A price further than this from the market's is a slip of the hand. */
const offMarketMaxPercent = 20n

/** Says what a movement on the chain was paid with, or sold for, so that it stops counting as the owner's funding. */
export async function recordTrade({ db, chart, now }: TreasuryServices, request: TradeRequest): Promise<Recorded> {
  const { kind, price, bankReference, actor } = request
  const trade = await db.transaction(async (tx) => {
    await lockTrades(tx)
    const { journal: movement, amount: moved, postedAt } = await movementFor(tx, request)
    const earlier = await findTrade(tx, { movement })
    if (earlier?.amount === price.amount && earlier.currency === price.currency) return { ...earlier, replayed: true }
    if (earlier) {
      const recorded = formatMoney(money(earlier.amount, earlier.currency))
      throw fieldProblem(
        'invalid_request',
        'price',
        `It is already recorded at ${recorded}. Correct that by an adjustment.`,
      )
    }
    const quantity = kind === 'purchase' ? moved : negated(moved)
    const market = worth([quantity], price.currency, await closingRates(tx, dayOf(postedAt)))
    const gap = price.amount > market.amount ? price.amount - market.amount : market.amount - price.amount
    if (gap * 100n > market.amount * offMarketMaxPercent) {
      const detail = `${formatMoney(quantity)} was worth ${formatMoney(market)} that day, which is over ${offMarketMaxPercent}% from this. Check the amount.`
      throw fieldProblem('invalid_request', 'price', detail)
    }

    const [id, createdAt] = [derivedId('trade', movement), now()]
    const position = positionOf[moved.currency as Asset]
    const paid = kind === 'purchase' ? price : negated(price)
    const entries = [debit(position, paid), credit(bank, paid), debit(funding, moved), credit(position, moved)]
    const [journal] = (await post(tx, chart, [{ kind, memo: id, entries }], createdAt)) as [number]
    const asset = { movement, asset: quantity.currency, quantity: quantity.amount }
    await liftCases(tx, ['unexplained_outflow'], [String(movement)], `It was a sale: ${id}.`, createdAt)
    await store(tx, { id, kind, journal, ...asset, ...price, bankReference, createdAt }, actor)
    return { ...((await findTrade(tx, { id })) as Trade), replayed: false }
  })
  await matchNewPostings(db)
  return trade
}

async function movementFor(tx: Database, { kind, movement }: TradeRequest): Promise<FundingMovement> {
  const field = 'journal' in movement ? 'journal_id' : 'tx_hash'
  const found = (await findMovements(tx, movement)).filter(({ amount }) => amount.amount > 0n === (kind === 'purchase'))
  if (found.length === 1) return found[0] as FundingMovement
  const detail =
    found.length > 1
      ? 'That transaction made several movements. Give the journal_id of one.'
      : `The books show no USDC or ETH ${kind === 'purchase' ? 'arriving' : 'leaving'} by it. It may not be confirmed yet. ETH is seen by its block, so give its journal_id.`
  throw fieldProblem('invalid_request', field, `${detail} GET /v1/treasury/movements lists them.`)
}

async function store(tx: Database, trade: Parameters<typeof insertTrade>[1], actor: Actor): Promise<void> {
  await insertTrade(tx, trade)
  const detail = moneyJson(money(trade.amount, trade.currency))
  await audit(tx, [{ actor, action: `treasury.${trade.kind}`, subject: trade.id, detail }], trade.createdAt)
}

/** What has been earned in a currency and not swept, as far as the bank holds more than customers are owed. */
function sweepable(balances: Total[], swept: Money[], currency: Currency): Money {
  const earned = -amountIn([...under(balances, 'revenue', 'expenses'), ...swept], currency)
  const { amount: surplus } = coverOf(balances, currency).surplus
  if (earned <= 0n || surplus <= 0n) return money(0n, currency)
  // biome-ignore lint/complexity/useMathMinMax: Math.min takes no bigint.
  return money(earned < surplus ? earned : surplus, currency)
}

/** Books the move of earned fees from the customers' bank account to our own. */
export async function sweepFees(
  { db, chart, now }: TreasuryServices,
  { amount, bankReference, actor, idempotency }: SweepRequest,
): Promise<Recorded> {
  const { id, replayed } = await createOnce(db, { prefix: 'trade', idempotency }, async (tx, id) => {
    await lockTrades(tx)
    const most = sweepable(await balancesUntil(tx), await sweptSoFar(tx), amount.currency)
    if (amount.amount > most.amount) {
      const detail = `${formatMoney(most)} can be swept: no more has been earned, or the rest is customers’ money.`
      throw fieldProblem('amount_too_large', 'amount', detail)
    }
    const entries: Entry[] = [debit(ownBank, amount), credit(bank, amount)]
    const createdAt = now()
    const [journal] = (await post(tx, chart, [{ kind: 'sweep', memo: id, entries }], createdAt)) as [number]
    await store(tx, { id, kind: 'sweep', journal, ...amount, bankReference, createdAt }, actor)
  })
  await matchNewPostings(db)
  return { ...((await findTrade(db, { id })) ?? assert.fail()), replayed }
}

export interface SweepRequest {
  amount: Money
  bankReference?: string
  actor: Actor
  idempotency: Idempotency | undefined
}

/**
 * How the position in an asset changed in a span, given the span's totals: a lot for each trade, one for all that
 * transfers and adjustments did, and one for the gas that was burnt.
 */
export async function lotsIn(db: Database, asset: Asset, span: Span, totals: Total[]): Promise<Lot[]> {
  const traded = (await tradesIn(db, asset, span)).map(({ kind, quantity, amount, currency }) => {
    const bought = [money(-(quantity as bigint), asset), money(amount, currency)]
    return kind === 'purchase' ? bought : bought.map(negated)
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
  const [balances, swept, recent, firstDay, standings] = await Promise.all([
    balancesUntil(db),
    sweptSoFar(db),
    totalsIn(db, lately),
    firstDayOfBooks(db),
    readStandings(db, [vaultId]),
  ])
  const elapsedMs = BigInt(Math.max(now().getTime() - Math.max(+lately.from, +(firstDay ?? 0)), dayMs))
  async function runway(asset: Asset, available: bigint): Promise<Runway> {
    const [burnt, sent] = (await lotsIn(db, asset, lately, recent)) as [Lot, Lot]
    const perDay = ((burnt.quantity + sent.quantity) * BigInt(dayMs)) / elapsedMs
    const days = perDay > 0n ? Number((available * 10n) / perDay) / 10 : null
    return { available: money(available, asset), usedPerDay: money(perDay > 0n ? perDay : 0n, asset), days }
  }
  const positions = currencies.map((currency) => ({
    currency,
    open: money(-amountIn(amountsOf(balances, fxPosition, gasPosition), currency), currency),
    net: money(amountIn(under(balances, 'assets', 'liabilities'), currency), currency),
  }))
  return {
    positions: positions.filter(({ open, net }) => open.amount !== 0n || net.amount !== 0n),
    sweepable: sendCurrencies.map((currency) => sweepable(balances, swept, currency)),
    vault: await runway('USDC', standings.get(vaultId)?.available.amount ?? 0n),
    gas: await runway('ETH', amountIn(amountsOf(balances, gas), 'ETH')),
  }
}
