import assert from 'node:assert/strict'
import type { RailAnswer, RejectionCode } from '../../../rails/index.ts'
import type { NewCase } from '../../records/cases.ts'
import type { Progress } from '../../records/transfers/transfer.ts'
import { atOnce, type Transfer } from '../../records/transfers/transfer.ts'
import { askAgain } from '../progress.ts'
import type { Policy } from '../settings.ts'
import { cancelled, type Outcome, refused } from '../step.ts'
import type { RailReply } from './ask-rail.ts'
import { nextPayoutState } from './state.ts'

const unknownWaitMaxMs = 60_000
/** A payout that is days away is still looked at this often, in case it is rejected early. */
const pendingWaitMaxMs = 60 * 60_000

export const rejectionMessages: Record<RejectionCode, string> = {
  account_closed: 'The recipient’s account is closed.',
  account_blocked: 'The recipient’s account cannot take payments.',
  invalid_account: 'The recipient’s account does not exist.',
  name_mismatch: 'The recipient’s name does not match the account.',
  amount_out_of_range: 'The rail does not pay this amount.',
  other: 'The rail refused the payout.',
  recipient_deceased: 'The account’s holder has died.',
}

/** What a rail's answer means for a transfer. Only a key that is closed for good, or an operator's word, unwinds it. */
export function judgePayout(transfer: Transfer, { asked, answer }: RailReply, now: Date): Outcome {
  if (asked === 'nothing') return { kind: 'waiting', until: atOnce }
  const { progress } = transfer
  const payout = nextPayoutState(progress.payout, answer, progress)
  const record = { payout }

  switch (payout.kind) {
    case 'paid':
    case 'returned':
      return { kind: 'done', record: { payout, ...withCancelVoid(progress) } }
    case 'rejected':
      return { ...(progress.cancel === 'requested' ? cancelled : refusalFor(answer)), record }
    case 'recalled':
    case 'abandoned':
      return { ...(progress.verdict ? refundedByOperator : cancelled), record }
  }
  if (progress.payout.kind === 'unsent' && payout.kind !== 'unsent') {
    return { kind: 'waiting', until: atOnce, event: 'submitted', record }
  }

  const isRecallRefused = asked === 'recall' && answer.kind === 'pending'
  const wait = waitFor(transfer, answer, now)
  return { ...wait, record: { payout, ...(isRecallRefused && withCancelVoid(progress)), ...wait.record } }
}

function waitFor(transfer: Transfer, answer: RailAnswer, now: Date): Outcome & { kind: 'waiting' } {
  const expectedAt = (answer.kind === 'pending' && answer.expectedAt?.getTime()) || 0
  if (expectedAt <= now.getTime()) return askAgain(transfer, now, unknownWaitMaxMs)
  const until = Math.min(expectedAt, now.getTime() + pendingWaitMaxMs)
  return { kind: 'waiting', until, record: { retry: { tries: 0, since: expectedAt } } }
}

function refusalFor(answer: RailAnswer): Outcome {
  assert(answer.kind === 'rejected')
  return refused(answer.code, rejectionMessages[answer.code] ?? 'The rail refused the payout.', answer.nativeCode)
}

export function stuckPayoutCase(transfer: Transfer, { answer }: RailReply, now: Date, policy: Policy): NewCase[] {
  const { retry } = transfer.progress
  if (!retry || now.getTime() - retry.since < policy.payoutStuckAfterMs) return []
  const since = new Date(retry.since).toISOString()
  const summary = `${transfer.rail} has given no final answer since ${since}. Ask the provider what became of the payout.`
  const evidence = { rail: transfer.rail, since, tries: retry.tries, last_answer: answer }
  return [{ kind: 'payout_stuck', transferId: transfer.id, summary, evidence }]
}

const refundedByOperator = refused(
  'payout_failed',
  'The provider confirmed that the payout was not made and will not be.',
)

/** A cancel that the rail did not honour is void. */
const withCancelVoid = ({ cancel }: Progress): Partial<Progress> =>
  cancel ? { cancel: 'refused', failure: undefined } : {}
