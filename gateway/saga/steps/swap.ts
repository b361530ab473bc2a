import { credit, debit, type Entry, reverse } from '../../../ledger/index.ts'
import { fxPosition, inTransit } from '../../chart.ts'
import type { Transfer } from '../../transfers/transfer.ts'
import { rateLockExpired, rateLockHasLapsed } from '../rate-lock.ts'
import { allDone, type BookStep, done, sequencesOf } from '../step.ts'

const swapEntries = ({ principal, usdc }: Transfer): Entry[] => [
  debit(inTransit, principal),
  credit(fxPosition, principal),
  debit(fxPosition, usdc),
  credit(inTransit, usdc),
]

export const swap: BookStep = {
  name: 'swap',
  needs: 'database',

  async execute(cohort, { gateway, post }) {
    const outcomes = cohort.map((transfer) => (rateLockHasLapsed(transfer, gateway) ? rateLockExpired : done))
    const locked = cohort.filter((_, index) => outcomes[index] === done)
    await post(locked.map((transfer) => ({ kind: 'swap', subject: transfer.sequence, entries: swapEntries(transfer) })))
    return outcomes
  },

  async compensate(cohort, { tx, now }) {
    await reverse(tx, 'swap', sequencesOf(cohort), now)
    return allDone(cohort)
  },
}
