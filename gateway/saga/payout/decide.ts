// Every rule of a payout, with no database, clock or provider: `nextCall` says what to ask, and `decide` what comes of it.
import type { Doubt } from '../../records/settlements.ts'
import { type Attempt, openAttempt, paidAttempt, payoutStateOf } from '../../records/transfers/payout.ts'
import type { TimelineEvent } from '../../records/transfers/timeline.ts'
import { dueNow, type Progress, type Transfer, type Verdict } from '../../records/transfers/transfer.ts'
import { type BlockReason, isLasting, mustBeLifted, waitWhileBlocked } from '../gate.ts'
import { amend } from '../progress.ts'
import type { Policy } from '../settings.ts'
import { done, type Outcome } from '../step.ts'
import type { Question, Reply } from './answers.ts'
import { holdsNothing, isFailure, isPayment, isRateLimited, isRefusal, isStatus, lacksFloat } from './answers.ts'
import { afterReply, countedFailures, nextAttempt, withAttempt } from './attempt.ts'
import { refusalOf, returnOf } from './failures.ts'
import { waitAfterFailure, waitAfterReply, waitForFile, whileFiling } from './waits.ts'

export type PayoutEvent =
  /** The payout is due, and no call is made for it. */
  | { kind: 'due' }
  /** It has a slot under the provider's limits, and is submitted as soon as this commits. */
  | { kind: 'intent' }
  | Reply
  /** By its sender or an operator, or with `isRejected` by compliance, in a review. */
  | { kind: 'cancel'; isRejected?: true }
  | { kind: 'verdict'; verdict: Verdict }
  /** By the operator who had booked that all of it came back. */
  | { kind: 'return_taken_back' }

export interface PayoutContext {
  now: Date
  policy: Pick<Policy, 'payoutAttemptsMax'>
  /** What the gate says. */
  block: BlockReason | undefined
  /** Given if a lost copy of the database may have made an attempt that this one lacks. */
  doubt: Doubt | undefined
  canRecall: boolean
  /** For a provider that takes files: whether one is being made now. */
  file?: 'now' | 'later'
  /** How long a pending payout is left before it is first asked about, where that is not the usual. */
  pendingWaitFirstMs?: number
}

export interface Decision {
  transfer: Transfer
  /** The step is over: the recipient is paid, or the sender is to be refunded. */
  outcome?: Outcome
  /** Why a verdict is not taken. */
  objection?: string
}

export interface Call {
  question: Question
  attempt: Attempt
}

/** A submission from a process that has since died may still be on its way to the provider for this long. */
const submissionsStopMs = 10_000

export const isAtPayout = ({ step, status }: Progress): boolean =>
  step === 'payout' && (status === 'processing' || status === 'in_review')

/** Nothing more will be submitted, under any key. */
export function submissionsAreOver({ attempts, cancel, verdict }: Progress, policy: PayoutContext['policy']): boolean {
  return !!cancel || !!verdict || !!paidAttempt(attempts) || countedFailures(attempts) >= policy.payoutAttemptsMax
}

/** What to ask the provider now, if anything. */
export function nextCall(transfer: Transfer, context: PayoutContext): Call | undefined {
  const { block, file } = context
  const call = wantedCall(transfer, context)
  if (call?.question === 'submit') return block || file === 'later' ? undefined : call
  // An operator gives a verdict when the provider does not answer, so its one last question is asked even in an outage.
  return block?.cause === 'halted' || (isSilenced(block) && !transfer.progress.verdict) ? undefined : call
}

const isSilenced = (block: BlockReason | undefined): boolean => isLasting(block) && block.isSilent === true

function wantedCall({ progress, provider }: Transfer, { policy, doubt }: PayoutContext): Call | undefined {
  const { attempts, cancel, verdict, retry } = progress
  const open = openAttempt(attempts)
  const attempt = open ?? nextAttempt(attempts, provider)
  const isOver = submissionsAreOver(progress, policy)
  if (!open && !isOver) return { question: 'submit', attempt }
  if (!open && !doubt) return undefined
  if (attempt.state === 'conflict') return undefined
  if (verdict) return { question: verdict.decision === 'refund' ? 'recall' : 'status', attempt }
  if (isOver) return { question: cancel === 'refused' && attempt.state === 'accepted' ? 'status' : 'recall', attempt }
  const wasTurnedAway =
    retry?.cause === 'turned_away' || retry?.cause === 'limit_reached' || retry?.cause === 'next_file'
  return { question: attempt.state === 'unknown' && wasTurnedAway ? 'submit' : 'status', attempt }
}

/** What comes next for a settled transfer, after something has happened to its payout. */
export function decide(transfer: Transfer, event: PayoutEvent, context: PayoutContext): Decision {
  if (event.kind === 'reply') return onReply(transfer, event, context)
  if (event.kind === 'verdict') return onVerdict(transfer, event.verdict, context)
  if (event.kind === 'return_taken_back') return { transfer: withoutReturn(transfer, context.now) }
  if (!isAtPayout(transfer.progress)) return { transfer }
  if (event.kind === 'cancel') return onCancel(transfer, event.isRejected, context)
  const call = nextCall(transfer, context)
  if (event.kind === 'intent' && call?.question === 'submit')
    return { transfer: intend(transfer, call.attempt, context) }
  if (call) return { transfer: amend(transfer, { dueAt: dueNow }, context.now) }
  return withoutCall(transfer, context)
}

function changeAttempt(
  transfer: Transfer,
  attempt: Attempt,
  now: Date,
  change?: Partial<Progress>,
  event?: TimelineEvent,
): Transfer {
  const attempts = withAttempt(transfer.progress.attempts, attempt)
  return amend(transfer, { attempts, payout: payoutStateOf(attempts), ...change }, now, event)
}

/** The pivot. From here, only the provider's answer or an operator's verdict lets the transfer be refunded. */
function intend(transfer: Transfer, attempt: Attempt, { now, file }: PayoutContext): Transfer {
  const dueAt = file ? whileFiling(now) : dueNow
  if (attempt.state === 'unknown') return amend(transfer, { dueAt }, now)
  const sending: Attempt = { ...attempt, state: 'sending' }
  if (transfer.progress.attempts.includes(attempt)) return changeAttempt(transfer, sending, now, { dueAt })
  return changeAttempt(transfer, sending, now, { dueAt, retry: undefined }, 'submitted')
}

function withoutCall(transfer: Transfer, context: PayoutContext): Decision {
  const { now, block } = context
  const { attempts, verdict } = transfer.progress
  const open = openAttempt(attempts)
  if (open?.state === 'conflict')
    return verdict ? byVerdict(transfer, open, now) : { transfer: amend(transfer, { dueAt: null }, now) }
  const wait = isLasting(block) ? waitWhileBlocked(transfer, block, now) : waitForFile(transfer, now)
  return conclude(transfer, context) ?? { transfer: amend(transfer, wait, now) }
}

/** Ends the step, if no attempt is open and none will follow. */
function conclude(transfer: Transfer, { now, policy, doubt }: PayoutContext): Decision | undefined {
  const { progress } = transfer
  if (openAttempt(progress.attempts)) return undefined
  const last = progress.attempts.at(-1)?.state
  const isClosed = last === 'rejected' || last === 'recalled' || !!paidAttempt(progress.attempts)
  return isClosed || (submissionsAreOver(progress, policy) && !doubt) ? end(transfer, now) : undefined
}

const end = (transfer: Transfer, now: Date): Decision =>
  paidAttempt(transfer.progress.attempts)
    ? { transfer: tooLate(transfer, now), outcome: done }
    : { transfer, outcome: refusalOf(transfer.progress) }

/** Records that the provider has not honoured a cancel. The attempt goes on, and none follows it. */
function tooLate(transfer: Transfer, now: Date): Transfer {
  const { cancel, isRejected } = transfer.progress
  if (cancel !== 'requested') return transfer
  return amend(transfer, { cancel: 'refused', failure: undefined }, now, isRejected ? undefined : 'cancel_too_late')
}

function onCancel(given: Transfer, isRejected: true | undefined, context: PayoutContext): Decision {
  const { now, canRecall, block } = context
  const { attempts, cancel, verdict } = given.progress
  const transfer = amend(
    given,
    { cancel: cancel ?? 'requested', isRejected: isRejected ?? given.progress.isRejected },
    now,
  )
  const open = openAttempt(attempts)?.state
  if (paidAttempt(attempts) || open === 'conflict' || (open === 'accepted' && !canRecall))
    return { transfer: tooLate(transfer, now) }
  const ended = block?.cause === 'halted' ? undefined : conclude(transfer, context)
  return (
    ended ?? {
      transfer: amend(
        transfer,
        verdict ? {} : { dueAt: dueNow },
        now,
        cancel || isRejected ? undefined : 'cancel_requested',
      ),
    }
  )
}

/** A verdict is carried out after one last question, and the provider's answer to that outranks it. */
function onVerdict(transfer: Transfer, verdict: Verdict, { now, doubt }: PayoutContext): Decision {
  const objection = objectionTo(verdict, transfer, doubt)
  if (objection) return { transfer, objection }
  const mayBeOnItsWay = verdict.decision === 'refund' && openAttempt(transfer.progress.attempts)
  return {
    transfer: amend(transfer, { verdict, dueAt: mayBeOnItsWay ? now.getTime() + submissionsStopMs : dueNow }, now),
  }
}

function objectionTo({ decision }: Verdict, { progress, provider }: Transfer, doubt?: Doubt): string | undefined {
  const { attempts, payout } = progress
  const [open, paid] = [openAttempt(attempts), attempts.find(({ state }) => state === 'paid')]
  if (!isAtPayout(progress)) return 'The rail has answered meanwhile. Read the transfer again.'
  if (decision === 'paid') {
    if (open || doubt === 'restored') return undefined
    return payout.kind === 'unsent'
      ? 'This payout was never submitted, so it cannot have been paid.'
      : `${provider} says that it did not pay the last attempt.`
  }
  return (
    paid &&
    `${provider} has paid attempt ${paid.number}, so the sender is not refunded. Decide paid, with the receipt ${paid.receipt}.`
  )
}

function byVerdict(transfer: Transfer, attempt: Attempt, now: Date): Decision {
  const { attempts, verdict } = transfer.progress
  const { number, provider, state } = attempt
  if (verdict?.decision === 'paid' && !attempts.some(({ receipt }) => receipt === verdict.receipt))
    return end(changeAttempt(transfer, { number, provider, state: 'paid', receipt: verdict.receipt }, now), now)
  return end(
    state === 'conflict' ? transfer : changeAttempt(transfer, { number, provider, state: 'abandoned' }, now),
    now,
  )
}

function onReply(given: Transfer, reply: Reply, context: PayoutContext): Decision {
  const { now } = context
  const { progress } = given
  const before = attemptIn(reply, given)
  if (!before) return { transfer: given }
  const attempt = markIfNotCounted(afterReply(before, reply), before, reply, context)
  if (!isAtPayout(progress)) return { transfer: attempt === before ? given : afterEnd(given, attempt, now) }

  const wasOpen = before.state === 'unsent' || before === openAttempt(progress.attempts)
  if (!wasOpen && attempt === before) return { transfer: given }
  if (before.state === 'unsent' && isNeverPaid(progress, reply, context))
    return conclude(given, { ...context, doubt: undefined }) ?? { transfer: given }
  // A restored database has just learned of an attempt that it had forgotten.
  const event = progress.attempts.includes(before) ? undefined : 'submitted'
  const transfer = attempt === before ? given : changeAttempt(given, attempt, now, {}, event)
  if (attempt.state === 'failed') return afterFailure(transfer, reply, context)

  const ended = conclude(transfer, context)
  if (ended) return ended
  // Another attempt is open, and must now be recalled.
  if (isPayment(reply.answer) && attempt.state !== 'conflict')
    return { transfer: amend(transfer, { verdict: undefined, dueAt: dueNow }, now) }
  if (attempt.state === 'conflict') return { transfer: attempt === before ? given : inConflict(transfer, now) }
  return whileOpen(transfer, before, attempt, reply, context)
}

/**
 * Whether the key that a lost copy of the database would have used next is sure not to be paid. After a restore that copy's call may still arrive,
 * as any unanswered call may, so a key that the provider does not know and cannot close takes an operator's verdict too.
 */
function isNeverPaid(progress: Progress, { asked, answer, isStale }: Reply, { policy, doubt }: PayoutContext): boolean {
  if (!submissionsAreOver(progress, policy)) return false
  const isUnknownKey = asked === 'recall' && !isStale && holdsNothing(answer)
  return answer.kind === 'recalled' || (isUnknownKey && (doubt !== 'restored' || !!progress.verdict))
}

/** The attempt that a reply is about. A reply about a later attempt than the next one is ignored, unless it reports a payment. */
function attemptIn({ attempt: number, answer }: Reply, { progress, provider }: Transfer): Attempt | undefined {
  const { attempts, logIndex } = progress
  const known = attempts.find((attempt) => attempt.number === number)
  if (known || logIndex === null) return known
  const isNext = isAtPayout(progress) && !openAttempt(attempts) && nextAttempt(attempts, provider).number === number
  return isNext || isPayment(answer) ? { number, provider, state: 'unsent' } : undefined
}

function markIfNotCounted(attempt: Attempt, before: Attempt, { answer }: Reply, { block }: PayoutContext): Attempt {
  if (attempt === before || answer.kind !== 'failed') return attempt
  const isNotItsFault = lacksFloat(answer) || (isFailure(answer) && (answer.isOutage || block?.cause === 'rail_down'))
  return isNotItsFault ? { ...attempt, isNotCounted: true } : attempt
}

/** The transfer has been completed or refunded. The provider's answer is recorded all the same, and may mean a loss. */
function afterEnd(transfer: Transfer, attempt: Attempt, now: Date): Transfer {
  if (attempt.state === 'accepted') return transfer
  const { attempts, verdict } = transfer.progress
  const changed = changeAttempt(transfer, attempt, now)
  // The receipt that an operator gave for the open attempt has turned out to be an earlier one's. It is one payment.
  const isVerdicts = ({ receipt }: Attempt): boolean => verdict?.decision === 'paid' && receipt === verdict.receipt
  const mistaken = attempts.find((each) => each.number > attempt.number && each.state === 'paid' && isVerdicts(each))
  if (!mistaken || !isVerdicts(attempt)) return changed
  return changeAttempt(changed, { number: mistaken.number, provider: mistaken.provider, state: 'abandoned' }, now)
}

/** Sends a completed transfer back once none of its payments stands. */
export function afterReturn(transfer: Transfer, now: Date): Transfer {
  const { status, attempts } = transfer.progress
  const payment = paidAttempt(attempts)
  if (status !== 'completed' || payment?.state !== 'returned') return transfer
  return amend(transfer, { status: 'returned', failure: returnOf(payment) }, now, 'returned')
}

/** The payment stands again. So does the refund, since the sender has been told of it, and that makes it a loss. */
function withoutReturn(transfer: Transfer, now: Date): Transfer {
  const { attempts, returned } = transfer.progress
  const { number, provider, receipt } = paidAttempt(attempts) as Attempt
  const change = { returned: returned && { ...returned, parts: {} } }
  return changeAttempt(transfer, { number, provider, state: 'paid', receipt }, now, change)
}

function afterFailure(given: Transfer, { answer }: Reply, context: PayoutContext): Decision {
  const { now, policy } = context
  // The provider says that it did not pay, which outranks an operator's verdict that it did.
  const verdict = given.progress.verdict?.decision === 'refund' ? given.progress.verdict : undefined
  const transfer = amend(given, { verdict }, now, 'attempt_failed')
  const wait = waitAfterFailure(transfer, isRefusal(answer) ? answer.retryAfterMs : undefined, now)
  const isOver = submissionsAreOver(transfer.progress, policy)
  return conclude(transfer, context) ?? { transfer: amend(transfer, isOver ? { ...wait, dueAt: dueNow } : wait, now) }
}

function inConflict(transfer: Transfer, now: Date): Transfer {
  const { retry = { tries: 0, since: now.getTime(), cause: 'no_answer' } } = transfer.progress
  return amend(tooLate(transfer, now), { dueAt: null, retry, verdict: undefined }, now)
}

function whileOpen(given: Transfer, before: Attempt, attempt: Attempt, reply: Reply, context: PayoutContext): Decision {
  const { now, policy, block } = context
  const { asked, answer, isStale } = reply
  const isPending = answer.kind === 'pending'
  // A provider that may still pay outranks an operator who would refund. As after a late cancel, no attempt follows.
  const overruled = isPending && given.progress.verdict?.decision === 'refund'
  const transfer = overruled
    ? amend(given, { verdict: undefined, cancel: given.progress.cancel ?? 'refused' }, now)
    : given
  const { verdict } = transfer.progress
  if (before.state === 'unsent' && isStatus(answer)) return { transfer: amend(transfer, { dueAt: dueNow }, now) }
  // This reply answers no question that is still open, so the due time stays, for instance that of a recall.
  if (!asked || isStale) return { transfer }
  if (verdict && !isRateLimited(answer)) return byVerdict(transfer, attempt, now)

  const maySubmit = attempt.state !== 'accepted' && !submissionsAreOver(transfer.progress, policy)
  const isHeld = mustBeLifted(block) && !verdict && (block.isSilent || (maySubmit && wantsSubmission(reply)))
  const wait = isHeld ? waitWhileBlocked(transfer, block, now) : waitAfterReply(transfer, reply, maySubmit, context)
  return { transfer: amend(asked === 'recall' && isPending ? tooLate(transfer, now) : transfer, wait, now) }
}

const wantsSubmission = ({ answer }: Reply): boolean => answer.kind === 'not_found' || answer.kind === 'try_later'
