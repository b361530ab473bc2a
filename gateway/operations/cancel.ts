import { type Action, audit } from '../records/audit.ts'
import { isHalted } from '../records/cases.ts'
import { findForeignPayments } from '../records/settlements.ts'
import { loadTransfers, lockTransfers } from '../records/transfers/store.ts'
import { atOnce, type Transfer } from '../records/transfers/transfer.ts'
import { withCommit } from '../saga/commit.ts'
import type { DriveServices } from '../saga/drive.ts'
import { askNow } from '../saga/drive.ts'
import { amend } from '../saga/progress.ts'
import type { Providers } from '../saga/providers.ts'
import { cancelled, sequencesOf } from '../saga/step.ts'
import { transition } from '../saga/transition.ts'
import { halted } from './admit.ts'

/** `pending`: the rail has not answered the recall, which the saga goes on asking for. */
export type CancelAnswer = 'will_unwind' | 'too_late' | 'pending'

/** Cancels what can be cancelled, and answers for each transfer, in order of sequence. */
export async function cancelTransfers(
  services: DriveServices,
  sequences: number[],
  action: Action,
): Promise<CancelAnswer[]> {
  const flagged = await withCommit(services, async ({ tx, now, save }) => {
    const transfers = await lockTransfers(tx, sequences)
    if (await isHalted(tx)) throw halted()
    const paidAlready = await findForeignPayments(tx, transfers)
    const open = transfers.filter(isCancellable)
    const isLate = (transfer: Transfer): boolean =>
      transfer.progress.step === 'payout'
        ? cannotBeRecalled(transfer, services.providers)
        : paidAlready.has(transfer.id)
    await audit(tx, [action], now)
    return save(open.map((transfer) => (isLate(transfer) ? tooLate(transfer, now) : flag(transfer, now))))
  })

  const recalls = flagged.filter(({ progress }) => progress.payout.kind !== 'unsent' && progress.cancel === 'requested')
  await askNow(services, sequencesOf(recalls))
  return (await loadTransfers(services.db, sequences)).map(answerFor)
}

const isCancellable = ({ progress: { status, failure, cancel, verdict } }: Transfer): boolean =>
  (status === 'processing' || status === 'in_review') && !failure && cancel !== 'refused' && !verdict

/** Every change raises the revision, so a step that read the transfer before this cannot sign or submit for it. */
function flag(transfer: Transfer, now: Date): Transfer {
  const { step, settlement, failedSettlements, payout, cancel, dueAt } = transfer.progress
  const event = cancel ? undefined : 'cancelled'
  if (payout.kind !== 'unsent') return amend(transfer, { dueAt: atOnce, cancel: 'requested' }, now, event)

  const failure = { step, ...cancelled.reason }
  const change = { cancel: 'requested' as const, failure, dueAt: dueAt && atOnce }
  const marked = amend(transfer, change, now, event)
  // A settlement that has a nonce is followed to its end and booked before anything unwinds.
  // After one that reverted, the vault is asked first, in case something else has paid this transfer.
  const mayBeOnChain = settlement !== null || failedSettlements !== undefined
  return mayBeOnChain ? marked : transition(marked, cancelled, now)
}

const tooLate = (transfer: Transfer, now: Date): Transfer => amend(transfer, { cancel: 'refused' }, now)

function answerFor({ progress: { status, failure, cancel } }: Transfer): CancelAnswer {
  if (status === 'completed' || status === 'returned') return 'too_late'
  if (failure) return 'will_unwind'
  return cancel === 'refused' ? 'too_late' : 'pending'
}

function cannotBeRecalled({ rail, provider, progress: { payout } }: Transfer, providers: Providers): boolean {
  const isWithProvider = payout.kind === 'sending' || payout.kind === 'accepted'
  return payout.kind === 'conflict' || (isWithProvider && !providers.find(rail, provider)?.adapter.recall)
}
