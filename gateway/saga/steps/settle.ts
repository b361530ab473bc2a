import { captureHolds, credit, debit, type Entry, reverse } from '../../../ledger/index.ts'
import { inTransit, partnerFloat, receivable, vault } from '../../records/chart.ts'
import { openReceivables } from '../../records/receivables.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { sendSettlement } from '../settlement/send.ts'
import { allDone, type Commit, type OutsideStep, sequencesOf } from '../step.ts'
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
  async compensate(cohort, { tx, now, post }) {
    await reverse(tx, 'settle', sequencesOf(cohort), now)
    await post(
      cohort.map((transfer) => ({
        kind: 'recovery_due',
        subject: transfer.sequence,
        entries: recoveryDueEntries(transfer),
      })),
    )
    await openReceivables(tx, cohort, now)
    return allDone(cohort)
  },
}

export async function bookSettled(cohort: Transfer[], { tx, chart, post }: Commit): Promise<void> {
  await captureHolds(
    tx,
    cohort.map((transfer) => rateLock(transfer, chart)),
  )
  await post(
    cohort.map((transfer) => ({ kind: 'settle', subject: transfer.sequence, entries: settleEntries(transfer) })),
  )
}
