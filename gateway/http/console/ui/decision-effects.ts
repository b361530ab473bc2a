import { isMoot } from '../../../operations/cases.ts'
import { remedyOfCase } from '../../../operations/reconciliation/remedies.ts'
import type { Review } from '../../../operations/reviews.ts'
import { isOfSender } from '../../../operations/transfer-reviews.ts'
import type { Case, Decision } from '../../../records/cases.ts'

const usualEffects: Record<Decision, string> = {
  approve: 'The transfer goes on, and these matches are cleared for this party.',
  reject: 'The transfer ends, and the sender’s money is released.',
  block: 'The transfer ends, and its money is kept from the sender until two people release it.',
  release: 'You propose to give the money back to the sender. A second person must agree.',
  keep: 'The proposal is dropped, and the money stays blocked.',
  freeze: 'The sender’s account is frozen, and its transfers that no provider has yet wait.',
  unfreeze: 'The account is unfrozen, and its transfers go on.',
  retry: 'The gateway tries the step again.',
  refund: 'The provider confirms that it did not and will not pay. The sender is refunded.',
  paid: 'The provider confirms that it paid. The transfer completes.',
  escalate: 'For a provider that will not be back: each of its payouts gets a case, to be refunded or marked paid.',
  mend: 'The gateway puts it right.',
  explain: 'The books are right as they stand. The break ends, unless its difference changes, and nothing is booked.',
  acknowledge: 'The case closes, and nothing else changes.',
  resume: 'The gateway starts again, if the chain and the books now agree.',
  accept: 'New quotes use these rates.',
}

const holderEffects: Partial<Record<Decision, string>> = {
  approve: 'These matches are cleared for this account holder.',
  reject: 'The account is frozen.',
}

const recipientEffects: Partial<Record<Decision, string>> = {
  approve: 'These matches are cleared for this recipient, and their account is no longer flagged.',
  reject: 'The account stays flagged, so every transfer to it goes to review, under any name.',
}

/** What each decision does, where that is unusual: the transfer has ended, or the review is only about a limit. */
function reviewEffects(hasMatches: boolean, hasEnded: boolean): Partial<Record<Decision, string>> {
  if (!hasEnded) return hasMatches ? {} : { approve: 'The transfer goes on.' }
  const block = 'The transfer’s refund is taken back, as far as the account has it, until two people release it.'
  if (!hasMatches) return { approve: usualEffects.acknowledge, reject: usualEffects.acknowledge, block }
  return {
    block,
    approve: 'These matches are cleared for this party’s later transfers. This one is not sent.',
    reject: 'The case closes, and these matches stay in force.',
  }
}

/** What each decision would do to this case, in a sentence or two. */
export function effectsOf(item: Case, review: Review | undefined): Record<Decision, string> {
  if (item.kind === 'holder_review') return { ...usualEffects, ...holderEffects }
  if (item.kind === 'recipient_review') return { ...usualEffects, ...recipientEffects }
  if (item.kind === 'suspicious_activity')
    return { ...usualEffects, acknowledge: 'The case closes, and these transfers do not open another.' }
  if (review) {
    const effects = { ...usualEffects, ...reviewEffects(review.matches.length > 0, isMoot(item, review.transfer)) }
    const freeze = isOfSender(review) ? ' The sender’s account is frozen.' : ''
    return { ...effects, reject: effects.reject + freeze, block: effects.block + freeze }
  }
  if ('release_proposed_by' in item.evidence)
    return { ...usualEffects, release: 'The sender gets the money. Whoever proposed that cannot decide it.' }
  const remedy = remedyOfCase(item)
  const acknowledge = 'The case closes. The break stays, and blocks the month’s close.'
  return remedy ? { ...usualEffects, mend: remedy.mend ?? '', acknowledge } : usualEffects
}
