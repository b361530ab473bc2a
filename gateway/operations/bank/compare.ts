import { balanceOf } from '../../../ledger/index.ts'
import { dayMs, dayOf, shifted } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import type { SendCurrency } from '../../pricing/price.ts'
import { type BankEntry, countOpenEntries, openEntries } from '../../records/bank/entries.ts'
import { bankedCurrencies, openPostings, type Posting } from '../../records/bank/postings.ts'
import { type Coverage, lastDayOf, listCoverage } from '../../records/bank/statements.ts'
import { bank } from '../../records/chart.ts'
import { subjectOf } from '../../records/reconciliation/break.ts'
import { endedBreaks } from '../../records/reconciliation/runs.ts'
import type { Services } from '../services.ts'

export const itemKinds = ['not_booked', 'not_on_statement', 'payouts', 'opening'] as const

/** Part of the difference: above zero where the bank has more than the books. */
export interface Item {
  kind: (typeof itemKinds)[number]
  id: string | null
  day: string | null
  amount: bigint
  /** For a posting that the statements should have shown by now. */
  overdue?: Posting
  /** What it is: an entry that is not booked, or a posting that no statement shows. */
  entry?: BankEntry
  posting?: Posting
}

export interface Comparison {
  currency: SendCurrency
  /** The last day that every account's statements reach. */
  lastDay: string
  statements: bigint
  books: bigint
  /** They add up to `statements` less `books`. */
  items: Item[]
}

const sumOf = (amounts: bigint[]): bigint => amounts.reduce((sum, amount) => sum + amount, 0n)

/** An account that was emptied and closed sends no more statements, so the others' go on without it. */
function inUse(accounts: Coverage[], day: string): Coverage[] {
  const isCarriedOn = accounts.some(({ lastDay }) => lastDay >= day)
  return accounts.filter(({ lastDay, closing }) => !(isCarriedOn && lastDay < day && closing === 0n))
}

/**
 * The day by which a statement should show a posting. A deposit has reached the bank when it is booked, at worst after
 * that day's cut-off. Any other payment has yet to be made, so it gets three weekdays.
 */
function dueDayOf({ kind, postedOn }: Posting): string {
  let day = new Date(postedOn)
  for (let weekdays = kind === 'deposit' ? 1 : 3; weekdays > 0; ) {
    day = shifted(day, dayMs)
    if (day.getUTCDay() % 6 !== 0) weekdays--
  }
  return dayOf(day)
}

export const missingFromBank = ({ subject, currency }: Posting): { kind: 'bank_missing'; about: string } => ({
  kind: 'bank_missing',
  about: `${subject} ${currency}`,
})

/** A posting whose break has been ended is expected no longer. What it leaves is part of the opening difference. */
async function awaitedItems(db: Database, postings: Posting[], lastDay: string): Promise<Item[]> {
  const overdue = new Set(postings.filter((posting) => dueDayOf(posting) <= lastDay))
  const breakOf = (posting: Posting): string => subjectOf(missingFromBank(posting))
  const ended = new Set((await endedBreaks(db, [...overdue].map(breakOf))).map(({ subject }) => subject))
  return postings
    .filter((posting) => !ended.has(breakOf(posting)))
    .map((posting) => ({
      kind: 'not_on_statement',
      id: posting.subject,
      day: posting.postedOn,
      amount: -posting.amount,
      posting,
      overdue: overdue.has(posting) ? posting : undefined,
    }))
}

/** `assets:bank` against the statements, in each currency that has any. */
export const compareBank = ({ db, chart }: Pick<Services, 'db' | 'chart'>): Promise<Comparison[]> =>
  db.transaction((tx) => readComparisons(tx, chart), { isolationLevel: 'repeatable read', accessMode: 'read only' })

/** As `compareBank`, inside a transaction that sees no change to the bank's entries or postings. */
export async function readComparisons(tx: Database, chart: Services['chart']): Promise<Comparison[]> {
  const coverage = await listCoverage(tx)
  const comparisons: Comparison[] = []
  const entries = coverage.length > 0 ? await openEntries(tx) : []
  for (const currency of new Set(coverage.map((each) => each.currency))) {
    const isOurs = (each: { currency: string }): boolean => each.currency === currency
    const accounts = coverage.filter(isOurs)
    const [firstDay = ''] = accounts.map((each) => each.firstDay).sort()
    const latest = lastDayOf(accounts)
    const [lastDay = ''] = inUse(accounts, latest)
      .map((each) => each.lastDay)
      .sort()
    const postings = (await openPostings(tx, firstDay)).filter(isOurs)
    // What a statement's missing page may show is not late yet.
    const shownTo = accounts.some((each) => each.nextPage) ? dayOf(shifted(new Date(lastDay), -dayMs)) : lastDay
    const statements = sumOf(accounts.map((each) => each.closing))
    const books = await balanceOf(tx, chart(bank, currency))
    const items: Item[] = [
      { kind: 'payouts', id: null, day: null, amount: sumOf(accounts.map((each) => each.payouts)) },
      ...entries
        .filter(isOurs)
        .map((entry): Item => ({ kind: 'not_booked', id: entry.id, day: entry.bookedOn, amount: entry.amount, entry })),
      ...(await awaitedItems(tx, postings, shownTo)),
    ]
    // Every entry and posting since is matched or listed, so the rest was there when the first statement opened.
    const amount = statements - books - sumOf(items.map((item) => item.amount))
    const all: Item[] = [{ kind: 'opening', id: null, day: firstDay, amount }, ...items]
    comparisons.push({ currency, lastDay, statements, books, items: all.filter((item) => item.amount !== 0n) })
  }
  return comparisons
}

/** Gives a function that lists what the statements and their entries lack before the books can be closed up to `until`. */
export async function readBankFaults(
  db: Database,
): Promise<(until: Date) => { statements: string[]; explained: string[] }> {
  const coverage = await listCoverage(db)
  const banked = await bankedCurrencies(db)
  const openByDay = await countOpenEntries(db)
  const [firstDay] = coverage.map((each) => each.firstDay).sort()
  const deposits = (firstDay ? await openPostings(db, firstDay) : []).filter(
    ({ kind, currency, postedOn }) =>
      kind === 'deposit' && coverage.some((each) => each.currency === currency && each.firstDay <= postedOn),
  )
  const unshown = await awaitedItems(db, deposits, lastDayOf(coverage))
  return (until) => {
    const day = dayOf(shifted(until, -1))
    const statements = banked
      .filter(({ since }) => since < until)
      .flatMap(({ currency }) => {
        const accounts = coverage.filter((each) => each.currency === currency && each.firstDay <= day)
        if (accounts.length === 0) return `No ${currency} bank statement up to ${day} has been imported.`
        return inUse(accounts, day).flatMap(({ bankAccount, lastDay, nextPage }) => {
          if (lastDay < day) return `The ${currency} statements of ${bankAccount} end on ${lastDay}, before ${day}.`
          return lastDay === day && nextPage
            ? `The statement of ${bankAccount} for ${day} lacks its page ${nextPage}.`
            : []
        })
      })
    const open = openByDay.reduce((sum, { bookedOn, count }) => sum + (bookedOn <= day ? count : 0), 0)
    const late = unshown.find((item) => (item.day as string) <= day)
    if (late && statements.length === 0)
      statements.push(`No statement shows the deposit ${late.id} of ${late.day} yet. Import the next, or reverse it.`)
    return { statements, explained: open > 0 ? [`Bank entries up to ${day} that are not booked: ${open}.`] : [] }
  }
}
