import { credit, debit, type Entry, reverse } from '../../../ledger/index.ts'
import { fxPosition, inTransit } from '../../records/chart.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { allDone, type BookStep, done, rateLockExpired, rateLockHasLapsed, sequencesOf } from '../step.ts'

const swapEntries = ({ principal, usdc }: Transfer): Entry[] => [
  debit(inTransit, principal),
  credit(fxPosition, principal),
  debit(fxPosition, usdc),
  credit(inTransit, usdc),
]

export const swap: BookStep = {
  name: 'swap',
  needs: 'database',

  async execute(cohort, { settings, post }, { now }) {
    const outcomes = cohort.map((transfer) => (rateLockHasLapsed(transfer, settings, now()) ? rateLockExpired : done))
    const locked = cohort.filter((_, index) => outcomes[index] === done)
    await post(locked.map((transfer) => ({ kind: 'swap', subject: transfer.sequence, entries: swapEntries(transfer) })))
    return outcomes
  },

  async compensate(cohort, { tx, now }) {
    await reverse(tx, 'swap', sequencesOf(cohort), now)
    return allDone(cohort)
  },
}
