import assert from 'node:assert/strict'
import {
  credit,
  debit,
  formatAmount,
  lockAccounts,
  type Money,
  money,
  moneyJson,
  post,
  type Standing,
} from '../../../ledger/index.ts'
import { dayMs, dayOf, shifted } from '../../platform/calendar.ts'
import { fieldProblem, Problem } from '../../platform/problem.ts'
import type { Account } from '../../records/accounts.ts'
import { type Actor, audit } from '../../records/audit.ts'
import { findEntry, type Sum, unidentifiedEntries } from '../../records/bank/entries.ts'
import { changeFunding, type Funding, findFunding, insertFundings, possibleTwins } from '../../records/bank/fundings.ts'
import { lockBank } from '../../records/bank/statements.ts'
import { isHalted } from '../../records/cases.ts'
import { bank } from '../../records/chart.ts'
import { createOnce, type Idempotency } from '../../records/requests.ts'
import { fundsProblem, halted } from '../admit.ts'
import { atDesk, type BankServices, type Desk, reopen } from './book.ts'
import { daysApartMax, matchEntries, sharesReference } from './match.ts'

export type FundingKind = 'deposit' | 'withdrawal'

export interface FundingRequest {
  kind: FundingKind
  account: Account
  amount: Money
  bankReference?: string | null
  /** The caller's word that this is not money which a statement has credited. */
  allowDuplicate?: boolean
  actor: Actor
  idempotency: Idempotency | undefined
}

const amountMax = 10n ** 15n - 1n

export const kindOf = ({ amount }: Funding): FundingKind => (amount > 0n ? 'deposit' : 'withdrawal')

/**
 * Books money that has reached our bank for a customer, or is to leave it. It moves none itself. Where a statement has
 * already credited that money, it gives that deposit.
 */
export async function fund(
  { db, chart, now }: BankServices,
  { kind, account, amount: given, bankReference = null, allowDuplicate = false, actor, idempotency }: FundingRequest,
): Promise<Funding & { replayed: boolean }> {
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
    await lockBank(tx)
    const desk = { tx, chart, actor, at: now() }
    const row = { account: account.number, amount: sum.amount, bankReference }
    const twin = await twinOf(desk, row, account.currency, allowDuplicate)
    if (twin) return changeFunding(tx, twin.id, { claimedAs: id })

    const journal = await move(desk, account.number, sum, { kind, memo: id })
    await insertFundings(tx, [{ ...row, id, journal, createdBy: actor.keyId, createdAt: desk.at }])
    const detail = { id, ...moneyJson(given) }
    await audit(tx, [{ actor, action: `account.${kind}`, subject: account.id, detail }], desk.at)
    const parked = bankReference ? await unidentifiedEntries(tx, sum) : []
    const identified = parked.find((entry) => sharesReference(entry, row))
    if (identified) await reopen(desk, identified)
    await matchEntries(tx, sum)
  })

  const funding = (await findFunding(db, id)) ?? assert.fail()
  return { ...funding, replayed: replayed || funding.id !== id }
}

/**
 * The deposit that a statement has made of this money. It throws if a request has booked the reference already, or if
 * only the caller can tell.
 */
async function twinOf(
  { tx, at }: Desk,
  row: Pick<Funding, 'account' | 'amount' | 'bankReference'>,
  currency: string,
  allowDuplicate: boolean,
): Promise<Funding | undefined> {
  const found = await possibleTwins(tx, row)
  const unclaimed = found.filter((each) => each.account === row.account && each.isFromStatement && !each.claimedAs)
  const same = found.filter((each) => each.currency === currency && sharesReference(each, row))
  if (same.length === 0) return allowDuplicate ? undefined : twinByAmount(unclaimed, at)
  const twin = same.find((each) => unclaimed.includes(each))
  if (twin) return twin
  const detail = `This amount is already booked under this reference, as ${same[0]?.id}. Reverse that if it is wrong.`
  throw fieldProblem('already_booked', 'bank_reference', detail)
}

/** Of deposits that are newest first. An old one is as likely to be last month's payment as this one, reported late. */
function twinByAmount(alike: Funding[], at: Date): Funding | undefined {
  const [newest] = alike
  const recent = alike.findLast(({ createdAt }) => createdAt >= shifted(at, -daysApartMax * dayMs))
  if (recent || !newest) return recent
  const detail = `A bank statement credited this amount to the account on ${dayOf(newest.createdAt)}, as ${newest.id}. If this is other money, send "allow_duplicate": true.`
  throw fieldProblem('already_booked', 'amount', detail)
}

/** Credits a customer from the bank, or below zero debits them, and gives the journal. */
async function move(
  { tx, chart, at }: Desk,
  account: number,
  { amount, currency }: Sum,
  journal: { kind: string; memo: string },
): Promise<number> {
  // A restored database may show money that has since been spent.
  if (amount < 0n && (await isHalted(tx))) throw halted()
  const standing = (await lockAccounts(tx, [account])).get(account) as Standing
  const problem = fundsProblem(
    standing,
    standing.available.amount,
    amount < 0n ? -amount : 0n,
    'It cannot be overdrawn.',
  )
  if (problem) throw problem
  const size = money(amount < 0n ? -amount : amount, currency)
  const entries = amount > 0n ? [debit(bank, size), credit(account, size)] : [debit(account, size), credit(bank, size)]
  return (await post(tx, chart, [{ ...journal, entries }], at))[0] as number
}

/** Undoes one that was booked in error. Its entry, if it has one, goes back to the list. */
export const reverseFunding = (
  services: BankServices,
  { kind, id, reason, actor }: { kind: FundingKind; id: string; reason: string; actor: Actor },
): Promise<Funding> =>
  atDesk(services, actor, async (desk) => {
    const { tx, at } = desk
    const funding = await findFunding(tx, id)
    if (!funding || kindOf(funding) !== kind) throw new Problem('not_found', `There is no such ${kind}.`)
    if (funding.reversal) return funding
    const back = { currency: funding.currency, amount: -funding.amount }
    const reversal = await move(desk, funding.account, back, { kind: `${kind}_reversal`, memo: funding.id })
    const change = { reversal, reversedAt: at, entryId: null }
    await changeFunding(tx, funding.id, change)
    const entry = await findEntry(tx, funding.entryId ?? '')
    if (entry) await reopen(desk, entry)
    await matchEntries(tx, funding)
    const action = { actor, action: `account.reverse_${kind}`, subject: funding.accountId, reason }
    await audit(tx, [{ ...action, detail: { id: funding.id } }], at)
    return (await findFunding(tx, id)) as Funding
  })
