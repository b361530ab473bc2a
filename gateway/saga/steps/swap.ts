import { credit, debit, type Entry, reverse } from '../../../ledger/index.ts'
import { fxPosition, inTransit } from '../../records/chart.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { allDone, type BookStep, done, journalsFor, sequencesOf } from '../step.ts'
import { earlyEnds } from './early-end.ts'

const swapEntries = ({ principal, usdc }: Transfer): Entry[] => [
  debit(inTransit, principal),
  credit(fxPosition, principal),
  debit(fxPosition, usdc),
  credit(inTransit, usdc),
]

export const swap: BookStep = {
  name: 'swap',
  needs: 'database',

  async execute(cohort, commit, { now }) {
    const ends = await earlyEnds(cohort, commit, now())
    const outcomes = cohort.map((transfer) => ends.get(transfer) ?? done)
    const locked = cohort.filter((_, index) => outcomes[index] === done)
    commit.meanwhile(commit.post(journalsFor(locked, 'swap', swapEntries)))
    return outcomes
  },

  async compensate(cohort, { tx, now, meanwhile }) {
    meanwhile(reverse(tx, 'swap', sequencesOf(cohort), now))
    return allDone(cohort)
  },
}
