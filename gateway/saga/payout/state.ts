import type { RailAnswer } from '../../../rails/index.ts'
import type { PayoutState } from '../../records/transfers/payout.ts'
import type { Progress } from '../../records/transfers/transfer.ts'

/** What can happen to a payout: its intent commits, or its provider answers. */
export type PayoutEvent = { kind: 'intent' } | RailAnswer

/** What people have asked for. */
export type Instructions = Pick<Progress, 'cancel' | 'verdict'>

/** Every transition of a payout. */
export function nextPayoutState(
  state: PayoutState,
  event: PayoutEvent,
  { cancel, verdict }: Instructions,
): PayoutState {
  if (!isOpen(state)) return state.kind === 'paid' && event.kind === 'returned' ? { ...state, kind: 'returned' } : state

  switch (event.kind) {
    case 'intent':
      return state.kind === 'unsent' && cancel !== 'requested' ? { kind: 'sending' } : state
    case 'paid':
    case 'returned':
      return { kind: event.kind, receipt: event.receipt }
    case 'rejected':
    case 'recalled':
      return { kind: event.kind }
  }

  // The provider has not closed it, so an operator's word counts.
  if (verdict) return verdict.decision === 'paid' ? { kind: 'paid', receipt: verdict.receipt } : { kind: 'abandoned' }

  switch (event.kind) {
    case 'pending':
      return { kind: 'accepted' }
    // From `unsent`, the provider knows the key: a restored database has forgotten the intent.
    case 'try_later':
      return { kind: 'sending' }
    case 'not_found':
      return { kind: state.kind === 'unsent' ? 'recalled' : 'sending' }
    case 'conflict':
    case 'failed':
    case 'unauthorized':
    case 'unknown':
      return state
  }
}

const isOpen = ({ kind }: PayoutState): boolean => kind === 'unsent' || kind === 'sending' || kind === 'accepted'

/** What to ask the provider about an open payout. */
export function questionFor({ payout, cancel, verdict, retry }: Progress): 'submit' | 'status' | 'recall' {
  // A cancel came first. Only a restored database can have forgotten an intent, and this is how it finds out.
  if (payout.kind === 'unsent') return 'status'
  if (cancel === 'requested' || verdict?.decision === 'refund') return 'recall'
  return retry || verdict ? 'status' : 'submit'
}
