import type { RejectionCode } from '../../rails/index.ts'
import type { NewCase } from '../cases/cases.ts'
import type { Policy } from '../settings.ts'
import { atOnce, type Remarks, type Transfer } from '../transfers/transfer.ts'
import type { Heard } from './ask-rail.ts'
import { cancelled, type Outcome, refused } from './step.ts'
import { askAgain } from './transition.ts'

const unknownWaitMaxMs = 60_000
/** A payout that is days away is still looked at this often, in case it is rejected early. */
const pendingWaitMaxMs = 60 * 60_000

export const rejectionMessages: Record<RejectionCode, string> = {
  account_closed: 'The recipient’s account is closed.',
  account_blocked: 'The recipient’s account cannot take payments.',
  invalid_account: 'The recipient’s account does not exist.',
  name_mismatch: 'The recipient’s name does not match the account.',
  amount_out_of_range: 'The rail does not pay this amount.',
  recipient_deceased: 'The account’s holder has died.',
}

/** What a rail's answer means for a transfer. Only a key that is closed for good, or an operator's word, unwinds it. */
export function judgePayout(transfer: Transfer, { asked, answer }: Heard, now: Date): Outcome {
  const { payoutIntent, remarks } = transfer.progress
  if (asked === 'nothing') return { kind: 'waiting', until: atOnce }

  switch (answer.kind) {
    case 'paid':
    case 'returned':
      return { kind: 'done', record: { receipt: answer.receipt, payoutIntent: true, remarks: goingOn(remarks) } }
    case 'rejected':
      if (remarks.cancel === 'requested') return cancelled
      return refused(answer.code, rejectionMessages[answer.code] ?? 'The rail refused the payout.', answer.nativeCode)
    case 'recalled':
      return remarks.verdict ? refundedByOperator : cancelled
  }

  if (remarks.verdict?.decision === 'refund') return refundedByOperator
  if (remarks.verdict?.decision === 'paid') {
    return { kind: 'done', record: { receipt: remarks.verdict.receipt, remarks: goingOn(remarks) } }
  }
  if (!payoutIntent && answer.kind === 'not_found') return cancelled
  if (!payoutIntent && (answer.kind === 'pending' || answer.kind === 'try_later')) {
    return { kind: 'waiting', until: atOnce, happening: 'submitted', record: { payoutIntent: true } }
  }
  if (answer.kind !== 'pending') return askAgain(transfer, now, unknownWaitMaxMs)

  // Still pending after a recall means that the recall was refused.
  const pending = asked === 'recall' ? goingOn(remarks) : remarks
  const expectedAt = answer.expectedAt?.getTime() ?? 0
  if (expectedAt <= now.getTime()) {
    return askAgain({ ...transfer, progress: { ...transfer.progress, remarks: pending } }, now, unknownWaitMaxMs)
  }
  const until = Math.min(expectedAt, now.getTime() + pendingWaitMaxMs)
  return { kind: 'waiting', until, record: { remarks: { ...pending, waiting: { tries: 0, since: expectedAt } } } }
}

export function stuckPayoutCase(transfer: Transfer, { answer }: Heard, now: Date, policy: Policy): NewCase[] {
  const { waiting } = transfer.progress.remarks
  if (!waiting || now.getTime() - waiting.since < policy.payoutStuckAfterMs) return []
  const since = new Date(waiting.since).toISOString()
  const summary = `${transfer.rail} has given no final answer since ${since}. Ask the provider what became of the payout.`
  const evidence = { rail: transfer.rail, since, tries: waiting.tries, last_answer: answer }
  return [{ kind: 'payout_stuck', transferId: transfer.id, summary, evidence }]
}

const refundedByOperator = refused(
  'payout_failed',
  'The provider confirmed that the payout was not made and will not be.',
)

/** A cancel that the rail did not honour is void. */
function goingOn({ failure: _void, ...remarks }: Remarks): Remarks {
  return remarks.cancel ? { ...remarks, cancel: 'refused' } : remarks
}
