import assert from 'node:assert/strict'
import { credit, debit, formatAmount, lockAccounts, type Money, money, moneyJson, post } from '../../../ledger/index.ts'
import { fieldProblem, Problem } from '../../platform/problem.ts'
import { type Actor, audit } from '../../records/audit.ts'
import { changeEntry, findEntry, saveMatchStates } from '../../records/bank/entries.ts'
import { type Funding, findFunding, insertFundings, insertReport, markReversed } from '../../records/bank/fundings.ts'
import { isHalted } from '../../records/cases.ts'
import { bank } from '../../records/chart.ts'
import { createOnce, type Idempotency } from '../../records/requests.ts'
import { fundsProblem, halted } from '../admit.ts'
import { type BankLock, type BankServices, dateForDay, takeBankLock, undo, withBankLock } from './bank-lock.ts'
import { reopen } from './book.ts'
import { matchEntries, matchedWith, matchOpenEntries } from './match.ts'
import { type Report, samenessOf } from './same-money.ts'

export type FundingKind = 'deposit' | 'withdrawal'

interface FundingRequest extends Omit<Report, 'amount' | 'currency'> {
  kind: FundingKind
  amount: Money
  actor: Actor
  idempotency: Idempotency | undefined
}

const amountMax = 10n ** 15n - 1n

export const kindOf = ({ amount }: Funding): FundingKind => (amount > 0n ? 'deposit' : 'withdrawal')

/**
 * Books money that has reached our bank for a customer, or is to leave it. This moves no money itself. If the money
 * is credited already, it gives that deposit, with `wasBooked`.
 */
export async function fund(
  services: BankServices,
  { kind, amount: given, actor, idempotency, ...request }: FundingRequest,
): Promise<Funding & { replayed: boolean; wasBooked: boolean }> {
  const { db, chart } = services
  const { account, source, bankReference } = request
  if (given.amount === 0n) throw fieldProblem('amount_too_small', 'amount', 'Give an amount above zero.')
  if (given.amount > amountMax)
    throw fieldProblem('amount_too_large', 'amount', `Give at most ${formatAmount(money(amountMax, given.currency))}.`)
  const scope = { prefix: kind === 'deposit' ? 'dep' : 'wd', scope: account.id, idempotency } as const
  const sum = { currency: account.currency, amount: kind === 'deposit' ? given.amount : -given.amount }

  const { id, replayed } = await createOnce(db, scope, async (tx, id) => {
    if (given.currency !== account.currency)
      throw fieldProblem(
        'invalid_request',
        'currency',
        `The account holds ${account.currency}. Give the amount in that.`,
      )
    const lock = await takeBankLock(services, tx, actor)
    const log = (action: string, id: string): Promise<void> =>
      audit(tx, [{ actor, action, subject: account.id, detail: { id, ...moneyJson(given) } }], lock.at)
    const same = await samenessOf(lock, { ...request, ...sum })
    if (same.kind === 'booked') {
      await insertReport(tx, { id, funding: same.funding.id, source, bankReference })
      return log(`account.${kind}_repeated`, same.funding.id)
    }

    await requireRoom(lock, [{ account: account.number, amount: sum.amount }])
    const [debited, credited] = kind === 'deposit' ? [bank, account.number] : [account.number, bank]
    const entries = [debit(debited, given), credit(credited, given)]
    const { entry, others } = same
    const date = entry ? dateForDay(lock, entry.bookedOn) : lock.at
    const [journal] = (await post(tx, chart, [{ kind, memo: id, entries }], date)) as [number]
    const row = { id, journal, account: account.number, amount: sum.amount, bankReference, source }
    await insertFundings(tx, [{ ...row, createdBy: actor.keyId, createdAt: lock.at }])
    await log(`account.${kind}`, id)
    if (entry) {
      await reopen(lock, [entry])
      await saveMatchStates(tx, [matchedWith(entry, { kind, subject: id, journal, accountId: account.id })])
    }
    await matchOpenEntries(lock, others, sum)
  })

  const funding = (await findFunding(db, id)) ?? assert.fail()
  const wasBooked = funding.id !== id
  return { ...funding, replayed: replayed || wasBooked, wasBooked }
}

/** Locks the accounts, and throws unless each can take its change. A negative amount is a debit. */
async function requireRoom({ tx }: BankLock, changes: Pick<Funding, 'account' | 'amount'>[]): Promise<void> {
  const debits = new Map<number, bigint>()
  for (const { account, amount } of changes)
    debits.set(account, (debits.get(account) ?? 0n) - (amount < 0n ? amount : 0n))
  // A restored database may show money that has since been spent.
  if (changes.some(({ amount }) => amount < 0n) && (await isHalted(tx))) throw halted()
  for (const [account, balance] of await lockAccounts(tx, [...debits.keys()])) {
    const problem = fundsProblem(
      balance,
      balance.available.amount,
      debits.get(account) as bigint,
      'It cannot be overdrawn.',
    )
    if (problem) throw problem
  }
}

/** Reverses the journals of deposits or withdrawals. The caller deals with their bank entries. */
export async function takeBack(lock: BankLock, kind: FundingKind, fundings: Funding[], reason: string): Promise<void> {
  const { tx, at, actor } = lock
  await requireRoom(
    lock,
    fundings.map(({ account, amount }) => ({ account, amount: -amount })),
  )
  const reversals = await undo(
    lock,
    fundings.map(({ journal }) => journal),
    `${kind}_reversal`,
  )
  await markReversed(
    tx,
    fundings.map(({ id, journal }) => ({ id, reversal: reversals.get(journal) as number })),
    at,
  )
  const action = { actor, action: `account.reverse_${kind}`, reason }
  await audit(
    tx,
    fundings.map(({ id, accountId }) => ({ ...action, subject: accountId, detail: { id } })),
    at,
  )
}

/** Reverses a deposit or withdrawal that was booked in error. Its bank entry, if it has one, becomes unmatched. */
export const reverseFunding = (
  services: BankServices,
  { kind, id, reason, actor }: { kind: FundingKind; id: string; reason: string; actor: Actor },
): Promise<Funding> =>
  withBankLock(services, actor, async (lock) => {
    const { tx } = lock
    const funding = await findFunding(tx, id)
    if (!funding || kindOf(funding) !== kind) throw new Problem('not_found', `There is no such ${kind}.`)
    if (funding.reversal) return funding
    await takeBack(lock, kind, [funding], reason)
    const entry = await findEntry(tx, funding.entryId ?? '')
    if (entry) {
      await reopen(lock, [entry])
      await changeEntry(tx, entry, { notJournal: entry.journal })
    }
    await matchEntries(lock, funding)
    return (await findFunding(tx, id)) as Funding
  })
