import assert from 'node:assert/strict'
import { credit, debit, formatMoney, type Money, money, moneyJson, post } from '../../../ledger/index.ts'
import { dayOf } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import { fieldProblem, notFound } from '../../platform/problem.ts'
import { negated, worth } from '../../pricing/valuation.ts'
import { type Actor, audit } from '../../records/audit.ts'
import { entryOfJournal } from '../../records/bank/entries.ts'
import { closingRates } from '../../records/books/day-rates.ts'
import type { FundingMovement, Trade } from '../../records/books/trades.ts'
import { findMovements, findTrade, insertTrade, markReversed, tradeOfMovement } from '../../records/books/trades.ts'
import { liftCases, openCases } from '../../records/cases.ts'
import { bank, funding, ownBank } from '../../records/chart.ts'
import { type Created, createOnce, findReplay, type Idempotency } from '../../records/requests.ts'
import { type BankLock, type BankServices, dateFor, takeBankLock, undo, withBankLock } from '../bank/bank-lock.ts'
import { reopen } from '../bank/book.ts'
import { matchEntries } from '../bank/match.ts'
import { balancesUntil } from './reports.ts'
import { type Asset, positionOf, readSweepable } from './treasury.ts'

export interface TradeRequest {
  kind: 'purchase' | 'sale'
  movement: { journal: number } | { txHash: string }
  /** What left or reached the bank, with the dealer's fees. */
  price: Money
  bankReference?: string
  actor: Actor
  /** Without it, a repeat that arrives after the trade was reversed books the movement again. */
  idempotency: Idempotency | undefined
}

type Recorded = Trade & { replayed: boolean }

const recorded = async (db: Database, { id, replayed }: Created): Promise<Recorded> => ({
  ...((await findTrade(db, id)) ?? assert.fail()),
  replayed,
})

/** A price further than this from the market's is taken for a typing error. */
const offMarketMaxPercent = 20n

/** Says what a movement on the chain was paid with, or sold for, so that it stops counting as the owner's funding. */
export const recordTrade = (services: BankServices, request: TradeRequest): Promise<Recorded> =>
  withBankLock(services, request.actor, async (lock) => {
    const { tx, chart, at } = lock
    const { kind, price, bankReference, idempotency } = request
    const creation = { prefix: 'trade', scope: kind, idempotency } as const
    const replay = await findReplay(tx, creation)
    if (replay) return recorded(tx, replay)
    const { journal: movement, amount: moved, postedAt } = await movementFor(tx, request)
    const earlier = await tradeOfMovement(tx, movement)
    if (earlier?.amount === price.amount && earlier.currency === price.currency) return { ...earlier, replayed: true }
    if (earlier) {
      const detail = `It is already recorded at ${formatMoney(earlier)}. Reverse ${earlier.id} if that is wrong.`
      throw fieldProblem('invalid_request', 'price', detail)
    }
    const quantity = kind === 'purchase' ? moved : negated(moved)
    const market = worth([quantity], price.currency, await closingRates(tx, dayOf(postedAt)))
    const gap = price.amount > market.amount ? price.amount - market.amount : market.amount - price.amount
    if (gap * 100n > market.amount * offMarketMaxPercent) {
      const detail = `${formatMoney(quantity)} was worth ${formatMoney(market)} that day, which is over ${offMarketMaxPercent}% from this. Check the amount.`
      throw fieldProblem('invalid_request', 'price', detail)
    }

    const position = positionOf[moved.currency as Asset]
    const paid = kind === 'purchase' ? price : negated(price)
    const entries = [debit(position, paid), credit(bank, paid), debit(funding, moved), credit(position, moved)]
    const created = await createOnce(tx, creation, async (_, id) => {
      const [journal] = (await post(tx, chart, [{ kind, memo: id, entries }], dateFor(lock, postedAt))) as [number]
      const asset = { movement, asset: quantity.currency, quantity: quantity.amount }
      await liftCases(tx, ['unexplained_outflow'], [String(movement)], `It was a sale: ${id}.`, at)
      await store(lock, { id, kind, journal, ...asset, ...price, bankReference, createdAt: at })
    })
    return recorded(tx, created)
  })

async function movementFor(tx: Database, { kind, movement }: TradeRequest): Promise<FundingMovement> {
  const field = 'journal' in movement ? 'journal_id' : 'tx_hash'
  const found = (await findMovements(tx, movement)).filter(({ amount }) => amount.amount > 0n === (kind === 'purchase'))
  if (found.length === 1) return found[0] as FundingMovement
  const detail =
    found.length > 1
      ? 'That transaction made several movements. Give the journal_id of one.'
      : `The books show no USDC or ETH ${kind === 'purchase' ? 'arriving' : 'leaving'} by it. It may not be confirmed yet. ETH is seen by its block, so give its journal_id.`
  throw fieldProblem(
    'invalid_request',
    field,
    `${detail} GET /v1/treasury/movements lists them.`,
    'Choose a movement from the list.',
  )
}

async function store(lock: BankLock, trade: Parameters<typeof insertTrade>[1]): Promise<void> {
  const { tx, actor } = lock
  await insertTrade(tx, trade)
  const detail = moneyJson(money(trade.amount, trade.currency))
  await audit(tx, [{ actor, action: `treasury.${trade.kind}`, subject: trade.id, detail }], trade.createdAt)
  await matchEntries(lock)
}

type SweepRequest = { amount: Money } & Pick<TradeRequest, 'bankReference' | 'actor' | 'idempotency'>

/** Books the move of earned fees from the customers' bank account to our own. */
export async function sweepFees(
  services: BankServices,
  { amount, bankReference, actor, idempotency }: SweepRequest,
): Promise<Recorded> {
  const { db, chart } = services
  const created = await createOnce(db, { prefix: 'trade', idempotency }, async (tx, id) => {
    const lock = await takeBankLock(services, tx, actor)
    const { at } = lock
    const most = (await readSweepable(tx, chart, at, await balancesUntil(tx)))(amount.currency)
    if (amount.amount > most.amount) {
      const detail = `${formatMoney(most)} can be swept: no more has been earned, or the rest is customers’ money.`
      throw fieldProblem('amount_too_large', 'amount', detail)
    }
    const entries = [debit(ownBank, amount), credit(bank, amount)]
    const [journal] = (await post(tx, chart, [{ kind: 'sweep', memo: id, entries }], at)) as [number]
    await store(lock, { id, kind: 'sweep', journal, ...amount, bankReference, createdAt: at })
  })
  return recorded(db, created)
}

/** Undoes a trade that was booked in error. Its movement and its bank entry can then be booked again. Safe to repeat. */
export const reverseTrade = (
  services: BankServices,
  { kind, id, reason, actor }: { kind: Trade['kind']; id: string; reason: string; actor: Actor },
): Promise<Trade> =>
  withBankLock(services, actor, async (lock) => {
    const { tx, at } = lock
    const trade = await findTrade(tx, id)
    if (trade?.kind !== kind) throw notFound(kind)
    if (trade.reversal) return trade
    const [reversal = null] = (await undo(lock, [trade.journal], `${kind}_reversal`)).values()
    const change = { reversal, reversedAt: at }
    await markReversed(tx, id, change)
    const entry = await entryOfJournal(tx, trade.journal)
    if (entry) await reopen(lock, [entry])
    await matchEntries(lock)
    if (kind === 'sale' && trade.asset) {
      const left = money(trade.quantity as bigint, trade.asset)
      const summary = `${formatMoney(left)} left, and its sale was reversed. Book the right one, or find out where it went.`
      const evidence = { amount: moneyJson(left), reversed_sale: id }
      await openCases(tx, [{ kind: 'unexplained_outflow', subject: String(trade.movement), summary, evidence }], at)
    }
    await audit(tx, [{ actor, action: `treasury.reverse_${kind}`, subject: id, reason }], at)
    return { ...trade, ...change }
  })
