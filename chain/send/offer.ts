import type { Attempt } from '../store/open-transactions.ts'

export interface Offer {
  maxFeePerGas: bigint
  maxPriorityFeePerGas: bigint
}

export interface Market {
  headNumber: number
  /** The base fee of the next block, which on an idle Anvil may be far from the head's. */
  baseFeeWei: bigint
  tipWei: bigint
}

const min = (a: bigint, b: bigint): bigint => (a < b ? a : b)
const max = (a: bigint, b: bigint): bigint => (a > b ? a : b)

/** The least that a node accepts in a replacement. */
const tenPercentMore = (wei: bigint): bigint => wei + wei / 10n + 1n

/** Leaves room for the base fee to double. Null if `previous` cannot be outbid under the ceiling. */
export function nextOffer(market: Market, previous: Offer | undefined, ceilingWei: bigint): Offer | null {
  const feeMin = previous ? tenPercentMore(previous.maxFeePerGas) : 0n
  const tipMin = previous ? tenPercentMore(previous.maxPriorityFeePerGas) : 0n
  if (feeMin > ceilingWei) return null
  const wanted = max(2n * market.baseFeeWei + market.tipWei, feeMin)
  // An offer just under the ceiling could never be replaced, so it goes all the way.
  const maxFeePerGas = tenPercentMore(wanted) > ceilingWei ? ceilingWei : wanted
  return { maxFeePerGas, maxPriorityFeePerGas: min(max(market.tipWei, tipMin), maxFeePerGas) }
}

export const isUnderpriced = (offer: Offer, market: Market): boolean => offer.maxFeePerGas < market.baseFeeWei

/**
 * Paying more does not restart a halted chain, so an attempt is overdue only if blocks have passed it over.
 * One below the base fee is overdue at once: a chain that mines on demand would wait for it for ever.
 */
export function isOverdue(attempt: Attempt, market: Market, now: Date, bumpAfterMs: number): boolean {
  if (isUnderpriced(attempt, market)) return true
  return market.headNumber > attempt.signedAtBlock && now.getTime() - attempt.signedAt.getTime() >= bumpAfterMs
}
