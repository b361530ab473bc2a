import { credit, debit, formatMoney, lockAccounts, money, moneyJson, post } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { randomId } from '../../platform/ids.ts'
import { fieldProblem, Problem } from '../../platform/problem.ts'
import { type Account, accountsById, findAccount } from '../../records/accounts.ts'
import { type Actor, audit } from '../../records/audit.ts'
import { type Entry, findEntry, listEntries, saveVerdicts, type Verdict } from '../../records/bank/entries.ts'
import { insertFundings } from '../../records/bank/fundings.ts'
import { openPostings } from '../../records/bank/postings.ts'
import { lockBank } from '../../records/bank/statements.ts'
import { bank, bankCharges, unidentified } from '../../records/chart.ts'
import type { Services } from '../services.ts'
import { awaitedPostings, contradicts, matchEntries, matchedWith } from './match.ts'

export type BankServices = Pick<Services, 'db' | 'chart' | 'now'>

export type Booking =
  | { as: 'charge' | 'unidentified' }
  | { as: 'deposit'; accountId?: string }
  | { as: 'refund'; entryId: string }
  | { as: 'match'; journal: number }

/** A transaction that holds `lockBank`. */
export interface Desk extends Pick<Services, 'chart'> {
  tx: Database
  at: Date
  actor: Actor
}

export const atDesk = <Result>(
  { db, chart, now }: BankServices,
  actor: Actor,
  work: (desk: Desk) => Promise<Result>,
): Promise<Result> =>
  db.transaction(async (tx) => {
    await lockBank(tx)
    return work({ tx, chart, actor, at: now() })
  })

const nothing = { kind: null, subject: null, journal: null, accountId: null }
/** Whether it can still be booked as something else. */
export const isOpen = ({ status, kind }: Entry): boolean => status !== 'matched' || kind === 'unidentified'

async function postAgainst(
  { tx, chart, at }: Desk,
  account: string,
  kind: string,
  entry: Entry,
  sign = 1n,
): Promise<number> {
  const amount = money(sign * entry.amount, entry.currency)
  const entries = [debit(bank, amount), credit(account, amount)]
  return (await post(tx, chart, [{ kind, memo: entry.id, entries }], at))[0] as number
}

/** Puts an entry back in the list. If it was booked as unidentified money, that is taken out again. */
export async function reopen(desk: Desk, entry: Entry): Promise<void> {
  if (entry.kind === 'unidentified') await postAgainst(desk, unidentified, 'identified', entry, -1n)
  await saveVerdicts(desk.tx, [{ ...matchedWith(entry, nothing), status: 'unmatched' }])
}

/** Says what an entry is. Saying the same again changes nothing. */
export const bookEntry = (services: BankServices, id: string, booking: Booking, actor: Actor): Promise<Entry> =>
  atDesk(services, actor, async (desk) => {
    const { tx, at } = desk
    const found = await findEntry(tx, id)
    if (!found) throw new Problem('not_found', 'There is no such bank entry. GET /v1/bank-entries lists them.')
    // A trade or an adjustment is matched only after it commits, so it may have booked this just now.
    await matchEntries(tx, found)
    const entry = (await findEntry(tx, id)) as Entry
    if (isBookedAs(entry, booking)) return entry
    if (!isOpen(entry))
      throw new Problem(
        'already_booked',
        `This entry is already booked, as ${entry.kind} ${entry.subject ?? entry.id}.`,
      )
    if (entry.kind === 'unidentified') await reopen(desk, entry)
    await saveVerdicts(tx, await verdictsOn(desk, entry, booking))
    await audit(tx, [{ actor, action: 'bank.book', subject: id, detail: { as: booking.as } }], at)
    return (await findEntry(tx, id)) as Entry
  })

function isBookedAs(entry: Entry, booking: Booking): boolean {
  if (booking.as === 'match') return entry.journal === booking.journal
  if (booking.as !== entry.kind) return false
  if (booking.as === 'deposit') return (booking.accountId ?? entry.accountId) === entry.accountId
  return booking.as !== 'refund' || entry.subject === booking.entryId
}

async function verdictsOn(desk: Desk, entry: Entry, booking: Booking): Promise<Verdict[]> {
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
    await reopen(desk, other)
    const undoing = ({ id }: Entry): Parameters<typeof matchedWith>[1] => ({ ...nothing, kind: 'refund', subject: id })
    return [matchedWith(entry, undoing(other)), matchedWith(other, undoing(entry))]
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
    throw fieldProblem('invalid_request', 'account_id', `Give the id of an account that holds ${entry.currency}.`)
  const already = (await awaitedPostings(tx, entry)).find(
    (posting) => posting.accountId === account.id && !contradicts(entry, posting),
  )
  if (already) return [matchedWith(entry, already)]
  const verdicts = await creditEntries(desk, [{ entry, account }])
  if (verdicts.length > 0) return verdicts
  throw fieldProblem('account_frozen', 'account_id', 'The account is frozen. Book the entry as unidentified meanwhile.')
}

/** Makes a deposit of each, except to a frozen account. */
async function creditEntries(desk: Desk, credits: { entry: Entry; account: Account }[]): Promise<Verdict[]> {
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
      amount: money(entry.amount, entry.currency),
    }))
  const journals = await post(
    tx,
    chart,
    deposits.map(({ id, account, amount }) => ({
      kind: 'deposit',
      memo: id,
      entries: [debit(bank, amount), credit(account.number, amount)],
    })),
    at,
  )
  const booked = deposits.map((deposit, index) => ({ ...deposit, journal: journals[index] as number }))
  await insertFundings(
    tx,
    booked.map(({ id, journal, account, entry: { amount, bankReference } }) => ({
      id,
      journal,
      account: account.number,
      amount,
      bankReference,
      isFromStatement: true,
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
      const verdicts = await creditEntries(desk, credits.reverse())
      await saveVerdicts(desk.tx, verdicts)
      counts.booked += verdicts.length
      counts.frozen += entries.length - verdicts.length
      return entries.at(-1)?.number
    })
  } while (before !== undefined)
  return counts
}
