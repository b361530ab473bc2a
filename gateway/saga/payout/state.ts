import type { RailAnswer } from '../../../rails/index.ts'
import type { PayoutState } from '../../records/transfers/payout.ts'
import type { Progress } from '../../records/transfers/transfer.ts'
import type { Policy } from '../settings.ts'
import { holdsNothing, isRateLimited } from './answers.ts'

/** What can happen to a payout: its intent commits, or its provider answers about the key of `attemptOf`. */
export type PayoutEvent = { kind: 'intent' } | RailAnswer

/** What people have asked for, and what the policy allows. */
export type Instructions = Pick<Progress, 'cancel' | 'verdict'> & { isOutOfAttempts: boolean }

export const instructionsOf = (
  { cancel, verdict, failedAttempts }: Progress,
  policy: Pick<Policy, 'payoutAttemptsMax'>,
): Instructions => ({
  cancel,
  verdict,
  isOutOfAttempts:
    !!failedAttempts && failedAttempts.filter(({ isExcused }) => !isExcused).length >= policy.payoutAttemptsMax,
})

/** Every transition of a payout. */
export function nextPayoutState(state: PayoutState, event: PayoutEvent, instructions: Instructions): PayoutState {
  switch (state.kind) {
    case 'returned':
      return state
    case 'paid':
      return event.kind === 'returned' ? { ...state, kind: 'returned' } : state
    // The sender has been refunded, so this is a loss. It is true all the same.
    case 'rejected':
    case 'recalled':
    case 'abandoned':
      return event.kind === 'paid' ? { kind: 'paid', receipt: event.receipt } : state
    case 'conflict':
      return event.kind === 'intent' ? state : byVerdict(state, instructions)
    default:
      return fromOpen(state, event, instructions)
  }
}

function fromOpen(state: PayoutState, event: PayoutEvent, instructions: Instructions): PayoutState {
  const { cancel, verdict, isOutOfAttempts } = instructions
  const isCalledOff = cancel === 'requested' || verdict !== undefined
  const hasNoOpenKey = state.kind === 'unsent' || state.kind === 'failed'

  switch (event.kind) {
    case 'intent':
      return hasNoOpenKey && !isCalledOff && !isOutOfAttempts ? { kind: 'sending' } : state
    case 'paid':
    case 'returned':
      return { kind: event.kind, receipt: event.receipt }
    case 'rejected':
    case 'recalled':
    case 'failed':
    case 'conflict':
      return { kind: event.kind }
    // A provider that may still pay outranks an operator who would refund.
    case 'pending':
      return verdict?.decision === 'paid' ? byVerdict(state, instructions) : { kind: 'accepted' }
    case 'not_found':
    case 'try_later':
    case 'unauthorized':
    case 'unknown':
      if (isRateLimited(event)) return state
      // Only a restored database could have forgotten an intent for this key, and the provider knows of none.
      if (hasNoOpenKey && holdsNothing(event)) return { kind: isCalledOff ? 'recalled' : 'rejected' }
      // A provider that has forgotten what it accepted is never sent it again. One that hands it back is.
      return byVerdict(event.kind === 'try_later' && holdsNothing(event) ? { kind: 'sending' } : state, instructions)
  }
}

function byVerdict(otherwise: PayoutState, { verdict }: Instructions): PayoutState {
  if (!verdict) return otherwise
  return verdict.decision === 'paid' ? { kind: 'paid', receipt: verdict.receipt } : { kind: 'abandoned' }
}
