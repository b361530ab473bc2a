import { Decimal } from 'decimal.js'
import { type Currency, decimalsOf, formatMoney, type Money, money } from '../../ledger/money.ts'
import type { RailName, RailRules } from '../../rails/index.ts'
import { fieldProblem } from '../platform/problem.ts'

export const sendCurrencies = ['EUR', 'GBP', 'USD'] as const
export type SendCurrency = (typeof sendCurrencies)[number]

export interface Prices {
  /** The corridor fee: this share of the send amount, plus `fixedFeeEurCents` in the send currency. */
  feeBasisPoints: number
  fixedFeeEurCents: bigint
  /** How far below mid-market the recipient's rate is. */
  spreadBasisPoints: number
}

export const defaultPrices: Prices = { feeBasisPoints: 45, fixedFeeEurCents: 35n, spreadBasisPoints: 60 }

export type QuoteRequest = { rail: RailName; sendCurrency: SendCurrency } & ({ send: Money } | { receive: Money })

/** `send` is exactly `principal` plus the three fees. */
export interface Price {
  send: Money
  principal: Money
  fees: { corridor: Money; network: Money; fxSpread: Money }
  /** What the partner is paid. */
  usdc: Money
  receive: Money
}

/** An exact rate between minor units. */
interface Ratio {
  up: bigint
  down: bigint
}

/** Everything about a price that does not depend on the amount. */
export interface Tariff {
  sendCurrency: Currency
  rail: RailRules
  midRate: Decimal
  /** Receive units for a send unit, at mid-market and after the spread. */
  mid: Ratio
  offered: Ratio
  usdcPerReceiveUnit: Ratio
  feeShare: Ratio
  fixedFee: bigint
  networkFee: bigint
}

interface TariffInput {
  sendCurrency: Currency
  rail: RailRules
  prices: Prices
  perUsd(currency: Currency): Decimal
  networkFeeWei: bigint
}

const whole = 10_000n

const timesRoundedDown = (amount: bigint, { up, down }: Ratio): bigint => (amount * up) / down
const timesRoundedUp = (amount: bigint, { up, down }: Ratio): bigint => (amount * up + down - 1n) / down
const inverse = ({ up, down }: Ratio): Ratio => ({ up: down, down: up })

export function tariffFor({ sendCurrency, rail, prices, perUsd, networkFeeWei }: TariffInput): Tariff {
  function minorUnitsPerUsd(currency: Currency): Ratio {
    const [integer, fraction = ''] = perUsd(currency).toFixed().split('.')
    return {
      up: BigInt(integer + fraction) * 10n ** BigInt(decimalsOf(currency)),
      down: 10n ** BigInt(fraction.length),
    }
  }
  function rate(from: Currency, to: Currency): Ratio {
    const [source, target] = [minorUnitsPerUsd(from), minorUnitsPerUsd(to)]
    return { up: target.up * source.down, down: target.down * source.up }
  }
  const mid = rate(sendCurrency, rail.currency)
  const spread = sendCurrency === rail.currency ? 0n : BigInt(prices.spreadBasisPoints)
  return {
    sendCurrency,
    rail,
    midRate: perUsd(rail.currency).div(perUsd(sendCurrency)),
    mid,
    offered: { up: mid.up * (whole - spread), down: mid.down * whole },
    usdcPerReceiveUnit: rate(rail.currency, 'USDC'),
    feeShare: { up: BigInt(prices.feeBasisPoints), down: whole },
    fixedFee: timesRoundedUp(prices.fixedFeeEurCents, rate('EUR', sendCurrency)),
    networkFee: timesRoundedUp(networkFeeWei, rate('ETH', sendCurrency)),
  }
}

/** The recipient gets what is left after fees, at the offered rate, rounded down to what the rail can pay. */
export function priceBySend(tariff: Tariff, send: bigint): Price {
  const { rail, sendCurrency } = tariff
  const receive = delivered(tariff, send)
  if (receive < rail.amountMin) {
    const least = formatMoney(money(leastSend(tariff, rail.amountMin), sendCurrency))
    throw fieldProblem('amount_too_small', 'send.amount', `After fees, ${limits(rail)} Send ${least} or more.`)
  }
  if (receive > rail.amountMax) {
    const most = formatMoney(money(leastSend(tariff, rail.amountMax + rail.payableUnit) - 1n, sendCurrency))
    throw fieldProblem('amount_too_large', 'send.amount', `After fees, ${limits(rail)} Send ${most} or less.`)
  }
  return price(tariff, send, receive)
}

/** The recipient gets exactly `receive`, for the least send amount that delivers it. Any surplus is spread. */
export function priceByReceive(tariff: Tariff, receive: bigint): Price {
  const { rail } = tariff
  if (receive < rail.amountMin || receive > rail.amountMax) {
    const code = receive < rail.amountMin ? 'amount_too_small' : 'amount_too_large'
    throw fieldProblem(code, 'receive.amount', `Ask for an amount in range: ${limits(rail)}`)
  }
  if (receive % rail.payableUnit !== 0n) {
    const unit = formatMoney(money(rail.payableUnit, rail.currency))
    throw fieldProblem('invalid_request', 'receive.amount', `${rail.title} pays only multiples of ${unit}. Round it.`)
  }
  return price(tariff, leastSend(tariff, receive), receive)
}

/** Receive units for a send unit, in major units, as the recipient really gets them on the amount converted. */
export function offeredRate({ send, fees, receive }: Price): Decimal {
  const major = (amount: bigint, currency: Currency): Decimal => new Decimal(`${amount}e-${decimalsOf(currency)}`)
  const converted = send.amount - fees.corridor.amount - fees.network.amount
  return major(receive.amount, receive.currency).div(major(converted, send.currency))
}

const corridorFee = (tariff: Tariff, send: bigint): bigint => timesRoundedUp(send, tariff.feeShare) + tariff.fixedFee

function delivered(tariff: Tariff, send: bigint): bigint {
  const remainder = send - corridorFee(tariff, send) - tariff.networkFee
  const receive = timesRoundedDown(remainder, tariff.offered)
  return receive - (receive % tariff.rail.payableUnit)
}

function leastSend({ offered, feeShare, fixedFee, networkFee }: Tariff, receive: bigint): bigint {
  const afterFeeShare = timesRoundedUp(receive, inverse(offered)) + fixedFee + networkFee
  return timesRoundedUp(afterFeeShare, { up: feeShare.down, down: feeShare.down - feeShare.up })
}

function price(tariff: Tariff, send: bigint, receive: bigint): Price {
  const inSendCurrency = (amount: bigint): Money => money(amount, tariff.sendCurrency)
  const corridor = corridorFee(tariff, send)
  const principal = timesRoundedUp(receive, inverse(tariff.mid))
  return {
    send: inSendCurrency(send),
    principal: inSendCurrency(principal),
    fees: {
      corridor: inSendCurrency(corridor),
      network: inSendCurrency(tariff.networkFee),
      fxSpread: inSendCurrency(send - corridor - tariff.networkFee - principal),
    },
    usdc: money(timesRoundedUp(receive, tariff.usdcPerReceiveUnit), 'USDC'),
    receive: money(receive, tariff.rail.currency),
  }
}

const limits = ({ title, currency, amountMin, amountMax }: RailRules): string =>
  `${title} pays from ${formatMoney(money(amountMin, currency))} to ${formatMoney(money(amountMax, currency))}.`

export const rateRoundedDown = (rate: Decimal): string => rate.toSignificantDigits(10, Decimal.ROUND_DOWN).toFixed()
