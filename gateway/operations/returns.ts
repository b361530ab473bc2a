// Returns that reach us by an operator's word: of part of a payment, or under a receipt that names no transfer.
import { type Balance, formatMoney, lockAccounts, type Money, moneyJson } from '../../ledger/index.ts'
import type { RailAnswer } from '../../rails/index.ts'
import { fieldProblem, Problem } from '../platform/problem.ts'
import { type Actor, audit } from '../records/audit.ts'
import { isHalted } from '../records/cases.ts'
import { vault } from '../records/chart.ts'
import { isSameReceipt, paidAttempt, partUnder } from '../records/transfers/payout.ts'
import { lockTransfers } from '../records/transfers/store.ts'
import type { Progress, Transfer } from '../records/transfers/transfer.ts'
import { type CommitServices, withCommit } from '../saga/commit.ts'
import { bookByProvider } from '../saga/payout/book.ts'
import type { PayoutEvent } from '../saga/payout/decide.ts'
import { bookPartReturn, returnedPartOf, unbookedShareOf } from '../saga/payout/returns.ts'
import { amend } from '../saga/progress.ts'
import type { Commit } from '../saga/step.ts'
import { fundsProblem, halted } from './admit.ts'
import type { Services } from './services.ts'

export type ReturnMeans = Pick<Services, 'providers' | 'jobs' | 'lists'>

interface Return {
  /**
   * The provider's receipt, which identifies the return. Booking it again sets its amount, and an amount of zero takes
   * it back.
   */
  receipt: string
  amount: Money
  reason: string
}

export const bookReturn = (
  services: CommitServices & ReturnMeans,
  sequence: number,
  { receipt, amount, reason }: Return,
  actor: Actor,
): Promise<boolean> =>
  withCommit(services, async (commit) => {
    const [transfer] = (await lockTransfers(commit.tx, [sequence])) as [Transfer]
    if (!(await recordReturn(transfer, receipt, amount, services, commit))) return false
    const detail = { receipt, ...moneyJson(amount) }
    await audit(commit.tx, [{ actor, action: 'transfer.return', subject: transfer.id, reason, detail }], commit.now)
    return true
  })

/**
 * Books a return, and gives false if it was booked already. Parts that add up to the whole payment are a return like
 * any other.
 */
export async function recordReturn(
  given: Transfer,
  receipt: string,
  amount: Money,
  services: ReturnMeans,
  commit: Commit,
): Promise<boolean> {
  const { tx, chart, now } = commit
  const { receive, account, progress } = given
  const { parts = {}, principal = '0', usdc = '0' } = progress.returned ?? {}
  const others = Object.entries(parts).filter(([name]) => !isSameReceipt(name, receipt))
  const booked = partUnder(parts, receipt) ?? '0'
  if (amount.currency !== receive.currency)
    throw fieldProblem('invalid_request', 'amount.currency', `Give it in ${receive.currency}, as it was paid.`)
  if (booked === String(amount.amount)) return false
  if (isReturnedByHand(progress) && booked !== '0') {
    if (amount.amount !== 0n)
      throw fieldProblem(
        'invalid_request',
        'amount',
        'A whole return cannot be made a part. Give zero to take it back.',
      )
    await bookEvent(given, { kind: 'return_taken_back' }, services, commit)
    return true
  }
  const [paid, another] = progress.attempts.filter(({ state }) => state === 'paid')
  if (progress.status !== 'completed' || !paid)
    throw new Problem('not_paid', 'Only a completed transfer can come back.')
  if (another) throw new Problem('decision_refused', 'It was paid twice. Book what comes back by an adjustment.')

  const all = Object.fromEntries(amount.amount > 0n ? [...others, [receipt, String(amount.amount)]] : others)
  const transfer = amend(given, { returned: { parts: all, principal, usdc } }, now)
  const total = returnedPartOf(transfer)
  if (total.amount > receive.amount)
    throw fieldProblem(
      'amount_too_large',
      'amount',
      `${formatMoney(total)} would have come back, of ${formatMoney(receive)}.`,
    )
  if (total.amount === receive.amount) {
    await bookProvidersWord(transfer, paid.number, returnedByHand(receipt), services, commit)
    return true
  }

  if (await isHalted(tx)) throw halted()
  const share = unbookedShareOf(transfer)
  if (share.principal.amount === 0n)
    throw fieldProblem('amount_too_small', 'amount', 'That makes no difference to the sender, in whole cents.')
  const balance = (await lockAccounts(tx, [chart(vault, 'USDC'), account])).get(account) as Balance
  const problem = fundsProblem(balance, balance.available.amount, -share.principal.amount, 'It cannot be overdrawn.')
  if (problem) throw problem
  await bookPartReturn(transfer, share, commit)
  const sums = {
    principal: String(BigInt(principal) + share.principal.amount),
    usdc: String(BigInt(usdc) + share.usdc.amount),
  }
  await commit.save([amend(transfer, { returned: { parts: all, ...sums } }, now, 'part_returned')])
  return true
}

const byHand = 'BOOKED_BY_OPERATOR'

export const returnedByHand = (receipt: string): RailAnswer => ({
  kind: 'returned',
  receipt,
  code: 'other',
  nativeCode: byHand,
})

/** An operator has booked its whole return, under receipts by which it can be taken back. */
export const isReturnedByHand = ({ attempts, returned }: Progress): boolean =>
  paidAttempt(attempts)?.nativeCode === byHand && Object.keys(returned?.parts ?? {}).length > 0

/** Books what an operator has from the provider, as if the provider had said it itself. */
export const bookProvidersWord = (
  transfer: Transfer,
  attempt: number,
  answer: RailAnswer,
  services: ReturnMeans,
  commit: Commit,
): Promise<void> => bookEvent(transfer, { kind: 'reply', attempt, answer }, services, commit)

async function bookEvent(transfer: Transfer, event: PayoutEvent, services: ReturnMeans, commit: Commit): Promise<void> {
  if (await isHalted(commit.tx)) throw halted()
  const moved = await bookByProvider([transfer], event, services, commit)
  await commit.save(moved.map((each) => each.transfer))
}
