import type { ChainOptions, SettlementBlockReason } from '../chain.ts'
import { l1FeeMaxWei } from '../node/l1-price.ts'
import type { Attempt, OpenTransaction } from '../store/open-transactions.ts'
import { isOverdue, isUnderpriced, type Market, nextOffer, type Offer } from './offer.ts'

export type Action =
  | { kind: 'sign'; transaction: OpenTransaction; offer: Offer }
  | { kind: 'resend'; transaction: OpenTransaction; attempt: Attempt }
  | { kind: 'resend_if_dropped'; transaction: OpenTransaction; attempt: Attempt }

export interface Round {
  actions: Action[]
  blockReason: SettlementBlockReason | null
}

export interface Conditions extends Market {
  balanceWei: bigint
  l1Price: bigint
  now: Date
}

type Policy = Pick<ChainOptions, 'feePerGasMaxWei' | 'bumpAfterMs'>

/** Decides what to do for each unmined transaction, in order of nonce. The wallet must cover all of them at once. */
export function decideRound(unmined: OpenTransaction[], conditions: Conditions, policy: Policy): Round {
  const actions: Action[] = []
  let blockReason: SettlementBlockReason | null = null
  let leftWei = conditions.balanceWei

  for (const transaction of unmined) {
    const costWei = ({ maxFeePerGas }: Offer): bigint =>
      transaction.gasLimit * maxFeePerGas + l1FeeMaxWei(conditions.l1Price, transaction.dataBytes)
    const [attempt] = transaction.attempts
    const isDue = !attempt || isOverdue(attempt, conditions, conditions.now, policy.bumpAfterMs)
    const offer = isDue ? nextOffer(conditions, attempt, policy.feePerGasMaxWei) : null

    if (offer && costWei(offer) <= leftWei) {
      actions.push({ kind: 'sign', transaction, offer })
      leftWei -= costWei(offer)
      if (isUnderpriced(offer, conditions)) blockReason ??= 'fee_ceiling'
    } else if (attempt) {
      actions.push({ kind: isDue ? 'resend' : 'resend_if_dropped', transaction, attempt })
      leftWei -= costWei(attempt)
      if (offer || leftWei < 0n) blockReason = 'gas_low'
      else if (isDue) blockReason ??= 'fee_ceiling'
    } else {
      return { actions, blockReason: 'gas_low' }
    }
  }
  return { actions, blockReason }
}
