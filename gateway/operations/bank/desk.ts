import { closedUntil, type Journal, journalsOf, reverseJournals } from '../../../ledger/index.ts'
import { dayOf, noonOf } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import type { Actor } from '../../records/audit.ts'
import { lockBank } from '../../records/bank/statements.ts'
import type { Services } from '../services.ts'

export type BankServices = Pick<Services, 'db' | 'chart' | 'now'>

/** A transaction that holds `lockBank`. The close takes that lock too, so no month closes while it lasts. */
export interface Desk extends Pick<Services, 'chart'> {
  tx: Database
  at: Date
  actor: Actor
  closedUntil: Date | undefined
}

export async function openDesk({ chart, now }: Omit<BankServices, 'db'>, tx: Database, actor: Actor): Promise<Desk> {
  await lockBank(tx)
  return { tx, chart, actor, at: now(), closedUntil: await closedUntil(tx) }
}

export const atDesk = <Result>(
  services: BankServices,
  actor: Actor,
  work: (desk: Desk) => Promise<Result>,
): Promise<Result> => services.db.transaction(async (tx) => work(await openDesk(services, tx, actor)))

const plausibleSince = new Date('2000-01-01')

/** What happened at `time` is booked then, while its month is open. Otherwise it is booked now. */
export const dateFor = ({ at, closedUntil }: Pick<Desk, 'at' | 'closedUntil'>, time: Date): Date =>
  time > at || time < (closedUntil ?? plausibleSince) ? at : time

export const dateForDay = (desk: Pick<Desk, 'at' | 'closedUntil'>, day: string): Date =>
  day < dayOf(desk.at) ? dateFor(desk, noonOf(day)) : desk.at

const journalsAtOnce = 1_000

/** Reverses each journal on its own date, so that its month is as if it had never been posted. It gives their reversals. */
export async function undo(desk: Desk, journals: number[], kind: string): Promise<Map<number, number>> {
  const reversals = new Map<number, number>()
  for (let start = 0; start < journals.length; start += journalsAtOnce) {
    const some = await journalsOf(desk.tx, { ids: journals.slice(start, start + journalsAtOnce) })
    const timeOf = ({ postedAt }: Journal): number => dateFor(desk, postedAt).getTime()
    for (const time of new Set(some.map(timeOf))) {
      const ids = some.filter((journal) => timeOf(journal) === time).map(({ id }) => id)
      for (const pair of await reverseJournals(desk.tx, ids, kind, new Date(time))) reversals.set(...pair)
    }
  }
  return reversals
}
