import { closedUntil, type Journal, journalsOf, reverseJournals } from '../../../ledger/index.ts'
import { dayOf, noonOf } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import { inPages } from '../../platform/groups.ts'
import type { Actor } from '../../records/audit.ts'
import { lockBank } from '../../records/bank/statements.ts'
import type { Services } from '../services.ts'

export type BankServices = Pick<Services, 'db' | 'chart' | 'now' | 'pool'>

/** A transaction that holds `lockBank`. Closing a month takes that lock too, so no month closes while it lasts. */
export interface BankLock extends Pick<Services, 'chart' | 'pool'> {
  tx: Database
  at: Date
  actor: Actor
  closedUntil: Date | undefined
}

export async function takeBankLock(
  { chart, now, pool }: Omit<BankServices, 'db'>,
  tx: Database,
  actor: Actor,
): Promise<BankLock> {
  await lockBank(tx)
  return { tx, chart, pool, actor, at: now(), closedUntil: await closedUntil(tx) }
}

export const withBankLock = <Result>(
  services: BankServices,
  actor: Actor,
  work: (lock: BankLock) => Promise<Result>,
): Promise<Result> => services.db.transaction(async (tx) => work(await takeBankLock(services, tx, actor)))

const plausibleSince = new Date('2000-01-01')

/** The date to book something that happened at `time`: that time if it is past and its month is open, or else now. */
export const dateFor = ({ at, closedUntil }: Pick<BankLock, 'at' | 'closedUntil'>, time: Date): Date =>
  time > at || time < (closedUntil ?? plausibleSince) ? at : time

export const dateForDay = (lock: Pick<BankLock, 'at' | 'closedUntil'>, day: string): Date =>
  day < dayOf(lock.at) ? dateFor(lock, noonOf(day)) : lock.at

const journalsAtOnce = 1_000

/**
 * Reverses each journal on its own date, so that its month is as if it had never been posted. Gives each one's
 * reversal.
 */
export async function undo(lock: BankLock, journals: number[], kind: string): Promise<Map<number, number>> {
  const reversals = new Map<number, number>()
  for (const page of inPages(journals, journalsAtOnce)) {
    const some = await journalsOf(lock.tx, { ids: page })
    const timeOf = ({ postedAt }: Journal): number => dateFor(lock, postedAt).getTime()
    for (const time of new Set(some.map(timeOf))) {
      const ids = some.filter((journal) => timeOf(journal) === time).map(({ id }) => id)
      for (const pair of await reverseJournals(lock.tx, ids, kind, new Date(time))) reversals.set(...pair)
    }
  }
  return reversals
}
