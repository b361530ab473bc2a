import { readBalances } from '../../ledger/index.ts'
import type { Database } from '../platform/database.ts'
import { findAccount, sendersOf } from '../records/accounts.ts'
import { liftCases, openCases, openSubjects } from '../records/cases.ts'
import type { Transfer } from '../records/transfers/transfer.ts'

/** Opens one case for each account whose freeze holds any of these transfers back. */
export async function reportFrozen(tx: Database, transfers: Transfer[], now: Date): Promise<void> {
  const held = transfers.filter(
    ({ progress }) => progress.retry?.cause === 'frozen' && progress.status === 'processing',
  )
  if (held.length === 0) return
  const senders = await sendersOf(tx, held)
  const cases = [...senders.values()].map(({ id }) => ({
    kind: 'account_frozen' as const,
    subject: id,
    summary:
      'The account is frozen, so its transfers that had not reached the provider wait. Unfreezing lets them go on.',
    evidence: { account_id: id },
  }))
  await openCases(
    tx,
    cases.toSorted((a, b) => a.subject.localeCompare(b.subject)),
    now,
  )
}

export const liftFreezeCase = (tx: Database, accountId: string, now: Date): Promise<void> =>
  liftCases(tx, ['account_frozen'], [accountId], 'The account was unfrozen.', now)

/** A commit that read a freeze just before its end opens a case that the unfreezing could not see. */
export async function liftStaleFreezeCases(db: Database, now: Date): Promise<void> {
  for (const id of await openSubjects(db, 'account_frozen')) {
    const number = (await findAccount(db, id))?.number as number
    if (!(await readBalances(db, [number])).get(number)?.frozen) await liftFreezeCase(db, id, now)
  }
}
