import type { DelayCode } from '../../../rails/index.ts'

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
  /** The provider has closed this attempt's key unpaid, for a cause that may pass. */
  | { kind: 'failed' }
  /** The provider has the key with other details, so nothing that it says of the key is about this payout. */
  | { kind: 'conflict' }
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
  'failed',
  'conflict',
] as const satisfies PayoutState['kind'][]

export const unsent: PayoutState = { kind: 'unsent' }

export const receiptOf = (state: PayoutState): string | null => ('receipt' in state ? state.receipt : null)

export interface FailedAttempt {
  code: DelayCode | 'other'
  nativeCode: string
  /** It failed during an outage, and so does not count towards the bound on attempts. */
  isExcused?: true
}

/** The attempt that is open, or that would come next. It is the only one that a provider is asked about. */
export const attemptOf = ({ failedAttempts }: { failedAttempts?: FailedAttempt[] }): number =>
  (failedAttempts?.length ?? 0) + 1

/** Derived, never random: every try, by any process and from any copy of the database, has the same one. */
export const payoutKey = (transferId: string, attempt: number): string =>
  attempt === 1 ? `${transferId}:payout` : `${transferId}:payout:${attempt}`

/** Undefined for a key that is not one of ours. */
export function parsePayoutKey(key: string | null): { transferId: string; attempt: number } | undefined {
  const [, transferId, attempt = '1'] = /^(tr_[0-9a-f]{32}):payout(?::([2-9]|[1-9]\d{1,5}))?$/.exec(key ?? '') ?? []
  return transferId === undefined ? undefined : { transferId, attempt: Number(attempt) }
}

export const transferIdOfKey = (key: string | null): string | undefined => parsePayoutKey(key)?.transferId
