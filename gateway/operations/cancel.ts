import { setTimeout as sleep } from 'node:timers/promises'
import { type Action, audit } from '../records/audit.ts'
import { isHalted } from '../records/cases.ts'
import { findForeignPayments } from '../records/settlements.ts'
import { isAnyDueNow, loadTransfers, lockTransfers } from '../records/transfers/store.ts'
import { dueNow, type Transfer } from '../records/transfers/transfer.ts'
import { withCommit } from '../saga/commit.ts'
import type { DriveServices } from '../saga/drive.ts'
import { bookByProvider } from '../saga/payout/book.ts'
import { isAtPayout } from '../saga/payout/decide.ts'
import { amend } from '../saga/progress.ts'
import { cancelled, sequencesOf } from '../saga/step.ts'
import { transition } from '../saga/transition.ts'
import type { Caller } from './callers.ts'
import { pastCancelWindow } from './cancel-window.ts'
import { booksKnowTheChain } from './resume.ts'

/** `pending`: the rail has not answered the recall, or the gateway is halted. The saga goes on with it. */
export type CancelAnswer = 'will_unwind' | 'too_late' | 'window_closed' | 'pending'

export type CancelServices = DriveServices

const recallCheckEveryMs = 25

/** Cancels what can be cancelled, and answers for each transfer, in order of sequence. A bound key has less time. */
export async function cancelTransfers(
  services: CancelServices,
  sequences: number[],
  action: Action,
  boundTo: Caller['boundTo'] = null,
): Promise<CancelAnswer[]> {
  const { db, closing, settings } = services
  const knowsChain = (await isHalted(db)) && (await booksKnowTheChain(services))
  const { recalls, closed } = await mark(services, sequences, action, { isBySender: boundTo !== null, knowsChain })

  // The workers recall the payouts. Waiting a little for them lets the answer say what the provider did.
  const deadline = performance.now() + settings.recallWaitMs
  while (recalls.length > 0 && !closing.aborted && performance.now() < deadline && (await isAnyDueNow(db, recalls)))
    await sleep(recallCheckEveryMs)
  const transfers = await loadTransfers(db, sequences)
  return transfers.map((transfer) => (closed.has(transfer.sequence) ? 'window_closed' : answerFor(transfer)))
}

/** Marks them all in one commit. Gives those whose provider must be asked, and those that the sender is too late for. */
function mark(
  services: DriveServices,
  sequences: number[],
  action: Action,
  { isBySender, knowsChain }: { isBySender: boolean; knowsChain: boolean },
): Promise<{ recalls: number[]; closed: Set<number> }> {
  return withCommit(services, async (commit) => {
    const { tx, now, save } = commit
    const cancellable = (await lockTransfers(tx, sequences)).filter(isCancellable)
    const halted = await isHalted(tx)
    const closed = isBySender ? await pastCancelWindow(tx, cancellable, services.settings, now) : new Set<number>()
    const open = cancellable.filter(({ sequence }) => !closed.has(sequence))
    const early = open.filter(({ progress }) => !isAtPayout(progress))
    const paidAlready = await findForeignPayments(tx, early)
    // After a restore, a transfer that the chain has settled may have been paid out too, and only its provider can say.
    const isUnsure = ({ id }: Transfer): boolean => paidAlready.has(id) || (halted && !knowsChain)
    await audit(tx, [action], now)
    await save(
      early.map((transfer) => (isUnsure(transfer) ? requestCancel(transfer, now) : cancelUnsettled(transfer, now))),
    )

    const settled = open.filter(({ progress }) => isAtPayout(progress))
    // A second cancel would make the reply to the first one's recall stale, and have the provider asked twice.
    const unasked = settled.filter((transfer) => !isBeingRecalled(transfer))
    const moved = await bookByProvider(unasked, { kind: 'cancel' }, services, commit)
    const saved = moved.map(({ transfer }) => transfer)
    await save(saved)
    return { recalls: halted ? [] : sequencesOf([...settled, ...saved].filter(isBeingRecalled)), closed }
  })
}

const isBeingRecalled = ({ progress }: Transfer): boolean =>
  isAtPayout(progress) && progress.cancel === 'requested' && progress.dueAt === dueNow

const isCancellable = ({ progress: { status, failure, cancel } }: Transfer): boolean =>
  (status === 'processing' || status === 'in_review') && !failure && cancel !== 'refused'

/** For a transfer that is not settled. Every change raises the revision, so a step that read it before cannot sign for it. */
export function cancelUnsettled(transfer: Transfer, now: Date, refusal = cancelled): Transfer {
  const { step, status, settlement, failedSettlements, dueAt } = transfer.progress
  const change = { cancel: 'requested' as const, failure: { step, ...refusal.reason }, dueAt: dueAt && dueNow }
  const marked = amend(transfer, change, now, refusal === cancelled ? 'cancelled' : undefined)
  // A settlement that has a nonce is followed to its end and booked before anything unwinds.
  // After one that reverted, the vault is asked first, in case something else has paid this transfer.
  if (settlement === null && !failedSettlements) return transition(marked, refusal, now)
  return status === 'in_review' ? amend(marked, { status: 'processing' }, now, 'resumed') : marked
}

/** The saga acts on it once it has asked the vault and the provider. */
function requestCancel(transfer: Transfer, now: Date): Transfer {
  const { cancel, settlement } = transfer.progress
  const dueAt = settlement === null ? dueNow : null
  return amend(transfer, { cancel: 'requested', dueAt }, now, cancel ? undefined : 'cancel_requested')
}

export function answerFor({ progress: { status, failure, cancel } }: Transfer): CancelAnswer {
  if (status === 'completed' || status === 'returned') return 'too_late'
  if (failure) return 'will_unwind'
  return cancel === 'refused' ? 'too_late' : 'pending'
}
