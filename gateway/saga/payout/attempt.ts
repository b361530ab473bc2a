// The transitions of one attempt. `decide.ts` says what they mean for its transfer.
import type { RailAnswer } from '../../../rails/index.ts'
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
  // A report that it was paid outranks whatever the provider or an operator said before.
  if (isPayment(answer)) return answer.kind
  if (state === 'paid' || isClosedUnpaid(state)) return state
  if (isClosedUnpaid(answer.kind)) return answer.kind
  if (state === 'abandoned') return state
  if (answer.kind === 'conflict') return 'conflict'
  if (answer.kind === 'pending') return 'accepted'

  // Only the reply to the one call that was made can show that nothing was created. An unanswered call may still arrive.
  if (state === 'sending') return asked === 'submit' && answer.kind === 'try_later' ? 'unsent' : 'unknown'
  // A provider that has forgotten what it accepted is never sent it again. One that hands it back is.
  return state === 'accepted' && answer.kind === 'try_later' && holdsNothing(answer) ? 'unknown' : state
}

/** Of an attempt's state or an answer's kind: the provider has closed the key, and says that it did not pay. */
export const isClosedUnpaid = (word: AttemptState | RailAnswer['kind']): word is 'failed' | 'rejected' | 'recalled' =>
  word === 'failed' || word === 'rejected' || word === 'recalled'

/** How many count towards the bound on attempts. */
export const countedFailures = (attempts: Attempt[]): number =>
  attempts.filter(({ state, isNotCounted }) => state === 'failed' && !isNotCounted).length

/** The attempt that a submission would use: one whose key is unused, or else a new one. */
export function nextAttempt(attempts: Attempt[], provider: string): Attempt {
  const last = attempts.at(-1)
  return last?.state === 'unsent' ? last : { number: (last?.number ?? 0) + 1, provider, state: 'unsent' }
}

export const withAttempt = (attempts: Attempt[], attempt: Attempt): Attempt[] =>
  [...attempts.filter(({ number }) => number !== attempt.number), attempt].sort((a, b) => a.number - b.number)
