// The transitions of one attempt. `decide.ts` says what they mean for its transfer.
import type { Attempt, AttemptState } from '../../records/transfers/payout.ts'
import { holdsNothing, isPayment, type Reply } from './answers.ts'

/** What a reply makes of an attempt. It gives the same object if nothing has changed. */
export function afterReply(attempt: Attempt, reply: Reply): Attempt {
  const { number, provider } = attempt
  const { answer } = reply
  const state = stateAfter(attempt.state, reply)
  if (state === attempt.state) return attempt
  // A return has a receipt of its own, and the payment's is the one to keep.
  const receipt = attempt.receipt ?? (isPayment(answer) ? answer.receipt : undefined)
  if (!('code' in answer)) return { number, provider, state, receipt }
  return { number, provider, state, receipt, code: answer.code, nativeCode: answer.nativeCode }
}

function stateAfter(state: AttemptState, { asked, answer }: Reply): AttemptState {
  if (state === 'conflict' || state === 'returned') return state
  // The word that it was paid outranks whatever the provider or an operator said before.
  if (isPayment(answer)) return answer.kind
  if (state === 'paid' || state === 'failed' || state === 'rejected' || state === 'recalled') return state
  if (answer.kind === 'failed' || answer.kind === 'rejected' || answer.kind === 'recalled') return answer.kind
  if (state === 'abandoned') return state
  if (answer.kind === 'conflict') return 'conflict'
  if (answer.kind === 'pending') return 'accepted'

  // Only the reply to the one call that was made can show that nothing was created. An unanswered call may still arrive.
  if (state === 'sending') return asked === 'submit' && answer.kind === 'try_later' ? 'unsent' : 'unknown'
  // A provider that has forgotten what it accepted is never sent it again. One that hands it back is.
  return state === 'accepted' && answer.kind === 'try_later' && holdsNothing(answer) ? 'unknown' : state
}

/** The attempt that a submission would use: one whose key is unused, or else a new one. */
export function nextAttempt(attempts: Attempt[], provider: string): Attempt {
  const last = attempts.at(-1)
  return last?.state === 'unsent' ? last : { number: (last?.number ?? 0) + 1, provider, state: 'unsent' }
}

export const withAttempt = (attempts: Attempt[], attempt: Attempt): Attempt[] =>
  [...attempts.filter(({ number }) => number !== attempt.number), attempt].sort((a, b) => a.number - b.number)
