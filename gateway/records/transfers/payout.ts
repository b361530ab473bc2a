import { isId } from '../../platform/ids.ts'

/**
 * Where a transfer's payout stands with its provider. `saga/payout/state.ts` has the transitions.
 * A wish to cancel and an operator's verdict are inputs to those, not states.
 */
export type PayoutState =
  /** No intent is committed, so nothing has been submitted. */
  | { kind: 'unsent' }
  /** The intent is committed, which is the pivot. The provider may or may not have it. */
  | { kind: 'sending' }
  /** The provider has said that it has it. */
  | { kind: 'accepted' }
  | { kind: 'paid' | 'returned'; receipt: string }
  | { kind: 'rejected' | 'recalled' }
  /** Refunded on an operator's word, without the provider having closed it. */
  | { kind: 'abandoned' }

export const payoutStateKinds = [
  'unsent',
  'sending',
  'accepted',
  'paid',
  'returned',
  'rejected',
  'recalled',
  'abandoned',
] as const satisfies PayoutState['kind'][]

export const unsent: PayoutState = { kind: 'unsent' }

export const receiptOf = (state: PayoutState): string | null => ('receipt' in state ? state.receipt : null)

/** Derived, never random: every try, by any process and from any copy of the database, has the same one. */
export const payoutKey = (transferId: string): string => `${transferId}:payout`

export function transferIdOfKey(key: string | null): string | undefined {
  if (key === null) return undefined
  const id = key.slice(0, key.lastIndexOf(':'))
  return isId('tr', id) && key === payoutKey(id) ? id : undefined
}
