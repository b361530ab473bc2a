import type { Entry } from '../../../ledger/index.ts'
import { credit, debit } from '../../../ledger/index.ts'
import type { RailAnswer } from '../../../rails/index.ts'
import { openCases } from '../../records/cases.ts'
import { inTransit, partnerFloat } from '../../records/chart.ts'
import { watchAbandoned } from '../../records/payouts.ts'
import { attemptOf } from '../../records/transfers/payout.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import type { Provider } from '../providers.ts'
import type { Commit } from '../step.ts'
import { journalsFor, sequencesOf } from '../step.ts'
import { readStops } from '../stoppages.ts'
import type { RailReply } from './ask-rail.ts'
import { openPayoutCases, paidAfterFailureCase } from './cases.ts'
import { judgePayout } from './judge.ts'
import { bookLatePayments, wasRefunded } from './late-payments.ts'
import { bookReturns } from './returns.ts'

const payoutEntries = ({ partner, receive }: Transfer): Entry[] => [
  debit(inTransit, receive),
  credit(partnerFloat(partner), receive),
]

/** An operator's refund is checked with the provider this soon, and then less and less often. */
const askAfterRefundMs = 60_000

/** Where calls are limited, each look at a pending payout is dear, and a callback will most likely spare it. */
function firstLookAfterMs({ adapter }: Provider): number | undefined {
  if (adapter.requestsPerSecondMax === undefined) return undefined
  return adapter.callback || adapter.callbackKeys ? 60_000 : 10_000
}

const isOpen = ({ progress }: Transfer): boolean => progress.status === 'processing' && progress.step === 'payout'

/**
 * Books what one provider said about locked transfers, wherever each now stands, and gives those that it changed.
 * A return seen before `paid` implies both.
 */
export async function recordReplies(
  cohort: Transfer[],
  replies: Map<number, RailReply>,
  provider: Provider,
  commit: Commit,
): Promise<Transfer[]> {
  const { tx, now } = commit
  const replyFor = (transfer: Transfer): RailReply => replies.get(transfer.sequence) as RailReply
  const answerFor = (transfer: Transfer): RailAnswer => replyFor(transfer).answer

  // A later attempt than ours is one that a restored database has yet to reach, and it will ask when it does.
  const current = cohort.filter((transfer) => replyFor(transfer).attempt === attemptOf(transfer.progress))
  const paidAfterFailure = cohort.filter(
    (transfer) =>
      replyFor(transfer).attempt < attemptOf(transfer.progress) &&
      answerFor(transfer).kind === 'paid' &&
      !wasRefunded(transfer),
  )
  await openCases(
    tx,
    paidAfterFailure.map((transfer) => paidAfterFailureCase(transfer, replyFor(transfer).attempt)),
    now,
  )

  const open = current.filter(isOpen)
  const returned = current.filter(
    (transfer) => transfer.progress.status === 'completed' && answerFor(transfer).kind === 'returned',
  )
  const lost = await bookLatePayments(cohort, answerFor, commit)
  const moved = open.length > 0 ? await moveOpen(open, replyFor, provider, commit) : []
  return lost.concat(await bookReturns(moved.concat(returned), answerFor, commit))
}

async function moveOpen(
  cohort: Transfer[],
  replyFor: (transfer: Transfer) => RailReply,
  provider: Provider,
  commit: Commit,
): Promise<Transfer[]> {
  const { tx, now, post, settings: policy } = commit
  const answerFor = (transfer: Transfer): RailAnswer => replyFor(transfer).answer
  const mayWait = cohort.filter(
    (transfer) => answerFor(transfer).kind !== 'paid' && answerFor(transfer).kind !== 'rejected',
  )
  const stopFor = await readStops(tx, mayWait)
  const pendingWaitFirstMs = firstLookAfterMs(provider)
  const outcomes = cohort.map((transfer) =>
    judgePayout(transfer, replyFor(transfer), { now, policy, stop: stopFor(transfer), pendingWaitFirstMs }),
  )

  const paid = cohort.filter((_, index) => outcomes[index]?.kind === 'done')
  commit.meanwhile(post(journalsFor(paid, 'payout', payoutEntries)))
  const moved = await commit.apply(cohort, outcomes)

  // After a conflict the key is another payment's, so asking about it would tell nothing.
  const abandoned = moved.filter(
    ({ progress }, index) => progress.payout.kind === 'abandoned' && cohort[index]?.progress.payout.kind !== 'conflict',
  )
  await watchAbandoned(tx, sequencesOf(abandoned), now, now.getTime() + askAfterRefundMs)
  await openPayoutCases(moved.filter(isOpen), answerFor, commit)
  return moved
}
