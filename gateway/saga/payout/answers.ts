// What each of a provider's answers is evidence of.
import type { RailAnswer } from '../../../rails/index.ts'

export type Question = 'submit' | 'status' | 'recall'

/** What a provider said about one attempt. */
export interface Reply {
  kind: 'reply'
  attempt: number
  answer: RailAnswer
  /** Left out for a notification that nobody asked for, such as a callback. */
  asked?: Question
  /** The transfer changed during the call, so this is no answer to whatever it now waits for. */
  isStale?: true
}

const answerKinds: Record<RailAnswer['kind'], true> = {
  paid: true,
  pending: true,
  rejected: true,
  recalled: true,
  returned: true,
  failed: true,
  try_later: true,
  not_found: true,
  conflict: true,
  unauthorized: true,
  unknown: true,
}

export const unknown: RailAnswer = { kind: 'unknown' }

/** Adapters are often plain JavaScript, so an answer of no known kind is taken as `unknown`. */
export function checked(answer: RailAnswer | undefined): RailAnswer {
  if (!answer || !Object.hasOwn(answerKinds, answer.kind)) return unknown
  const lacksReceipt = isPayment(answer) && typeof answer.receipt !== 'string'
  return lacksReceipt ? { ...answer, receipt: String(answer.receipt ?? '') } : answer
}

/** The recipient was paid, even if the money has since come back. */
export const isPayment = (answer: RailAnswer): answer is Extract<RailAnswer, { receipt: string }> =>
  answer.kind === 'paid' || answer.kind === 'returned'

/** The provider turned the call away unread, so the answer says nothing of the payout. */
export const isRateLimited = (answer: RailAnswer): boolean =>
  answer.kind === 'try_later' && answer.code === 'rate_limited'

/** The provider declines to take the payout for now, or has no record of it. */
export const isTurnedAway = (answer: RailAnswer): boolean =>
  answer.kind === 'not_found' || (answer.kind === 'try_later' && !isRateLimited(answer))

/** The provider says that it has no payment under the key, as opposed to that it cannot answer. */
export const holdsNothing = (answer: RailAnswer): boolean =>
  isTurnedAway(answer) && !(answer.kind === 'try_later' && answer.code === 'rail_unavailable')

/** This answer states the payout's status, so it holds even when it arrives late or unasked. */
export const isStatus = ({ kind }: RailAnswer): boolean =>
  kind !== 'unknown' && kind !== 'unauthorized' && kind !== 'not_found' && kind !== 'try_later'

export const isRefusal = (answer: RailAnswer): answer is Extract<RailAnswer, { kind: 'failed' | 'try_later' }> =>
  answer.kind === 'failed' || answer.kind === 'try_later'

export const lacksFloat = (answer: RailAnswer): boolean => isRefusal(answer) && answer.code === 'float_low'

/** Something is not working: the provider, or only the recipient's bank. */
export const isFailure = (answer: RailAnswer): boolean =>
  isRefusal(answer)
    ? !lacksFloat(answer) && (answer.code === 'rail_unavailable' || answer.isOutage === true)
    : answer.kind === 'unknown' || answer.kind === 'unauthorized'
