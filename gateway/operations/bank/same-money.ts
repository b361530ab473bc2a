// Decides whether a reported deposit or withdrawal is money that the books have already. If that cannot be known,
// the report is refused with a question for a person.
import { dayMs, dayOf, shifted } from '../../platform/calendar.ts'
import { fieldProblem, Problem } from '../../platform/problem.ts'
import type { Account } from '../../records/accounts.ts'
import {
  type BankEntry,
  entriesOfNoDeposit,
  openEntries,
  releaseGuessesOn,
  type Sum,
  unidentifiedEntries,
} from '../../records/bank/entries.ts'
import type { Funding, FundingSource } from '../../records/bank/fundings.ts'
import { depositsLike, findFunding, fundingsKnownAs, sourcesOf } from '../../records/bank/fundings.ts'
import type { BankLock } from './bank-lock.ts'
import { contradicts, daysApartMax, sharesReference } from './match.ts'

export interface Report extends Sum {
  account: Account
  source: Exclude<FundingSource, 'statement'>
  bankReference: string | null
  /** The caller's word that it is other money than any that is booked. */
  allowDuplicate?: boolean
  /** The caller's word that it is this deposit, or this unidentified entry. */
  sameAs?: string
}

type Sameness =
  | { kind: 'booked'; funding: Funding }
  /**
   * New money may have its `entry` already, open or held as unidentified. `others` are the other open entries of its
   * amount.
   */
  | { kind: 'new'; entry: BankEntry | undefined; others: BankEntry[] }

const isStatementsAlone = (funding: Funding): boolean => sourcesOf(funding).every((source) => source === 'statement')

export async function samenessOf(lock: BankLock, report: Report): Promise<Sameness> {
  const { account, amount, bankReference, allowDuplicate, sameAs, source } = report
  const known = bankReference ? await fundingsKnownAs(lock.tx, report, bankReference, account.id) : []
  if (known[0]) {
    const funding = known.find((each) => each.accountId === account.id && !sourcesOf(each).includes(source))
    if (funding) return { kind: 'booked', funding }
    const detail = `This amount is already booked under this reference, as ${known[0].id}. Reverse that if it is wrong.`
    throw fieldProblem('already_booked', 'bank_reference', detail)
  }

  const other =
    bankReference && (await entriesOfNoDeposit(lock.tx, report)).find((entry) => sharesReference(entry, report))
  if (other) {
    const fate = other.kind === 'refund' ? 'was sent back to its payer' : 'is booked as a credit from the bank'
    const detail = `The money under this reference ${fate}, as ${other.id}. Unbook that if it is wrong.`
    throw fieldProblem('already_booked', 'bank_reference', detail)
  }

  const held = amount > 0n ? await unidentifiedEntries(lock.tx, report) : []
  const chosen = held.find((entry) => entry.id === sameAs)
  if (sameAs && !chosen) return { kind: 'booked', funding: await depositNamed(lock, report, sameAs) }
  const named = chosen ?? held.find((entry) => sharesReference(entry, report))
  const isAnswered = sameAs || allowDuplicate || amount < 0n
  const funding = isAnswered ? undefined : await depositByAmount(lock, report, named !== undefined)
  if (funding) return { kind: 'booked', funding }
  // An entry that was matched by a guess is opened again for a report that has its reference.
  if (bankReference && !named) await releaseGuessesOn(lock.tx, report, bankReference)
  const open = await openEntries(lock.tx, report)
  const entry = named ?? entryOf(report, open)
  // A report by the API is not questioned, or one unidentified payment would block all its deposits of that amount.
  const doubted = entry || isAnswered || source === 'api' ? undefined : held[0]
  if (doubted) throw new MayBeBooked(`This amount has been held as unidentified since ${doubted.bookedOn}`, doubted.id)
  return { kind: 'new', entry, others: open.filter((each) => each !== entry) }
}

/** The entry that has the report's reference, or else one that names its account. */
function entryOf(report: Report, open: BankEntry[]): BankEntry | undefined {
  const isOwn = ({ accountId }: BankEntry): boolean => accountId === report.account.id
  const referenced = open.filter((entry) => sharesReference(entry, report))
  return referenced.find(isOwn) ?? referenced[0] ?? open.find((entry) => isOwn(entry) && !contradicts(entry, report))
}

async function depositNamed({ tx }: BankLock, { account, amount }: Report, id: string): Promise<Funding> {
  const funding = await findFunding(tx, id)
  if (funding?.accountId === account.id && funding.amount === amount && !funding.reversal) return funding
  throw fieldProblem(
    'invalid_request',
    'same_as',
    'Give a deposit of this account, or an unidentified entry, of this amount.',
  )
}

/**
 * Finds a deposit of the same account and amount that the report repeats, or throws if a person must say. Two reports by
 * the API are never taken for one, since each has its own idempotency key. Nor can a report whose bank entry is known
 * repeat a deposit that has another entry.
 */
async function depositByAmount({ tx, at }: BankLock, report: Report, hasEntry: boolean): Promise<Funding | undefined> {
  const { account, amount, bankReference, source } = report
  const since = shifted(at, -daysApartMax * dayMs)
  const found = await depositsLike(tx, { account: account.number, amount, source }, since)
  const alike = found.filter(({ entryId, isGuess }) => !(hasEntry && entryId && !isGuess))
  // An old deposit may as well be last month's payment as this one, so it is not taken without asking.
  const fits = (each: Funding): boolean => each.createdAt >= since && !(bankReference && each.bankReference)
  const taken = alike.filter(isStatementsAlone).findLast(fits)
  const doubted =
    alike.find(isStatementsAlone) ?? alike.find((each) => source === 'console' || !sourcesOf(each).includes(source))
  if (taken || !doubted) return taken
  const by = { api: 'A request', console: 'Someone', statement: 'A bank statement' }[doubted.source]
  throw new MayBeBooked(`${by} credited this amount to the account on ${dayOf(doubted.createdAt)}`, doubted.id)
}

/** A refusal that only a person can answer. */
export class MayBeBooked extends Problem {
  constructor(
    fact: string,
    /** The deposit, or the unidentified entry, that it may be. */
    readonly doubted: string,
  ) {
    const message = `${fact}, as ${doubted}. If this is that money, send "same_as": "${doubted}". If it is other money, send "allow_duplicate": true.`
    super('already_booked', `amount: ${message}`, [
      { field: 'amount', message, plain: `${fact}. Say below whether this is that money.` },
    ])
  }
}
