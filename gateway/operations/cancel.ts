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
import { amend } from '../saga/progress.ts'
import type { Providers } from '../saga/providers.ts'
import { bulkSizeMin } from '../saga/queues.ts'
import { cancelled, sequencesOf } from '../saga/step.ts'
import { transition } from '../saga/transition.ts'
import { type Caller, holderOf } from './callers.ts'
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
  const holder = holderOf({ boundTo, keyId: action.actor.keyId ?? '' })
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
  return withCommit(services, async ({ tx, now, save }) => {
    const transfers = await lockTransfers(tx, sequences)
    const halted = await isHalted(tx)
    const paidAlready = await findForeignPayments(tx, transfers)
    const cancellable = transfers.filter(isCancellable)
    const closed = isBySender ? await pastCancelWindow(tx, cancellable, services.settings, now) : new Set<number>()
    const open = cancellable.filter(({ sequence }) => !closed.has(sequence))
    function decide(transfer: Transfer): Transfer {
      const { step, payout, cancel } = transfer.progress
      const isSettled = step === 'payout' || paidAlready.has(transfer.id)
      // A lost copy of the database may have paid whatever the chain has settled, so only the provider can say.
      const wasNoted = cancel === 'requested' && payout.kind === 'unsent' && isSettled
      if (wasNoted || (halted && (isSettled || !knowsChain))) return noteWish(transfer, now)
      const isLate = step === 'payout' ? cannotBeRecalled(transfer, services.providers) : isSettled
      return isLate ? tooLate(transfer, now) : callOff(transfer, now)
    }
    await audit(tx, [action], now)
    const saved = await save(open.map(decide))
    const recalls = saved.filter(({ progress }) => progress.payout.kind !== 'unsent' && progress.cancel === 'requested')
    return { recalls: halted ? [] : sequencesOf(recalls), closed }
  })
}

const isCancellable = ({ progress: { status, failure, cancel, verdict } }: Transfer): boolean =>
  (status === 'processing' || status === 'in_review') && !failure && cancel !== 'refused' && !verdict

/** Every change raises the revision, so a step that read the transfer before this cannot sign or submit for it. */
export function callOff(transfer: Transfer, now: Date, { reason } = cancelled): Transfer {
  const { step, settlement, failedSettlements, payout, cancel, dueAt } = transfer.progress
  const event = cancel ? undefined : 'cancelled'
  if (payout.kind !== 'unsent') return amend(transfer, { dueAt: atOnce, cancel: 'requested' }, now, event)

  const failure = { step, ...reason }
  const change = { cancel: 'requested' as const, failure, dueAt: dueAt && atOnce }
  const marked = amend(transfer, change, now, event)
  // A settlement that has a nonce is followed to its end and booked before anything unwinds.
  // After one that reverted, the vault is asked first, in case something else has paid this transfer.
  const mayBeOnChain = settlement !== null || failedSettlements !== undefined
  return mayBeOnChain ? marked : transition(marked, cancelled, now)
}

/** The saga acts on it once the gateway is resumed, when it has asked the vault and the provider. */
function noteWish(transfer: Transfer, now: Date): Transfer {
  const { cancel, settlement, step } = transfer.progress
  const isOnItsWay = step === 'settle' && settlement !== null
  return amend(
    transfer,
    { cancel: 'requested', dueAt: isOnItsWay ? null : atOnce },
    now,
    cancel ? undefined : 'cancelled',
  )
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
