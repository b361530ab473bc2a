import { dayMs, dayOf, shifted } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import {
  type BankEntry,
  type MatchState,
  openEntries,
  releaseGuesses,
  type Sum,
  saveMatchStates,
} from '../../records/bank/entries.ts'
import { openPostings, type Posting } from '../../records/bank/postings.ts'
import { listCoverage, lockBank } from '../../records/bank/statements.ts'
import { comparable } from '../../records/loose-text.ts'
import type { Services } from '../services.ts'
import type { BankLock } from './bank-lock.ts'

/** How far apart the books and the bank may date a payment that no reference ties together. */
export const daysApartMax = 14

const daysBefore = (day: string, days: number): string => dayOf(shifted(new Date(day), -days * dayMs))

type Referenced = { bankReference: string | null; endToEndId?: string | null }

const referencesOf = ({ bankReference, endToEndId }: Referenced): string[] =>
  [bankReference, endToEndId].flatMap((reference) => comparable(reference ?? '') || [])

export const sharesReference = (a: Referenced, b: Referenced): boolean =>
  referencesOf(a).some((reference) => referencesOf(b).includes(reference))

/** Both have a reference from the bank, and it is not the same. */
export const contradicts = (a: Referenced, b: Referenced): boolean =>
  Boolean(a.bankReference && b.bankReference) && !sharesReference(a, b)

export const matchedWith = (
  { number }: BankEntry,
  { kind, subject, journal, accountId }: Pick<MatchState, 'kind' | 'subject' | 'journal' | 'accountId'>,
  isGuess = false,
): MatchState => ({ number, status: 'matched', kind, subject, journal, accountId, isGuess })

/** The postings that a statement could still show. One from well before the first statement is in its opening balance. */
export async function awaitedPostings(db: Database, sum?: Sum): Promise<Posting[]> {
  const firstDays = new Map<string, string>()
  for (const { currency, firstDay } of (await listCoverage(db)).toSorted((a, b) =>
    b.firstDay.localeCompare(a.firstDay),
  ))
    firstDays.set(currency, daysBefore(firstDay, daysApartMax))
  const [earliest] = [...firstDays.values()].sort()
  const postings = earliest ? await openPostings(db, earliest, sum) : []
  return postings.filter(({ currency, postedOn }) => postedOn >= (firstDays.get(currency) ?? '9'))
}

/** A transaction that holds `lockBank`, and the pool. */
type Locked = Pick<BankLock, 'tx' | 'pool'>

/** Ties open entries to what is booked, and proposes the credits that name an account. */
export async function matchEntries(lock: Locked, sum?: Sum): Promise<void> {
  if (!sum) await releaseGuesses(lock.tx)
  await matchOpenEntries(lock, await openEntries(lock.tx, sum), sum)
}

/** About the size of an entry or a posting. */
const rowBytes = 250

/** As `matchEntries`, for a caller that has read all the open entries of `sum` already. */
export async function matchOpenEntries({ tx, pool }: Locked, entries: BankEntry[], sum?: Sum): Promise<void> {
  if (entries.length === 0) return
  const postings = await awaitedPostings(tx, sum)
  const bytes = rowBytes * (entries.length + postings.length)
  await saveMatchStates(tx, await pool.run(decideMatches, [entries, postings], bytes))
}

/** Runs after an adjustment, whose bank entry may have been imported before it. */
export const matchNewPostings = ({ db, pool }: Pick<Services, 'db' | 'pool'>): Promise<void> =>
  db.transaction(async (tx) => {
    await lockBank(tx)
    await matchEntries({ tx, pool })
  })

function grouped<Item>(items: Iterable<Item>, keysOf: (item: Item) => string[]): Map<string, Item[]> {
  const groups = new Map<string, Item[]>()
  for (const item of items) {
    for (const key of keysOf(item)) {
      if (!groups.get(key)?.push(item)) groups.set(key, [item])
    }
  }
  return groups
}

const keyOf = ({ currency, amount }: Sum, tag: string | null = ''): string => `${currency} ${amount} ${tag}`

/** The strongest evidence goes first, for all entries: the bank's reference, then the account, then the amount alone. */
export function decideMatches(entries: BankEntry[], postings: Posting[]): MatchState[] {
  const [waiting, free] = [new Set(entries), new Set(postings)]
  const states: MatchState[] = []
  function tie(entry: BankEntry, posting: Posting | undefined, isGuess = false): void {
    if (!posting) return
    waiting.delete(entry)
    free.delete(posting)
    states.push(matchedWith(entry, posting, isGuess))
  }
  const isFree = (entry: BankEntry, posting: Posting): boolean =>
    free.has(posting) && entry.notJournal !== posting.journal
  const mayBe = (entry: BankEntry, posting: Posting): boolean => isFree(entry, posting) && !contradicts(entry, posting)

  const referenceKeys = (each: Sum & Referenced): string[] => referencesOf(each).map((tag) => keyOf(each, tag))
  const byReference = grouped(free, referenceKeys)
  for (const entry of waiting) {
    // The parts of a collective entry may share one reference.
    const same = referenceKeys(entry).flatMap(
      (key) => byReference.get(key)?.filter((each) => isFree(entry, each)) ?? [],
    )
    const own = same.find(({ accountId }) => accountId === entry.accountId)
    tie(entry, own ?? (entry.accountId ? undefined : same[0]))
  }
  for (const entry of waiting) {
    const same = referenceKeys(entry).map((key) => byReference.get(key)?.find((each) => isFree(entry, each)))
    tie(entry, same.find(Boolean))
  }

  const byAccount = grouped(free, (posting) => (posting.accountId ? [keyOf(posting, posting.accountId)] : []))
  const depositsFor = (entry: BankEntry): Posting[] => byAccount.get(keyOf(entry, entry.accountId)) ?? []
  for (const entry of waiting) {
    tie(
      entry,
      depositsFor(entry).find((posting) => mayBe(entry, posting)),
    )
  }

  const byAmount = grouped(free, (posting) => [keyOf(posting)])
  for (const [key, alike] of grouped(waiting, (entry) => (entry.accountId || entry.notJournal ? [] : [keyOf(entry)]))) {
    const candidates = byAmount.get(key) ?? []
    // With fewer postings than entries, nothing says which entry is the one that is not booked.
    if (candidates.length < alike.length) continue
    for (const entry of alike) {
      const earliest = daysBefore(entry.bookedOn, daysApartMax)
      // A dealer's reference for a trade is seldom the bank's, so only an account's posting is ruled out by its
      // reference.
      const fits = (posting: Posting): boolean => (posting.accountId ? mayBe(entry, posting) : isFree(entry, posting))
      tie(
        entry,
        candidates.find((posting) => posting.postedOn >= earliest && fits(posting)),
        true,
      )
    }
  }

  for (const entry of waiting) {
    // A deposit of that amount under another reference may be this money, so a person decides.
    const isClear = entry.accountId && !depositsFor(entry).some((posting) => free.has(posting))
    const status = isClear ? 'proposed' : 'unmatched'
    if (status !== entry.status) states.push({ ...entry, status })
  }
  return states
}
