import type { RailAnswer } from '../../../rails/index.ts'
import type { OutageCause } from '../../records/providers.ts'

// What each of a provider's answers is evidence of.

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

/** Adapters are often plain JavaScript. */
export function checked(answer: RailAnswer | undefined): RailAnswer {
  if (!answer || !Object.hasOwn(answerKinds, answer.kind)) return unknown
  const lacksReceipt = (answer.kind === 'paid' || answer.kind === 'returned') && typeof answer.receipt !== 'string'
  return lacksReceipt ? { ...answer, receipt: String(answer.receipt ?? '') } : answer
}

/** The provider has not looked at the question. */
export const isRateLimited = (answer: RailAnswer): boolean =>
  answer.kind === 'try_later' && answer.code === 'rate_limited'

/** The provider declines to take the payout for now, or has no record of it. */
export const isTurnedAway = (answer: RailAnswer): boolean =>
  answer.kind === 'not_found' || (answer.kind === 'try_later' && !isRateLimited(answer))

/** The provider says that it has no payment under the key, as opposed to that it cannot answer. */
export const holdsNothing = (answer: RailAnswer): boolean =>
  isTurnedAway(answer) && !(answer.kind === 'try_later' && answer.code === 'rail_unavailable')

/** It is true whenever it arrives. The other answers mean something only as the reply to our latest question. */
export const isNews = ({ kind }: RailAnswer): boolean =>
  kind !== 'unknown' && kind !== 'unauthorized' && kind !== 'not_found' && kind !== 'try_later'

/** It speaks against the provider, and not only against one payout. */
export function isFailure(answer: RailAnswer): boolean {
  if (answer.kind !== 'try_later' && answer.kind !== 'failed')
    return answer.kind === 'unknown' || answer.kind === 'unauthorized'
  return answer.code === 'rail_unavailable' || answer.code === 'float_low' || certainOutageOf(answer) !== undefined
}

/** The cause of an outage, if this one answer is proof enough of it. */
export function certainOutageOf(answer: RailAnswer): OutageCause | undefined {
  if (answer.kind === 'unauthorized') return 'unauthorized'
  if (answer.kind === 'failed' && answer.isOutage) return answer.code === 'float_low' ? 'float_low' : 'account_refused'
  return answer.kind === 'try_later' && answer.code === 'float_low' ? 'float_low' : undefined
}
