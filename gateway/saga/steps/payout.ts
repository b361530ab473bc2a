import { credit, debit, type Entry } from '../../../ledger/index.ts'
import { accountsByNumber } from '../../records/accounts.ts'
import { isHalted, openCases } from '../../records/cases.ts'
import { inTransit, partnerFloat } from '../../records/chart.ts'
import type { PayoutState } from '../../records/transfers/payout.ts'
import { atOnce, type Transfer } from '../../records/transfers/transfer.ts'
import { askRail, type RailReply } from '../payout/ask-rail.ts'
import { judgePayout, stuckPayoutCase } from '../payout/judge.ts'
import { bookReturns } from '../payout/returns.ts'
import { nextPayoutState } from '../payout/state.ts'
import { amend } from '../progress.ts'
import { type Commit, Halted, type OutsideStep } from '../step.ts'

const payoutEntries = ({ partner, receive }: Transfer): Entry[] => [
  debit(inTransit, receive),
  credit(partnerFloat(partner), receive),
]

/** The pivot. Once the intent is committed, nothing is unwound until the rail has closed the key for good. */
export const payout: OutsideStep = {
  name: 'payout',
  needs: 'rail',

  async execute(cohort, services, commitCohort) {
    if (cohort.some(needsIntent)) {
      return commitCohort(cohort, async (unchanged, { now }) => unchanged.map((each) => intendPayout(each, now)))
    }
    // A commit would notice too, but only after the rail had been asked to pay.
    if (await isHalted(services.db)) throw new Halted()
    const senders = await accountsByNumber(services.db, [...new Set(cohort.map(({ account }) => account))])
    const replies = await askRail(cohort, services, new Map(senders.map((sender) => [sender.number, sender])))
    return commitCohort(cohort, (unchanged, commit) => recordAnswers(unchanged, replies, commit))
  },
}

const afterIntent = ({ progress }: Transfer): PayoutState =>
  nextPayoutState(progress.payout, { kind: 'intent' }, progress)

const needsIntent = (transfer: Transfer): boolean => afterIntent(transfer) !== transfer.progress.payout

/** Passes the pivot, unless a cancel came first. The commit that books a settlement does this too, and saves one. */
export const intendPayout = (transfer: Transfer, now: Date): Transfer =>
  needsIntent(transfer) ? amend(transfer, { payout: afterIntent(transfer), dueAt: atOnce }, now, 'submitted') : transfer

/** Books what a rail said about locked transfers. A return seen before `paid` implies both. */
export async function recordAnswers(
  cohort: Transfer[],
  replies: Map<number, RailReply>,
  commit: Commit,
): Promise<Transfer[]> {
  const { tx, now, post, settings } = commit
  const replyFor = (transfer: Transfer): RailReply => replies.get(transfer.sequence) as RailReply

  const outcomes = cohort.map((transfer) => judgePayout(transfer, replyFor(transfer), now))
  const paid = cohort.filter((_, index) => outcomes[index]?.kind === 'done')
  await post(paid.map((transfer) => ({ kind: 'payout', subject: transfer.sequence, entries: payoutEntries(transfer) })))

  const moved = await commit.apply(cohort, outcomes)
  const stuck = moved.flatMap((transfer) => stuckPayoutCase(transfer, replyFor(transfer), now, settings))
  await openCases(tx, stuck, now)
  return bookReturns(moved, (transfer) => replyFor(transfer).answer, commit)
}
