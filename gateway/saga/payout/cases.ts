import { moneyJson } from '../../../ledger/index.ts'
import type { RailAnswer } from '../../../rails/index.ts'
import { minuteOf } from '../../platform/calendar.ts'
import { type NewCase, openCases } from '../../records/cases.ts'
import { countStuckPayouts } from '../../records/payouts.ts'
import { openAttempt, paidAttempt, payoutKey } from '../../records/transfers/payout.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { isBlockCause } from '../gate.ts'
import type { Policy } from '../settings.ts'
import type { Commit } from '../step.ts'
import { holdsNothing, type Reply } from './answers.ts'
import { isClosedUnpaid, nextAttempt } from './attempt.ts'

/** More than this are one event, which more cases would only bury. The rest get theirs as these are resolved. */
const lateCasesPerProviderMax = 25

const numberInQuestion = ({ progress: { attempts }, provider }: Transfer): number =>
  (openAttempt(attempts) ?? nextAttempt(attempts, provider)).number

export const stuckCase = (transfer: Transfer, summary: string, lastAnswer?: RailAnswer): NewCase => ({
  kind: 'payout_stuck',
  transferId: transfer.id,
  summary,
  evidence: {
    rail: transfer.rail,
    provider: transfer.provider,
    key: payoutKey(transfer.id, numberInQuestion(transfer)),
    amount: moneyJson(transfer.receive),
    since: new Date(transfer.progress.retry?.since ?? transfer.createdAt).toISOString(),
    tries: transfer.progress.retry?.tries,
    last_answer: lastAnswer?.kind === 'returned' ? { kind: lastAnswer.kind } : lastAnswer,
  },
})

/** Why only a person can end this payout, if that is so. The transfer is as the reply has left it. */
function deadEndOf({ provider, progress }: Transfer, { asked, answer }: Reply): string | undefined {
  const state = openAttempt(progress.attempts)?.state
  if (progress.verdict) return undefined
  if (state === 'conflict')
    return `${provider} has this payout’s key with another amount or recipient. Ask it whom it paid, and how much.`
  if (state === 'accepted' && answer.kind === 'not_found')
    return `${provider} accepted this payout, and now has no record of it. It will not be sent again. Ask what became of it.`
  if ((state && state !== 'unknown') || asked !== 'recall' || !holdsNothing(answer)) return undefined
  const why = paidAttempt(progress.attempts)
    ? 'An earlier attempt was paid'
    : progress.cancel
      ? 'The transfer is being cancelled'
      : 'The transfer is out of attempts'
  return `${why}, so this attempt will not be sent. ${provider} has no record of it and cannot close its key, but a call that went unanswered, or one that a restore has forgotten, may still arrive. Have it confirm that it will not pay.`
}

export function lateCase(
  transfer: Transfer,
  answer: RailAnswer,
  now: Date,
  policy: Pick<Policy, 'payoutStuckAfterMs'>,
): NewCase[] {
  const { retry, verdict, attempts } = transfer.progress
  if (!retry || verdict || isBlockCause(retry.cause) || now.getTime() - retry.since < policy.payoutStuckAfterMs)
    return []
  const since = minuteOf(new Date(retry.since))
  const summary =
    answer.kind === 'try_later' && attempts.at(-1)?.state === 'unsent'
      ? `${transfer.provider} has turned this payout away since ${since}, and does not have it. Ask it why, or refund it.`
      : `${transfer.provider} has given no final answer since ${since}. Ask it what became of the payout.`
  return [stuckCase(transfer, summary, answer)]
}

/** A case for when a provider denies a payment that an operator recorded. The transfer is completed, so it cannot be unwound. */
export function denialCase({ id, provider, progress }: Transfer, { attempt, answer }: Reply): NewCase[] {
  const { verdict, attempts } = progress
  const paid = paidAttempt(attempts)
  const isByVerdict = verdict?.decision === 'paid' && paid?.number === attempt && paid.receipt === verdict.receipt
  if (!isByVerdict || !isClosedUnpaid(answer.kind)) return []
  const summary = `${provider} says that it did not pay this payout, which an operator had recorded as paid. Ask it which is so. If the recipient has nothing, refund the sender with an adjustment.`
  const evidence = { provider, key: payoutKey(id, attempt), last_answer: answer }
  return [{ kind: 'provider_alert', transferId: id, summary, evidence }]
}

/** Opens the cases that these replies about one provider's open payouts call for. */
export async function openPayoutCases(replies: [Transfer, Reply][], { tx, now, settings }: Commit): Promise<void> {
  const deadEnds = replies.flatMap(([transfer, reply]) => {
    const summary = deadEndOf(transfer, reply)
    return summary ? [stuckCase(transfer, summary, reply.answer)] : []
  })
  await openCases(tx, deadEnds, now)
  const late = replies.flatMap(([transfer, { answer }]) => lateCase(transfer, answer, now, settings))
  if (!replies[0] || late.length === 0) return
  const room = lateCasesPerProviderMax - (await countStuckPayouts(tx, replies[0][0].provider))
  await openCases(tx, late.slice(0, Math.max(room, 0)), now)
}
