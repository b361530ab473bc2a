import { type Money, money } from '../../ledger/money.ts'
import { totalsOf } from './valuation.ts'

/** Part of a position in one asset: how much of it was given up (above zero) or acquired, and the entries that say so. */
export interface Lot {
  quantity: bigint
  legs: Money[]
}

/**
 * The part of a position that is closed, at average cost: as much of the asset as was both acquired and given up, with
 * each side's share of the money that went the other way. It needs no rate. What is left is the open position at its cost.
 */
export function closedPart(lots: Lot[]): Money[] {
  const sideOf = (sign: bigint): Lot => {
    const side = lots.filter(({ quantity }) => quantity * sign > 0n)
    const quantity = side.reduce((sum, lot) => sum + lot.quantity * sign, 0n)
    return { quantity, legs: totalsOf(side.flatMap(({ legs }) => legs)) }
  }
  const sides = [sideOf(1n), sideOf(-1n)] as const
  const matched = sides[sides[0].quantity < sides[1].quantity ? 0 : 1].quantity
  return totalsOf([
    ...sides.flatMap(({ quantity, legs }) =>
      legs.map(({ amount, currency }) => money((amount * matched) / quantity, currency)),
    ),
    ...lots.flatMap(({ quantity, legs }) => (quantity === 0n ? legs : [])),
  ])
}
