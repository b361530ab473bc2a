import type { RailAnswer, RejectionCode } from '../../../rails/index.ts'
import { dayMs } from '../../platform/calendar.ts'
import type { Progress, Retry } from '../../records/transfers/transfer.ts'
import { atOnce, type Transfer } from '../../records/transfers/transfer.ts'
import { askAgain } from '../progress.ts'
import type { Policy } from '../settings.ts'
import { cancelled, type Outcome, refused } from '../step.ts'
import type { Stop } from '../stoppages.ts'
import { stopped } from '../stoppages.ts'
import { isFailure, isTurnedAway } from './answers.ts'
import type { RailReply } from './ask-rail.ts'
import { instructionsOf, nextPayoutState } from './state.ts'

const unknownWaitMaxMs = 60_000
/** A payout that is days away is still looked at this often, in case it is rejected early. */
const pendingWaitMaxMs = 60 * 60_000

const retryAfterMaxMs = dayMs
/** Five times as long after each further attempt. */
const attemptWaitFirstMs = 1_000

export const rejectionMessages: Record<RejectionCode, string> = {
  account_closed: 'The recipient’s account is closed.',
  account_blocked: 'The recipient’s account cannot take payments.',
  invalid_account: 'The recipient’s account does not exist.',
  name_mismatch: 'The recipient’s name does not match the account.',
  amount_out_of_range: 'The rail does not pay this amount.',
  other: 'The rail refused the payout.',
  recipient_deceased: 'The account’s holder has died.',
}

export interface Circumstances {
  now: Date
  policy: Pick<Policy, 'payoutAttemptsMax'>
  stop: Stop | undefined
  /** How long a pending payout is left before it is first asked about, where that is not the usual. */
  pendingWaitFirstMs?: number
}

type Wait = Outcome & { kind: 'waiting' }

/** What a reply means for a transfer. Only a key that is closed for good, or an operator's word, unwinds it. */
export function judgePayout(transfer: Transfer, { asked, answer }: RailReply, circumstances: Circumstances): Outcome {
  const { progress } = transfer
  const { now, policy, stop } = circumstances
  if (asked === 'nothing' && progress.payout.kind !== 'conflict') {
    return stop && !stop.mayAsk && !progress.verdict
      ? stopped(transfer, stop, now)
      : { kind: 'waiting', until: now.getTime() + 1 }
  }
  const payout = nextPayoutState(progress.payout, answer, instructionsOf(progress, policy))
  const record = { payout }

  switch (payout.kind) {
    case 'paid':
    case 'returned':
      return { kind: 'done', record: { payout, ...withCancelVoid(progress) } }
    case 'rejected':
      return { ...(progress.cancel === 'requested' ? cancelled : refusalFor(answer, progress)), record }
    case 'recalled':
    case 'abandoned':
      return { ...(progress.verdict ? refundedByOperator : cancelled), record }
    case 'conflict': {
      const retry = progress.retry ?? { tries: 0, since: now.getTime(), cause: 'no_answer' }
      return {
        kind: 'waiting',
        until: null,
        record: { payout, retry, verdict: undefined, ...withCancelVoid(progress) },
      }
    }
  }
  if (answer.kind === 'failed') return afterFailure(progress, answer, circumstances)

  const change = { payout, ...(answer.kind === 'pending' && { verdict: undefined }) }
  // A restored database has just learned of an intent that it had forgotten.
  if (payout.kind === 'accepted' && (progress.payout.kind === 'unsent' || progress.payout.kind === 'failed')) {
    return { kind: 'waiting', until: atOnce, event: 'submitted', record: change }
  }
  // Whatever it is waiting for now, such as a recall, is still due when it was.
  if (asked === 'told') return { kind: 'waiting', until: progress.dueAt, record: change }

  // Any answer to a recall but `recalled` is the key's state, and the payout goes on.
  const isRecallRefused = asked === 'recall' && (answer.kind === 'pending' || isTurnedAway(answer))
  const wait = waitAfter(transfer, answer, circumstances)
  return { ...wait, record: { ...change, ...(isRecallRefused && withCancelVoid(progress)), ...wait.record } }
}

function afterFailure(
  progress: Progress,
  answer: RailAnswer & { kind: 'failed' },
  { now, policy, stop }: Circumstances,
): Wait {
  const { code, nativeCode, retryAfterMs } = answer
  const isExcused = (answer.isOutage || stop?.cause === 'rail_down') && isFailure(answer)
  const failedAttempts = [...(progress.failedAttempts ?? []), { code, nativeCode, ...(isExcused && { isExcused }) }]
  // The provider's word that it did not pay outranks an operator's that it did.
  const verdict = progress.verdict?.decision === 'refund' ? progress.verdict : undefined
  const { isOutOfAttempts } = instructionsOf({ ...progress, failedAttempts }, policy)
  const backOffMs = attemptWaitFirstMs * (isExcused ? 1 : 5 ** (failedAttempts.length - 1))
  const waitMs = retryAfterMs ? Math.min(retryAfterMs, retryAfterMaxMs) : Math.min(backOffMs, pendingWaitMaxMs)
  const until =
    isOutOfAttempts || verdict || progress.cancel === 'requested' ? atOnce : now.getTime() + Math.ceil(waitMs)
  const retry = { tries: 0, since: now.getTime(), cause: 'attempt_failed' } as const
  return {
    kind: 'waiting',
    until,
    event: 'attempt_failed',
    record: { payout: { kind: 'failed' }, failedAttempts, verdict, retry },
  }
}

function waitAfter(transfer: Transfer, answer: RailAnswer, { now, stop, pendingWaitFirstMs }: Circumstances): Wait {
  const nowMs = now.getTime()
  if (answer.kind === 'pending') {
    const expectedAt = answer.expectedAt instanceof Date ? answer.expectedAt.getTime() : 0
    if (expectedAt > nowMs) {
      const retry = { tries: 0, since: expectedAt, cause: 'pending' } as const
      return { kind: 'waiting', until: Math.min(expectedAt, nowMs + pendingWaitMaxMs), record: { retry } }
    }
    return askAgain(transfer, now, unknownWaitMaxMs, 'pending', pendingWaitFirstMs)
  }

  const awaitsSubmission = isTurnedAway(answer) && transfer.progress.payout.kind === 'sending'
  const isStopped = stop && (!stop.mayAsk || awaitsSubmission) && !transfer.progress.verdict
  const wait = isStopped
    ? stopped(transfer, stop, now)
    : askAgain(transfer, now, unknownWaitMaxMs, answer.kind === 'try_later' ? answer.code : 'no_answer')
  const askedForMs = (answer.kind === 'try_later' && Math.min(answer.retryAfterMs ?? 0, retryAfterMaxMs)) || 0
  const retry = { ...(wait.record?.retry as Retry), ...(isFailure(answer) && { hasFailed: true as const }) }
  return { kind: 'waiting', until: Math.max(wait.until ?? 0, Math.ceil(nowMs + askedForMs)), record: { retry } }
}

function refusalFor(answer: RailAnswer, { failedAttempts = [] }: Progress): Outcome {
  if (answer.kind === 'rejected')
    return refused(answer.code, rejectionMessages[answer.code] ?? rejectionMessages.other, answer.nativeCode)
  const last = failedAttempts.at(-1)
  const cause = last?.code === 'limit_reached' ? ' The recipient’s account is at its limit.' : ''
  return refused(
    'payout_failed',
    `The provider could not make the payment, in ${failedAttempts.length} attempts.${cause}`,
    last?.nativeCode,
  )
}

const refundedByOperator = refused(
  'payout_failed',
  'The provider confirmed that the payout was not made and will not be.',
)

/** A cancel that the rail did not honour is void. */
const withCancelVoid = ({ cancel }: Progress): Partial<Progress> =>
  cancel ? { cancel: 'refused', failure: undefined } : {}
