import { type Action, audit } from '../access/audit.ts'
import { isHalted } from '../cases/cases.ts'
import type { Gateway } from '../gateway.ts'
import { commit } from '../saga/commit.ts'
import { drive } from '../saga/drive.ts'
import { cancelled } from '../saga/step.ts'
import { amend, transition } from '../saga/transition.ts'
import { findForeignPayments } from '../treasury/foreign-payments.ts'
import { halted } from './admit.ts'
import { loadTransfers, lockTransfers } from './store.ts'
import { atOnce, type Transfer } from './transfer.ts'

/** `pending`: the rail has not answered the recall, which the saga goes on asking for. */
export type CancelAnswer = 'will_unwind' | 'too_late' | 'pending'

/** Cancels what can be cancelled, and answers for each transfer, in order of sequence. */
export async function cancelTransfers(gateway: Gateway, sequences: number[], action: Action): Promise<CancelAnswer[]> {
  const flagged = await commit(gateway, async ({ tx, now, save }) => {
    const transfers = await lockTransfers(tx, sequences)
    if (await isHalted(tx)) throw halted()
    const paidAlready = await findForeignPayments(tx, transfers)
    const open = transfers.filter(isCancellable)
    const late = open.filter((transfer) => paidAlready.has(transfer.id) && transfer.progress.step !== 'payout')
    await audit(tx, [action], now)
    return save(open.map((transfer) => (late.includes(transfer) ? tooLate(transfer, now) : flag(transfer, now))))
  })

  // Each has a job already. Running them here as well is what lets this request report the rail's answer.
  const recalls = flagged.filter(({ progress }) => progress.payoutIntent).map((transfer) => transfer.sequence)
  if (recalls.length > 0) await drive(gateway, [{ cohort: recalls, dueAt: atOnce }])
  return (await loadTransfers(gateway.db, sequences)).map(answerFor)
}

const isCancellable = ({ progress: { status, remarks } }: Transfer): boolean =>
  (status === 'processing' || status === 'in_review') &&
  !remarks.failure &&
  remarks.cancel !== 'refused' &&
  !remarks.verdict

/** Every change raises the revision, so a step that read the transfer before this cannot sign or submit for it. */
function flag(transfer: Transfer, now: Date): Transfer {
  const { step, settlement, payoutIntent, remarks, dueAt } = transfer.progress
  const happening = remarks.cancel ? undefined : 'cancelled'
  if (payoutIntent)
    return amend(transfer, { dueAt: atOnce, remarks: { ...remarks, cancel: 'requested' } }, now, happening)

  const failure = { step, ...cancelled.reason }
  const change = { remarks: { ...remarks, cancel: 'requested' as const, failure }, dueAt: dueAt && atOnce }
  const marked = amend(transfer, change, now, happening)
  // A settlement that has a nonce is followed to its end and booked before anything unwinds.
  // After one that reverted, the vault is asked first, in case something else has paid this transfer.
  const mayBeOnChain = settlement !== null || remarks.failedSettlements !== undefined
  return mayBeOnChain ? marked : transition(marked, cancelled, now)
}

const tooLate = (transfer: Transfer, now: Date): Transfer =>
  amend(transfer, { remarks: { ...transfer.progress.remarks, cancel: 'refused' } }, now)

function answerFor({ progress: { status, remarks } }: Transfer): CancelAnswer {
  if (status === 'completed' || status === 'returned') return 'too_late'
  if (remarks.failure) return 'will_unwind'
  return remarks.cancel === 'refused' ? 'too_late' : 'pending'
}
