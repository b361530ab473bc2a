import { captureHolds, credit, debit, despiteFreeze, type Entry, lockAccounts, reverse } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { corridorFees, fxSpread, inTransit, networkFees } from '../../records/chart.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { waitWhileBlocked } from '../gate.ts'
import { waiting } from '../progress.ts'
import { type DatabaseStep, done, journalsFor, refused, sequencesOf } from '../step.ts'
import { sendersHold } from './hold.ts'

const reserveEntries = ({ account, send, principal, fees }: Transfer): Entry[] => [
  debit(account, send),
  credit(inTransit, principal),
  credit(corridorFees, fees.corridor),
  credit(networkFees, fees.network),
  credit(fxSpread, fees.fxSpread),
]

const refundRefused = refused('account_frozen', 'The sender’s account is frozen.')

export const reserve: DatabaseStep = {
  name: 'reserve',
  needs: 'database',

  async execute(cohort, { tx, now }) {
    const isOpen = await lockSenders(tx, cohort)
    return cohort.map((transfer) =>
      isOpen(transfer) ? done : waiting(waitWhileBlocked(transfer, { cause: 'frozen' }, now)),
    )
  },

  async book(cohort, { tx, post }) {
    await captureHolds(tx, cohort.map(sendersHold))
    await post(journalsFor(cohort, 'reserve', reserveEntries))
  },

  async compensate(cohort, { tx, now }) {
    const isOpen = await lockSenders(tx, cohort)
    // What compliance has stopped is booked into the frozen account, where it stays frozen. Otherwise the transfer could
    // end only by unfreezing someone who may be listed.
    const mayRefund = (transfer: Transfer): boolean => isOpen(transfer) || transfer.progress.isRejected === true
    const refunded = cohort.filter(mayRefund)
    const frozen = refunded.filter((transfer) => !isOpen(transfer)).map(({ account }) => account)
    await despiteFreeze(tx, frozen, () => reverse(tx, 'reserve', sequencesOf(refunded), now))
    return cohort.map((transfer) => (mayRefund(transfer) ? done : refundRefused))
  },
}

/** Gives a test of whether a transfer's account takes postings. A frozen one does not, and holds up no other. */
async function lockSenders(tx: Database, cohort: Transfer[]): Promise<(transfer: Transfer) => boolean> {
  const senders = await lockAccounts(
    tx,
    cohort.map((transfer) => transfer.account),
  )
  return (transfer) => senders.get(transfer.account)?.frozen === false
}
