import { credit, debit, type Entry, reverse } from '../../../ledger/index.ts'
import { fxPosition, inTransit } from '../../records/chart.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { allDone, type DatabaseStep, done, journalsFor, sequencesOf } from '../step.ts'
import { earlyEnds } from './early-end.ts'

const swapEntries = ({ principal, usdc }: Transfer): Entry[] => [
  debit(inTransit, principal),
  credit(fxPosition, principal),
  debit(fxPosition, usdc),
  credit(inTransit, usdc),
]

export const swap: DatabaseStep = {
  name: 'swap',
  needs: 'database',

  async execute(cohort, commit, { now }) {
    const ends = await earlyEnds(cohort, commit, now())
    return cohort.map((transfer) => ends.get(transfer) ?? done)
  },

  async book(cohort, { post }) {
    await post(journalsFor(cohort, 'swap', swapEntries))
  },

  async compensate(cohort, { tx, now }) {
    await reverse(tx, 'swap', sequencesOf(cohort), now)
    return allDone(cohort)
  },
}
