import { credit, debit, formatMoney, lockAccounts, money, moneyJson, post } from '../../../ledger/index.ts'
import { randomId } from '../../platform/ids.ts'
import { fieldProblem, Problem } from '../../platform/problem.ts'
import { type Account, accountsById, findAccount } from '../../records/accounts.ts'
import { type Actor, audit } from '../../records/audit.ts'
import type { Entry, MatchState } from '../../records/bank/entries.ts'
import { changeEntry, findEntry, listEntries, releaseGuesses, saveMatchStates } from '../../records/bank/entries.ts'
import { insertFundings } from '../../records/bank/fundings.ts'
import { openPostings, type Posting } from '../../records/bank/postings.ts'
import { bank, bankCharges, unidentified } from '../../records/chart.ts'
import { atDesk, type BankServices, type Desk, dateForDay, undo } from './desk.ts'
import { awaitedPostings, contradicts, matchEntries, matchedWith } from './match.ts'

export type Booking =
  | { as: 'charge' | 'unidentified' }
  | { as: 'deposit'; accountId?: string; allowDuplicate?: boolean }
  | { as: 'refund'; entryId: string }
  | { as: 'match'; journal: number }

const nothing = { kind: null, subject: null, journal: null, accountId: null }
/** Whether it can still be booked as something else. */
export const isOpen = ({ status, kind }: Entry): boolean => status !== 'matched' || kind === 'unidentified'

const unmatched = (entry: Entry): MatchState => ({ ...matchedWith(entry, nothing), status: 'unmatched' })

/** Puts entries back in the list. What they booked as a charge, a refund or unidentified money is taken out again. */
export async function reopen(desk: Desk, entries: Entry[]): Promise<void> {
  const journalsAs = (wanted: Entry['kind']): number[] =>
    entries.flatMap(({ kind, journal }) => (kind === wanted && journal) || [])
  await undo(desk, journalsAs('unidentified'), 'identified')
  await undo(desk, journalsAs('charge'), 'bank_charge_reversal')
  await undo(desk, journalsAs('refund'), 'refund_reversal')
  await saveMatchStates(desk.tx, entries.map(unmatched))
}

/** Books an entry against a house account, on its own day. */
async function postAgainst(desk: Desk, account: string, kind: string, entry: Entry): Promise<number> {
  const amount = money(entry.amount, entry.currency)
  const journal = { kind, memo: entry.id, entries: [debit(bank, amount), credit(account, amount)] }
  return (await post(desk.tx, desk.chart, [journal], dateForDay(desk, entry.bookedOn)))[0] as number
}

export async function entryNamed({ tx }: Desk, id: string): Promise<Entry> {
  const entry = await findEntry(tx, id)
  if (entry) return entry
  throw new Problem(
    'not_found',
    'There is no such bank entry. GET /v1/bank-entries lists them.',
    [],
    'There is no such bank entry.',
  )
}

/** Says what an entry is. Saying the same again changes nothing, except that a match by amount alone is then certain. */
export const bookEntry = (services: BankServices, id: string, booking: Booking, actor: Actor): Promise<Entry> =>
  atDesk(services, actor, async (desk) => {
    const { tx, at } = desk
    // An adjustment is matched only after it commits, so it may have booked this just now.
    await matchEntries(tx, await entryNamed(desk, id))
    const entry = await entryNamed(desk, id)
    if (isBookedAs(entry, booking)) {
      if (!entry.isGuess) return entry
      await changeEntry(tx, entry, { isGuess: false })
    } else {
      const detail = `This entry is already booked, as ${entry.kind} ${entry.subject ?? entry.id}. Unbook it first.`
      if (!isOpen(entry)) throw new Problem('already_booked', detail)
      if (entry.kind === 'unidentified') await reopen(desk, [entry])
      await saveMatchStates(tx, await matchStatesOf(desk, entry, booking))
    }
    await audit(tx, [{ actor, action: 'bank.book', subject: id, detail: { as: booking.as } }], at)
    return entryNamed(desk, id)
  })

function isBookedAs(entry: Entry, booking: Booking): boolean {
  if (booking.as === 'match') return entry.journal === booking.journal
  if (booking.as !== entry.kind) return false
  if (booking.as === 'deposit') return (booking.accountId ?? entry.accountId) === entry.accountId
  return booking.as !== 'refund' || entry.subject === booking.entryId
}

async function matchStatesOf(desk: Desk, entry: Entry, booking: Booking): Promise<MatchState[]> {
  const { tx } = desk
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
    // The money was at the bank from the one's day to the other's, and was nobody's that we know.
    const legOf = async (own: Entry, { id }: Entry): Promise<MatchState> => {
      const journal = own.journal ?? (await postAgainst(desk, unidentified, 'refund', own))
      return matchedWith(own, { ...nothing, kind: 'refund', subject: id, journal })
    }
    return [await legOf(other, entry), await legOf({ ...entry, journal: null }, other)]
  }
  if (booking.as !== 'charge' && entry.amount < 0n)
    throw fieldProblem('invalid_request', 'as', 'This money left the bank. Book it as a charge, a refund or a match.')
  if (booking.as !== 'deposit') {
    const [account, kind] = booking.as === 'charge' ? [bankCharges, 'bank_charge'] : [unidentified, 'unidentified']
    return [
      matchedWith(entry, { ...nothing, kind: booking.as, journal: await postAgainst(desk, account, kind, entry) }),
    ]
  }

  const account = await findAccount(tx, booking.accountId ?? entry.accountId ?? '')
  if (account?.currency !== entry.currency)
    throw fieldProblem('invalid_request', 'account_id', `Give an account that holds ${entry.currency}.`)
  const already = booking.allowDuplicate ? undefined : await waitingDeposit(desk, entry, account)
  if (already) return [matchedWith(entry, already)]
  const states = await creditEntries(desk, [{ entry, account }])
  if (states.length > 0) return states
  throw fieldProblem('account_frozen', 'account_id', 'The account is frozen. Book the entry as unidentified meanwhile.')
}

/** Its reference need not be the entry's: people give their own order numbers. One that was matched by a guess counts. */
async function waitingDeposit({ tx }: Desk, entry: Entry, account: Account): Promise<Posting | undefined> {
  await saveMatchStates(tx, [{ ...unmatched(entry), accountId: account.id }])
  await releaseGuesses(tx)
  const waiting = (await awaitedPostings(tx, entry)).filter(({ accountId }) => accountId === account.id)
  return waiting.find((posting) => !contradicts(entry, posting)) ?? waiting[0]
}

/** Makes a deposit of each, except to a frozen account. */
async function creditEntries(desk: Desk, credits: { entry: Entry; account: Account }[]): Promise<MatchState[]> {
  const { tx, chart, at, actor } = desk
  const standings = await lockAccounts(
    tx,
    credits.map(({ account }) => account.number),
  )
  const deposits = credits
    .filter(({ account }) => !standings.get(account.number)?.frozen)
    .map(({ entry, account }) => ({
      entry,
      account,
      id: randomId('dep'),
      date: dateForDay(desk, entry.bookedOn).getTime(),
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
    before = await atDesk(services, actor, async (desk) => {
      const entries = await listEntries(desk.tx, { status: 'proposed' }, { before, limit: proposalsPerCommit })
      if (entries.length === 0) return undefined
      const accounts = await accountsById(
        desk.tx,
        entries.flatMap(({ accountId }) => accountId ?? []),
      )
      const credits = entries.map((entry) => ({ entry, account: accounts.get(entry.accountId ?? '') as Account }))
      const states = await creditEntries(desk, credits.reverse())
      await saveMatchStates(desk.tx, states)
      counts.booked += states.length
      counts.frozen += entries.length - states.length
      return entries.at(-1)?.number
    })
  } while (before !== undefined)
  return counts
}
