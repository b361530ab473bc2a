import { captureHolds, credit, debit, type Entry, reverse } from '../../../ledger/index.ts'
import { inTransit, partnerFloat, receivable, vault } from '../../records/chart.ts'
import { openReceivables } from '../../records/receivables.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { sendSettlement } from '../settlement/send.ts'
import { allDone, journalsFor, type OutsideStep, sequencesOf } from '../step.ts'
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

  // This leaves the transfers waiting. chain/book-observation.ts reports them done once their settlement is confirmed.
  execute: sendSettlement,

  async book(cohort, { tx, chart, post }) {
    await post(journalsFor(cohort, 'settle', settleEntries))
    await captureHolds(
      tx,
      cohort.map((transfer) => rateLock(transfer, chart)),
    )
  },

  // A confirmed transaction cannot be taken back, so the inverse alone would claim USDC that the vault does not have.
  async compensate(cohort, { tx, now, post }) {
    await reverse(tx, 'settle', sequencesOf(cohort), now)
    await post(journalsFor(cohort, 'recovery_due', recoveryDueEntries))
    await openReceivables(tx, cohort, now)
    return allDone(cohort)
  },
}
