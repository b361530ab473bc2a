import { Decimal } from 'decimal.js'
import type { Currency } from '../../ledger/money.ts'
import { hourMs } from '../platform/calendar.ts'

/** The lowest and highest rates that were replaced in one hour, counted from 1970. */
interface Hour {
  hour: number
  low: string
  high: string
}

/**
 * The rates that a currency has had lately, in runs. A jump that an operator accepts starts a new run, and the last run
 * is that of the rate in force.
 */
export type RateHistory = Hour[][]

interface Past {
  perUsd: Decimal
  history?: RateHistory
}

type Move =
  /** `isRetraced` is true for a rate within the range that the currency has had lately. */
  { kind: 'credible'; history: RateHistory; isRetraced: boolean } | { kind: 'jump'; from: Decimal }

export const historyHours = 24

const moveMaxByCurrency: Partial<Record<Currency, number>> = { EUR: 0.04, GBP: 0.04, ETH: 0.5 }

/** How far a rate may be from any that the currency has had lately. */
export const moveMax = (currency: Currency): number => moveMaxByCurrency[currency] ?? 0.1

export const isWithin = (rate: Decimal, of: Decimal.Value, share: number): boolean =>
  rate.div(of).minus(1).abs().lte(share)

/** A rate is judged against a whole run, so that small steps cannot add up to a jump. */
export function judgeMove(currency: Currency, rate: Decimal, past: Past, now: Date, mayGoBack: boolean): Move {
  const runs = historyOnceReplaced(past, now)
  const ranges = runs.map((run) => {
    const [low, high] = [Decimal.min(...run.map(({ low }) => low)), Decimal.max(...run.map(({ high }) => high))]
    const isRetraced = rate.gte(low) && rate.lte(high)
    return {
      isRetraced,
      tooFarFrom: isRetraced ? [] : [low, high].filter((end) => !isWithin(rate, end, moveMax(currency))),
    }
  })
  const fits = ranges.findLastIndex(({ tooFarFrom }) => tooFarFrom.length === 0)
  const range = ranges[fits]
  if (!range || (!mayGoBack && fits < runs.length - 1))
    return { kind: 'jump', from: ranges.at(-1)?.tooFarFrom[0] as Decimal }
  // A return to an earlier run means that the later runs were mistakes, so they are dropped.
  return { kind: 'credible', history: runs.slice(0, fits + 1), isRetraced: range.isRetraced }
}

export const historyAfterJump = (past: Past, now: Date): RateHistory => [...historyOnceReplaced(past, now), []]

/** However old the rate in force is, it was in force until now. */
function historyOnceReplaced({ perUsd, history = [] }: Past, now: Date): RateHistory {
  const hour = Math.floor(now.getTime() / hourMs)
  const runs = history.map((run) => run.filter((each) => each.hour >= hour - historyHours))
  const last = runs.pop() ?? []
  const { low = perUsd, high = perUsd } = last.find((each) => each.hour === hour) ?? {}
  const thisHour = { hour, low: Decimal.min(low, perUsd).toFixed(), high: Decimal.max(high, perUsd).toFixed() }
  return [...runs.filter((run) => run.length > 0), [...last.filter((each) => each.hour !== hour), thisHour]]
}
