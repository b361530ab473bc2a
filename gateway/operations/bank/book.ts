import { credit, debit, formatMoney, lockAccounts, money, moneyJson, post } from '../../../ledger/index.ts'
import { randomId } from '../../platform/ids.ts'
import { fieldProblem, Problem } from '../../platform/problem.ts'
import { type Account, accountsById, findAccount } from '../../records/accounts.ts'
import { type Actor, audit } from '../../records/audit.ts'
import type { BankEntry, MatchState } from '../../records/bank/entries.ts'
import { changeEntry, findEntry, listEntries, releaseGuesses, saveMatchStates } from '../../records/bank/entries.ts'
import { insertFundings } from '../../records/bank/fundings.ts'
import { openPostings, type Posting } from '../../records/bank/postings.ts'
import { bank, bankCharges, unidentified } from '../../records/chart.ts'
import { type BankLock, type BankServices, dateForDay, undo, withBankLock } from './bank-lock.ts'
import { awaitedPostings, contradicts, matchEntries, matchedWith } from './match.ts'

export type Booking =
  | { as: 'charge' | 'unidentified' }
  | { as: 'deposit'; accountId?: string; allowDuplicate?: boolean }
  | { as: 'refund'; entryId: string }
  | { as: 'match'; journal: number }

const nothing = { kind: null, subject: null, journal: null, accountId: null }
/** Whether an entry can still be booked as something else. */
export const isOpen = ({ status, kind }: BankEntry): boolean => status !== 'matched' || kind === 'unidentified'

const unmatched = (entry: BankEntry): MatchState => ({ ...matchedWith(entry, nothing), status: 'unmatched' })

/** Makes entries unmatched again, and reverses what they booked as a charge, a refund or unidentified money. */
export async function reopen(lock: BankLock, entries: BankEntry[]): Promise<void> {
  const journalsAs = (wanted: BankEntry['kind']): number[] =>
    entries.flatMap(({ kind, journal }) => (kind === wanted && journal) || [])
  await undo(lock, journalsAs('unidentified'), 'identified')
  await undo(lock, journalsAs('charge'), 'bank_charge_reversal')
  await undo(lock, journalsAs('refund'), 'refund_reversal')
  await saveMatchStates(lock.tx, entries.map(unmatched))
}

/** Books an entry against a house account, on its own day. */
async function postAgainst(lock: BankLock, account: string, kind: string, entry: BankEntry): Promise<number> {
  const amount = money(entry.amount, entry.currency)
  const journal = { kind, memo: entry.id, entries: [debit(bank, amount), credit(account, amount)] }
  return (await post(lock.tx, lock.chart, [journal], dateForDay(lock, entry.bookedOn)))[0] as number
}

export async function entryNamed({ tx }: BankLock, id: string): Promise<BankEntry> {
  const entry = await findEntry(tx, id)
  if (entry) return entry
  throw new Problem(
    'not_found',
    'There is no such bank entry. GET /v1/bank-entries lists them.',
    [],
    'There is no such bank entry.',
  )
}

/** Books an entry as a person says. Repeating it changes nothing, except that it confirms a match made by amount alone. */
export const bookEntry = (services: BankServices, id: string, booking: Booking, actor: Actor): Promise<BankEntry> =>
  withBankLock(services, actor, async (lock) => {
    const { tx, at } = lock
    // An adjustment is matched only after it commits. One may have just booked this entry's money, so match it first.
    await matchEntries(lock, await entryNamed(lock, id))
    const entry = await entryNamed(lock, id)
    if (isBookedAs(entry, booking)) {
      if (!entry.isGuess) return entry
      await changeEntry(tx, entry, { isGuess: false })
    } else {
      const detail = `This entry is already booked, as ${entry.kind} ${entry.subject ?? entry.id}. Unbook it first.`
      if (!isOpen(entry)) throw new Problem('already_booked', detail)
      if (entry.kind === 'unidentified') await reopen(lock, [entry])
      await saveMatchStates(tx, await matchStatesOf(lock, entry, booking))
    }
    await audit(tx, [{ actor, action: 'bank.book', subject: id, detail: { as: booking.as } }], at)
    return entryNamed(lock, id)
  })

function isBookedAs(entry: BankEntry, booking: Booking): boolean {
  if (booking.as === 'match') return entry.journal === booking.journal
  if (booking.as !== entry.kind) return false
  if (booking.as === 'deposit') return (booking.accountId ?? entry.accountId) === entry.accountId
  return booking.as !== 'refund' || entry.subject === booking.entryId
}

async function matchStatesOf(lock: BankLock, entry: BankEntry, booking: Booking): Promise<MatchState[]> {
  const { tx } = lock
  const shown = formatMoney(money(entry.amount, entry.currency))
  if (booking.as === 'match') {
    const posting = (await openPostings(tx, '1970-01-01', entry)).find(({ journal }) => journal === booking.journal)
    if (posting) return [matchedWith(entry, posting)]
    const detail = `Give a deposit, withdrawal, trade or adjustment of ${shown} at the bank that has no entry yet.`
    throw fieldProblem('invalid_request', 'journal_id', detail)
  }
  if (booking.as === 'refund') {
    const other = await findEntry(tx, booking.entryId)
    if (!other || !isOpen(other) || other.currency !== entry.currency || other.amount !== -entry.amount)
      throw fieldProblem('invalid_request', 'entry_id', `Give an open or unidentified entry that cancels ${shown}.`)
    // Between the two entries' days the money was at the bank with no known owner, so each is booked against
    // unidentified money.
    const legOf = async (own: BankEntry, { id }: BankEntry): Promise<MatchState> => {
      const journal = own.journal ?? (await postAgainst(lock, unidentified, 'refund', own))
      return matchedWith(own, { ...nothing, kind: 'refund', subject: id, journal })
    }
    return [await legOf(other, entry), await legOf({ ...entry, journal: null }, other)]
  }
  if (booking.as !== 'charge' && entry.amount < 0n)
    throw fieldProblem('invalid_request', 'as', 'This money left the bank. Book it as a charge, a refund or a match.')
  if (booking.as !== 'deposit') {
    const [account, kind] = booking.as === 'charge' ? [bankCharges, 'bank_charge'] : [unidentified, 'unidentified']
    return [
      matchedWith(entry, { ...nothing, kind: booking.as, journal: await postAgainst(lock, account, kind, entry) }),
    ]
  }

  const account = await findAccount(tx, booking.accountId ?? entry.accountId ?? '')
  if (account?.currency !== entry.currency)
    throw fieldProblem('invalid_request', 'account_id', `Give an account that holds ${entry.currency}.`)
  const already = booking.allowDuplicate ? undefined : await waitingDeposit(lock, entry, account)
  if (already) return [matchedWith(entry, already)]
  const states = await creditEntries(lock, [{ entry, account }])
  if (states.length > 0) return states
  throw fieldProblem('account_frozen', 'account_id', 'The account is frozen. Book the entry as unidentified meanwhile.')
}

/**
 * Finds a deposit of this account and amount that has no entry yet, or was matched only by a guess. Its reference need
 * not be the entry's, because people give their own order numbers.
 */
async function waitingDeposit({ tx }: BankLock, entry: BankEntry, account: Account): Promise<Posting | undefined> {
  await saveMatchStates(tx, [{ ...unmatched(entry), accountId: account.id }])
  await releaseGuesses(tx)
  const waiting = (await awaitedPostings(tx, entry)).filter(({ accountId }) => accountId === account.id)
  return waiting.find((posting) => !contradicts(entry, posting)) ?? waiting[0]
}

/** Makes a deposit of each entry, unless its account is frozen. */
async function creditEntries(lock: BankLock, credits: { entry: BankEntry; account: Account }[]): Promise<MatchState[]> {
  const { tx, chart, at, actor } = lock
  const balances = await lockAccounts(
    tx,
    credits.map(({ account }) => account.number),
  )
  const deposits = credits
    .filter(({ account }) => !balances.get(account.number)?.frozen)
    .map(({ entry, account }) => ({
      entry,
      account,
      id: randomId('dep'),
      date: dateForDay(lock, entry.bookedOn).getTime(),
      amount: money(entry.amount, entry.currency),
    }))
  const booked: ((typeof deposits)[0] & { journal: number })[] = []
  for (const time of new Set(deposits.map(({ date }) => date))) {
    const ofDay = deposits.filter(({ date }) => date === time)
    const journals = ofDay.map(({ id, account, amount }) => ({
      kind: 'deposit',
      memo: id,
      entries: [debit(bank, amount), credit(account.number, amount)],
    }))
    const ids = await post(tx, chart, journals, new Date(time))
    booked.push(...ofDay.map((deposit, index) => ({ ...deposit, journal: ids[index] as number })))
  }
  await insertFundings(
    tx,
    booked.map(({ id, journal, account, entry: { amount, bankReference } }) => ({
      id,
      journal,
      account: account.number,
      amount,
      bankReference,
      source: 'statement',
      createdBy: actor.keyId,
      createdAt: at,
    })),
  )
  const actions = booked.map(({ id, account, amount }) => ({
    actor,
    action: 'account.deposit',
    subject: account.id,
    detail: { id, ...moneyJson(amount) },
  }))
  await audit(tx, actions, at)
  return booked.map(({ id, journal, account, entry }) =>
    matchedWith(entry, { kind: 'deposit', subject: id, journal, accountId: account.id }),
  )
}

const proposalsPerCommit = 500

/** Credits every proposal. Those for frozen accounts stay proposed. */
export async function bookProposals(services: BankServices, actor: Actor): Promise<{ booked: number; frozen: number }> {
  const counts = { booked: 0, frozen: 0 }
  let before: number | undefined
  do {
    before = await withBankLock(services, actor, async (lock) => {
      const entries = await listEntries(lock.tx, { status: 'proposed' }, { before, limit: proposalsPerCommit })
      if (entries.length === 0) return undefined
      const accounts = await accountsById(
        lock.tx,
        entries.flatMap(({ accountId }) => accountId ?? []),
      )
      const credits = entries.map((entry) => ({ entry, account: accounts.get(entry.accountId ?? '') as Account }))
      const states = await creditEntries(lock, credits.reverse())
      await saveMatchStates(lock.tx, states)
      counts.booked += states.length
      counts.frozen += entries.length - states.length
      return entries.at(-1)?.number
    })
  } while (before !== undefined)
  return counts
}
