import { captureHolds, credit, debit, type Entry, lockAccounts, reverse } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { corridorFees, fxSpread, inTransit, networkFees } from '../../records/chart.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { stopped } from '../gate.ts'
import { waiting } from '../progress.ts'
import { type BookStep, done, journalsFor, type Outcome, refused, sequencesOf } from '../step.ts'
import { sendersHold } from './hold.ts'

const reserveEntries = ({ account, send, principal, fees }: Transfer): Entry[] => [
  debit(account, send),
  credit(inTransit, principal),
  credit(corridorFees, fees.corridor),
  credit(networkFees, fees.network),
  credit(fxSpread, fees.fxSpread),
]

const refundRefused = refused('account_frozen', 'The sender’s account is frozen.')

export const reserve: BookStep = {
  name: 'reserve',
  needs: 'database',

  execute: (cohort, { tx, now, post, meanwhile }) =>
    unlessFrozen(
      tx,
      cohort,
      (transfer) => waiting(stopped(transfer, { cause: 'frozen' }, now)),
      (open) => {
        meanwhile(captureHolds(tx, open.map(sendersHold)))
        meanwhile(post(journalsFor(open, 'reserve', reserveEntries)))
      },
    ),

  compensate: (cohort, { tx, now, meanwhile }) =>
    unlessFrozen(
      tx,
      cohort,
      () => refundRefused,
      (open) => meanwhile(reverse(tx, 'reserve', sequencesOf(open), now)),
    ),
}

/** A frozen account takes no postings, so its transfers are set aside under the lock and the rest go on. */
async function unlessFrozen(
  tx: Database,
  cohort: Transfer[],
  ifFrozen: (transfer: Transfer) => Outcome,
  book: (open: Transfer[]) => void,
): Promise<Outcome[]> {
  const senders = await lockAccounts(
    tx,
    cohort.map((transfer) => transfer.account),
  )
  const isOpen = (transfer: Transfer): boolean => senders.get(transfer.account)?.frozen === false
  book(cohort.filter(isOpen))
  return cohort.map((transfer) => (isOpen(transfer) ? done : ifFrozen(transfer)))
}
