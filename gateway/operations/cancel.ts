import { fairShare } from '../platform/fair-share.ts'
import { oneByOne } from '../platform/one-by-one.ts'
import { type Action, audit } from '../records/audit.ts'
import { isHalted } from '../records/cases.ts'
import { findForeignPayments } from '../records/settlements.ts'
import { loadTransfers, lockTransfers } from '../records/transfers/store.ts'
import { atOnce, type Transfer } from '../records/transfers/transfer.ts'
import { withCommit } from '../saga/commit.ts'
import type { DriveServices } from '../saga/drive.ts'
import { askNow } from '../saga/drive.ts'
import { bookByProvider } from '../saga/payout/book.ts'
import { isAtPayout } from '../saga/payout/decide.ts'
import { amend } from '../saga/progress.ts'
import { bulkSizeMin } from '../saga/queues.ts'
import { cancelled, sequencesOf } from '../saga/step.ts'
import { transition } from '../saga/transition.ts'
import { type Caller, tenantOf } from './callers.ts'
import { pastCancelWindow } from './cancel-window.ts'
import { booksKnowTheChain } from './resume.ts'
import type { Services } from './services.ts'

/** `pending`: the rail has not answered the recall, or the gateway is halted. The saga goes on with it. */
export type CancelAnswer = 'will_unwind' | 'too_late' | 'window_closed' | 'pending'

export type CancelServices = DriveServices & Pick<Services, 'intake'>

/** Cancels of one batch that overlapped would each recall every payout, and overtake each other's commits. */
const afterEarlierCancels = oneByOne()
/** A large batch is read without a pause, so the process reads one at a time. */
const readInTurn = fairShare(1)

/** Cancels what can be cancelled, and answers for each transfer, in order of sequence. A bound key has less time. */
export function cancelTransfers(
  services: CancelServices,
  sequences: number[],
  action: Action,
  boundTo: Caller['boundTo'] = null,
): Promise<CancelAnswer[]> {
  const isBulk = sequences.length >= bulkSizeMin
  const isBySender = boundTo !== null
  const holder = tenantOf({ boundTo, keyId: action.actor.keyId ?? '' })
  const inTurn = <Value>(work: () => Promise<Value>): Promise<Value> => (isBulk ? readInTurn(holder, 1, work) : work())

  async function cancel(): Promise<CancelAnswer[]> {
    const knowsChain = (await isHalted(services.db)) && (await booksKnowTheChain(services))
    const { recalls, closed } = await inTurn(() => mark(services, sequences, action, { isBySender, knowsChain }))
    await askNow(services, recalls, isBulk ? services.intake.singles.letPass : undefined)
    const transfers = await inTurn(() => loadTransfers(services.db, sequences))
    return transfers.map((transfer) => (closed.has(transfer.sequence) ? 'window_closed' : answerFor(transfer)))
  }
  return isBulk ? afterEarlierCancels(action.subject, cancel) : cancel()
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
    // A lost copy of the database may have paid whatever the chain has settled, so only the provider can say.
    const isUnsure = ({ id }: Transfer): boolean => paidAlready.has(id) || (halted && !knowsChain)
    await audit(tx, [action], now)
    await save(early.map((transfer) => (isUnsure(transfer) ? requestCancel(transfer, now) : callOff(transfer, now))))

    const settled = open.filter(({ progress }) => isAtPayout(progress))
    const moved = await bookByProvider(settled, { kind: 'cancel' }, services, commit)
    const recalls = (await save(moved.map(({ transfer }) => transfer))).filter(
      ({ progress }) => isAtPayout(progress) && progress.cancel === 'requested',
    )
    return { recalls: halted ? [] : sequencesOf(recalls), closed }
  })
}

const isCancellable = ({ progress: { status, failure, cancel } }: Transfer): boolean =>
  (status === 'processing' || status === 'in_review') && !failure && cancel !== 'refused'

/** For a transfer that is not settled. Every change raises the revision, so a step that read it before cannot sign for it. */
export function callOff(transfer: Transfer, now: Date, refusal = cancelled): Transfer {
  const { step, status, settlement, failedSettlements, dueAt } = transfer.progress
  const change = { cancel: 'requested' as const, failure: { step, ...refusal.reason }, dueAt: dueAt && atOnce }
  const marked = amend(transfer, change, now, refusal === cancelled ? 'cancelled' : undefined)
  // A settlement that has a nonce is followed to its end and booked before anything unwinds.
  // After one that reverted, the vault is asked first, in case something else has paid this transfer.
  if (settlement === null && !failedSettlements) return transition(marked, refusal, now)
  return status === 'in_review' ? amend(marked, { status: 'processing' }, now, 'resumed') : marked
}

/** The saga acts on it once it has asked the vault and the provider. */
function requestCancel(transfer: Transfer, now: Date): Transfer {
  const { cancel, settlement } = transfer.progress
  const dueAt = settlement === null ? atOnce : null
  return amend(transfer, { cancel: 'requested', dueAt }, now, cancel ? undefined : 'cancel_requested')
}

function answerFor({ progress: { status, failure, cancel } }: Transfer): CancelAnswer {
  if (status === 'completed' || status === 'returned') return 'too_late'
  if (failure) return 'will_unwind'
  return cancel === 'refused' ? 'too_late' : 'pending'
}
