import { captureHolds, credit, debit, type Entry, reverse } from '../../../ledger/index.ts'
import { inTransit, partnerFloat, receivable, vault } from '../../records/chart.ts'
import { openReceivables } from '../../records/receivables.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { sendSettlement } from '../settlement/send.ts'
import { allDone, type Commit, journalsFor, type OutsideStep, sequencesOf } from '../step.ts'
import { rateLock } from './hold.ts'

const settleEntries = ({ partner, usdc, receive }: Transfer): Entry[] => [
  debit(inTransit, usdc),
  credit(vault, usdc),
  debit(partnerFloat(partner), receive),
  credit(inTransit, receive),
]

const recoveryDueEntries = ({ partner, usdc }: Transfer): Entry[] => [
  debit(receivable(partner), usdc),
  credit(vault, usdc),
]

export const settle: OutsideStep = {
  name: 'settle',
  needs: 'chain',

  // This ends with the settlement on its way. Whoever then sees it confirmed calls `bookSettled`.
  execute: (cohort, services, transact) => sendSettlement(cohort, services, transact, bookSettled),

  // Nothing un-sends a confirmed transaction: the inverse alone would claim USDC that the vault does not have.
  async compensate(cohort, { tx, now, post, meanwhile }) {
    meanwhile(reverse(tx, 'settle', sequencesOf(cohort), now))
    meanwhile(post(journalsFor(cohort, 'recovery_due', recoveryDueEntries)))
    meanwhile(openReceivables(tx, cohort, now))
    return allDone(cohort)
  },
}

export function bookSettled(cohort: Transfer[], { tx, chart, post, meanwhile }: Commit): void {
  const rateLocks = cohort.map((transfer) => rateLock(transfer, chart))
  meanwhile(post(journalsFor(cohort, 'settle', settleEntries)))
  meanwhile(captureHolds(tx, rateLocks))
}
