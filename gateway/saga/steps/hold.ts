import { type Chart, type Hold, placeHolds, releaseHolds } from '../../../ledger/index.ts'
import { vault } from '../../records/chart.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { blockFunds, withBlocked } from '../blocked-funds.ts'
import { allDone, type DatabaseStep, done } from '../step.ts'

export const sendersHold = ({ sequence, account, send }: Transfer): Hold => ({
  subject: sequence,
  account,
  amount: send.amount,
})

/** Holding the USDC that the quote fixed is what locks its rate. */
export const rateLock = ({ sequence, usdc }: Transfer, chart: Chart): Hold => ({
  subject: sequence,
  account: chart(vault, 'USDC'),
  amount: usdc.amount,
})

const holdsOf = (cohort: Transfer[], chart: Chart): Hold[] =>
  cohort.flatMap((transfer) => [sendersHold(transfer), rateLock(transfer, chart)])

/** Runs in the accepting request, which has already refused what cannot be held. It posts no journal. */
export const hold: DatabaseStep = {
  name: 'hold',
  needs: 'database',

  // The transfer itself says that it must be judged, so that a process which lacks the monitor cannot pay it.
  execute: async (cohort, { settings }) =>
    settings.monitor ? cohort.map(() => ({ ...done, record: { monitor: 'due' } })) : allDone(cohort),

  book: (cohort, { tx, chart }) => placeHolds(tx, holdsOf(cohort, chart)),

  // This is undone last, with the senders locked, so blocked money is never theirs to spend.
  async compensate(cohort, commit) {
    await releaseHolds(commit.tx, holdsOf(cohort, commit.chart))
    const blocked = cohort.filter(({ progress }) => progress.isBlocked)
    await blockFunds(
      blocked.map((transfer) => [transfer, transfer.send]),
      commit,
    )
    return cohort.map(({ progress, send }) => (progress.isBlocked ? { ...done, record: withBlocked(send) } : done))
  },
}
