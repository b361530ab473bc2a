import { closedUntil, type Entry, formatMoney, lockAccounts, money, post } from '../../../ledger/index.ts'
import { dayOf } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import { fieldProblem, notFound, Problem } from '../../platform/problem.ts'
import { totalsOf } from '../../pricing/valuation.ts'
import { type Actor, audit } from '../../records/audit.ts'
import type { Adjustment } from '../../records/books/adjustments.ts'
import {
  changeAdjustment,
  countPosted,
  findAdjustment,
  insertAdjustment,
  lockAdjustments,
} from '../../records/books/adjustments.ts'
import { openSince } from '../../records/books/day-totals.ts'
import { type Case, type CaseKind, findCase, isHalted, liftCases } from '../../records/cases.ts'
import {
  blockedFunds,
  customerAccount,
  gas,
  inTransit,
  partnerFloat,
  receivable,
  suspense,
  unmatchedSettlements,
  vault,
} from '../../records/chart.ts'
import { findLedgerAccount } from '../../records/journals.ts'
import { addWriteOff } from '../../records/receivables.ts'
import { createOnce, type Idempotency } from '../../records/requests.ts'
import { withCommit } from '../../saga/commit.ts'
import { recover, useOverpayment } from '../../saga/settlement/receivables.ts'
import type { Commit } from '../../saga/step.ts'
import { halted } from '../admit.ts'
import { requireSecondPerson } from '../approval.ts'
import { dateForDay } from '../bank/bank-lock.ts'
import { matchNewPostings } from '../bank/match.ts'
import { takeReading } from '../reconciliation/check-balances.ts'
import { type ReconcileServices, reconcile } from '../reconciliation/reconcile.ts'

export type NamedEntry = Entry & { account: string }

interface Proposal {
  entries: NamedEntry[]
  reason: string
  caseId?: string
  postedOn?: string
  actor: Actor
  idempotency: Idempotency | undefined
}

/**
 * Cases of these kinds are resolved when their adjustment is posted. A break or an overdue debt is lifted only once it
 * is gone.
 */
const answeredByPosting: CaseKind[] = [
  'paid_after_refund',
  'paid_twice',
  'unexplained_outflow',
  'settlement_lost',
  'chain_unread',
]
export const answerable: CaseKind[] = ['break', 'receivable_overdue', ...answeredByPosting]

const isDebt = ({ account }: NamedEntry): boolean => account.startsWith(receivable(''))

/** Open transfers account for every cent in these, so a change by hand is wrong unless it mends a break. */
const isTransfersOwn = (entry: NamedEntry): boolean =>
  [inTransit, suspense, unmatchedSettlements].includes(entry.account) ||
  entry.account.startsWith(partnerFloat('')) ||
  (isDebt(entry) && entry.amount > 0n)

const refuse = (index: number, detail: string): Problem => fieldProblem('invalid_request', `entries.${index}`, detail)

export const entriesOf = ({ entries }: Adjustment): NamedEntry[] =>
  entries.map((entry) => ({ ...entry, amount: BigInt(entry.amount) }))

export async function proposeAdjustment(
  services: ReconcileServices,
  { entries, reason, caseId, postedOn, actor, idempotency }: Proposal,
): Promise<Adjustment & { replayed: boolean }> {
  const { db, now } = services
  const offChain = await chainFault(services, entries)
  const { id, replayed } = await createOnce(db, { prefix: 'adj', idempotency }, async (tx, id) => {
    const [unbalanced] = totalsOf(entries)
    if (unbalanced) {
      const gap = formatMoney(
        money(unbalanced.amount > 0n ? unbalanced.amount : -unbalanced.amount, unbalanced.currency),
      )
      throw fieldProblem(
        'invalid_request',
        'entries',
        `Debits and credits differ by ${gap}. Each currency must balance.`,
      )
    }
    await checkedEntries(tx, entries, await caseFor(tx, caseId))
    if (offChain) throw offChain
    if (postedOn) await checkDay(tx, postedOn, entries, now())
    const stored = entries.map((entry) => ({ ...entry, amount: String(entry.amount) }))
    const createdBy = { keyId: actor.keyId, name: actor.name }
    await insertAdjustment(tx, { id, entries: stored, reason, caseId, postedOn, createdBy, createdAt: now() })
    await audit(tx, [{ actor, action: 'adjustment.propose', subject: id, reason }], now())
  })
  return { ...(await adjustmentNamed(db, id)), replayed }
}

export async function adjustmentNamed(db: Database, id: string): Promise<Adjustment> {
  const found = await findAdjustment(db, id)
  if (found) return found
  throw notFound('adjustment')
}

async function checkDay(db: Database, day: string, entries: NamedEntry[], now: Date): Promise<void> {
  const [first, last] = [dayOf((await openSince(db)) ?? now), dayOf(now)]
  if (day < first || day > last)
    throw fieldProblem('invalid_request', 'posted_on', `Give a day from ${first} to ${last}.`)
  if (day < last && entries.some(({ account, amount }) => account.startsWith(customerAccount('')) && amount > 0n))
    throw fieldProblem(
      'invalid_request',
      'posted_on',
      'A customer is debited today, since they may not have had it then.',
    )
}

async function caseFor(db: Database, id: string | null | undefined): Promise<Case | undefined> {
  const item = id ? await findCase(db, id) : undefined
  if (!id || (item && answerable.includes(item.kind))) return item
  const message = `Give a case of one of these kinds: ${answerable.join(', ')}.`
  throw fieldProblem('invalid_request', 'case_id', message, 'Choose a case from the list.')
}

/** Gives the entries with their accounts' ids, and keeps the vault's and the customers' among them locked. */
async function checkedEntries(tx: Database, entries: NamedEntry[], item: Case | undefined): Promise<Entry[]> {
  const ids: number[] = []
  for (const [index, entry] of entries.entries()) {
    const { account, currency } = entry
    const id = await findLedgerAccount(tx, account, currency)
    if (id === undefined) throw refuse(index, `There is no account ${account} in ${currency}.`)
    if (ids.includes(id)) throw refuse(index, `${account} has an entry in ${currency} already. Give one, for the net.`)
    if (account === blockedFunds && !(item?.kind === 'break' && item.evidence.account === blockedFunds))
      throw refuse(
        index,
        `Only compliance releases money from ${account}. It can be adjusted only with the case of its own break.`,
      )
    if (isTransfersOwn(entry) && item?.kind !== 'break')
      throw refuse(index, `${account} follows the transfers. It can be adjusted only with the case of a break.`)
    ids.push(id)
  }
  const isCustomers = (index: number): boolean => entries[index]?.account.startsWith(customerAccount('')) === true
  // Acceptance locks the vault and its senders in one call, so taking them in two would deadlock with it.
  const balances = await lockAccounts(
    tx,
    ids.filter((_, index) => isCustomers(index) || entries[index]?.account === vault),
  )
  return entries.map((entry, index) => {
    const account = ids[index] as number
    const balance = isCustomers(index) ? balances.get(account) : undefined
    if (balance?.frozen) throw fieldProblem('account_frozen', `entries.${index}`, 'The account is frozen.')
    if (balance && entry.amount > balance.available.amount) {
      const detail = `It would overdraw the account, which has ${formatMoney(balance.available)} available.`
      throw fieldProblem('insufficient_funds', `entries.${index}`, detail)
    }
    return { ...entry, account }
  })
}

/** The vault and the gas may only be moved towards what the chain holds. */
async function chainFault(services: ReconcileServices, entries: NamedEntry[]): Promise<Problem | undefined> {
  if (!entries.some(({ account }) => account === vault || account === gas)) return undefined
  const reading = await takeReading(services, { readOnly: false })
  for (const [index, { account, amount, currency }] of entries.entries()) {
    const { held, booked } = account === vault ? reading.vault : reading.gas
    const gap = held - booked
    if ((account !== vault && account !== gas) || (amount > 0n ? amount <= gap : amount >= gap)) continue
    const [inBooks, onChain] = [booked, held].map((each) => formatMoney(money(each, currency)))
    return refuse(
      index,
      `${account} is ${inBooks} in the books and ${onChain} on the chain. It may only move towards that.`,
    )
  }
  return undefined
}

/** Posts an adjustment that a second person approves. Safe to repeat. */
export async function approveAdjustment(services: ReconcileServices, id: string, actor: Actor): Promise<Adjustment> {
  const { db } = services
  const proposed = await adjustmentNamed(db, id)
  await requireSecondPerson(db, { thing: 'adjustment', madeBy: proposed.createdBy.keyId }, actor)
  const entries = entriesOf(proposed)
  const item = await caseFor(db, proposed.caseId)
  const postedBefore = await countPosted(db)
  const offChain = await chainFault(services, entries)

  const decided = await decide(services, id, 'posted', { actor }, async (commit) => {
    const { tx, now } = commit
    if (await isHalted(tx)) throw halted()
    if (offChain) throw offChain
    // The chain was read before the lock, so another adjustment may have mended the same gap since.
    if ((await countPosted(tx)) !== postedBefore && entries.some(({ account }) => account === vault || account === gas))
      throw new Problem('decision_refused', 'Another adjustment was posted just now. Approve this one again.')
    if (item?.kind !== 'break') await writeOffDebts(id, entries, commit)
    const checked = await checkedEntries(tx, entries, item)
    const date = dateForDay({ at: now, closedUntil: await closedUntil(tx) }, proposed.postedOn ?? dayOf(now))
    const memo = `${id} ${proposed.reason}`
    const [journal] = await post(tx, commit.chart, [{ kind: 'adjustment', memo, entries: checked }], date)
    if (item && answeredByPosting.includes(item.kind))
      await liftCases(tx, [item.kind], [item.subject], `Booked by ${id}.`, now)
    return journal
  })
  await matchNewPostings(services)
  if (item?.kind === 'break') await reconcile(services)
  return decided
}

/**
 * A credit to what a partner owes is set against its oldest debts, as a repayment would be. It is a write-off as far as
 * it is an expense: the rest was repaid in some other way.
 */
async function writeOffDebts(id: string, entries: NamedEntry[], commit: Commit): Promise<void> {
  const expenses = entries.filter(({ account, currency }) => account.startsWith('expenses:') && currency === 'USDC')
  let expensed = expenses.reduce((sum, { amount }) => sum + amount, 0n)
  for (const [index, entry] of entries.entries()) {
    if (!isDebt(entry)) continue
    const partner = entry.account.slice(receivable('').length)
    // What the partner has overpaid goes against the debt first, so that only the rest is written off.
    if (expensed > 0n) await useOverpayment(commit, partner)
    const owed = await recover(commit, partner, -entry.amount, id)
    if (owed < -entry.amount) throw refuse(index, `The partner owes only ${formatMoney(money(owed, 'USDC'))}.`)
    // biome-ignore lint/complexity/useMathMinMax: Math.min takes no bigint.
    if (expensed > 0n) await addWriteOff(commit.tx, partner, owed < expensed ? owed : expensed)
    expensed -= owed
  }
}

export const rejectAdjustment = (
  services: ReconcileServices,
  id: string,
  actor: Actor,
  reason?: string,
): Promise<Adjustment> => decide(services, id, 'rejected', { actor, reason }, async () => undefined)

function decide(
  services: ReconcileServices,
  id: string,
  status: 'posted' | 'rejected',
  { actor, reason }: { actor: Actor; reason?: string },
  carryOut: (commit: Commit) => Promise<number | undefined>,
): Promise<Adjustment> {
  return withCommit(services, async (commit) => {
    const { tx, now } = commit
    await lockAdjustments(tx)
    const found = await adjustmentNamed(tx, id)
    if (found.status === status) return found
    if (found.status !== 'proposed')
      throw new Problem('decision_refused', `This adjustment is already ${found.status}. Propose another.`)
    const decidedBy = { keyId: actor.keyId, name: actor.name }
    const change = { status, journal: (await carryOut(commit)) ?? null, decidedBy, decidedAt: now }
    await changeAdjustment(tx, id, change)
    const action = status === 'posted' ? 'adjustment.approve' : 'adjustment.reject'
    await audit(tx, [{ actor, action, subject: id, reason }], now)
    return { ...found, ...change }
  })
}
