// How long a payout waits before the saga looks at it again.
import { dayMs, hourMs, minuteMs } from '../../platform/calendar.ts'
import { dueNow, type Progress, type Transfer, type WaitCause } from '../../records/transfers/transfer.ts'
import { blockedForMaxMs, isBlockCause } from '../gate.ts'
import { backOff } from '../progress.ts'
import { isTurnedAway, type Reply } from './answers.ts'
import { countedFailures } from './attempt.ts'

type Wait = Pick<Progress, 'dueAt' | 'retry'>

const unknownWaitMaxMs = minuteMs
/** A payout that is days away is still looked at this often, in case it is rejected early. */
const pendingWaitMaxMs = hourMs
/** Five times as long after each further attempt that counts. */
const attemptWaitFirstMs = 1_000

/** What a provider asks for is kept to, within reason. */
export const askedForMs = (retryAfterMs = 0): number => Math.ceil(Math.min(retryAfterMs, dayMs)) || 0

export function waitAfterFailure({ progress }: Transfer, retryAfterMs: number | undefined, now: Date): Wait {
  const counted = countedFailures(progress.attempts)
  const backOffMs = attemptWaitFirstMs * (progress.attempts.at(-1)?.isNotCounted ? 1 : 5 ** (counted - 1))
  return {
    dueAt: now.getTime() + (askedForMs(retryAfterMs) || Math.min(backOffMs, pendingWaitMaxMs)),
    retry: { tries: 0, since: now.getTime(), cause: 'attempt_failed' },
  }
}

/** After a reply that closes nothing. */
export function waitAfterReply(
  transfer: Transfer,
  { asked, answer }: Reply,
  maySubmit: boolean,
  { now, pendingWaitFirstMs }: { now: Date; pendingWaitFirstMs?: number },
): Wait {
  const nowMs = now.getTime()
  if (answer.kind === 'pending') {
    const expectedAt = answer.expectedAt instanceof Date ? answer.expectedAt.getTime() : 0
    if (expectedAt <= nowMs) return backOff(transfer, now, unknownWaitMaxMs, 'pending', pendingWaitFirstMs)
    return {
      dueAt: Math.min(expectedAt, nowMs + pendingWaitMaxMs),
      retry: { tries: 0, since: expectedAt, cause: 'pending' },
    }
  }
  // The provider has nothing under a key that we meant to send, and the wait before this question was the back-off.
  if (maySubmit && asked === 'status' && isTurnedAway(answer))
    return { dueAt: dueNow, retry: retryFor('turned_away', transfer, now) }
  if (answer.kind !== 'try_later') return backOff(transfer, now, unknownWaitMaxMs, 'no_answer')

  const cause = answer.code === 'limit_reached' ? 'limit_reached' : 'turned_away'
  const { dueAt, retry } = backOff(transfer, now, unknownWaitMaxMs, cause)
  return { dueAt: Math.max(dueAt, nowMs + askedForMs(answer.retryAfterMs)), retry }
}

/** The task that makes the next file takes the payout, so this due time is only a safeguard. */
export const waitForFile = (transfer: Transfer, now: Date): Wait => ({
  dueAt: now.getTime() + blockedForMaxMs,
  retry: retryFor('next_file', transfer, now),
})

/** A file is made by a task, and a task is not retried. So its payouts are due again soon, in case the process dies. */
export const whileFiling = (now: Date): number => now.getTime() + 10_000

const retryFor = (cause: WaitCause, { progress: { retry } }: Transfer, now: Date): Wait['retry'] =>
  retry && !isBlockCause(retry.cause) ? { ...retry, cause } : { tries: 0, since: now.getTime(), cause }
