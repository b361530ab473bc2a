import { type Chart, type Hold, placeHolds, releaseHolds } from '../../../ledger/index.ts'
import { vault } from '../../records/chart.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import type { Commit, Outcome } from '../step.ts'
import { allDone, type BookStep } from '../step.ts'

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

/** Runs in the accepting request, which has already refused what cannot be held. It posts no journal. */
export const hold = {
  name: 'hold',
  needs: 'database',

  async execute(cohort: Transfer[], { tx, chart, meanwhile }: Commit): Promise<Outcome[]> {
    const holds = cohort.flatMap((transfer) => [sendersHold(transfer), rateLock(transfer, chart)])
    meanwhile(placeHolds(tx, holds))
    return allDone(cohort)
  },

  async compensate(cohort: Transfer[], { tx, chart, meanwhile }: Commit): Promise<Outcome[]> {
    const holds = cohort.flatMap((transfer) => [rateLock(transfer, chart), sendersHold(transfer)])
    meanwhile(releaseHolds(tx, holds))
    return allDone(cohort)
  },
} satisfies BookStep
