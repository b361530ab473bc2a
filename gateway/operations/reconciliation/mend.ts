import assert from 'node:assert/strict'
import { type AccountId, lockAccounts, type Money, parseMoney, repairAccount } from '../../../ledger/index.ts'
import { codeOf } from '../../platform/database.ts'
import { Problem } from '../../platform/problem.ts'
import { vault } from '../../records/chart.ts'
import { findLedgerAccount } from '../../records/journals.ts'
import { changeDebts } from '../../records/receivables.ts'
import { debtClaims, debtsOf, findGaps, repairHolds } from '../../records/reconciliation/claims.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import type { Commit } from '../../saga/step.ts'
import { stepNames } from '../../saga/steps.ts'
import { bookProvidersWord, type ReturnMeans, recordReturn, returnedByHand } from '../returns.ts'
import type { BreakEvidence } from './remedies.ts'

const checkViolation = '23514'

/** Puts right a break whose remedy has `mend`, from the books as they are now. The caller has locked its transfer. */
export async function mendBreak(
  { kind, account = '', sequence, actual, unbooked }: BreakEvidence,
  transfer: Transfer | undefined,
  services: ReturnMeans,
  commit: Commit,
): Promise<unknown> {
  const { tx, chart, now } = commit
  const subject = (): Transfer => transfer ?? assert.fail(`This ${kind} break names its transfer.`)
  if (unbooked) {
    const { attempt, receipt, amount } = unbooked
    if (kind === 'payout_differs' && unbooked.kind === 'returned' && subject().progress.status === 'completed')
      return recordReturn(subject(), receipt, parseMoney(amount.amount, amount.currency) as Money, services, commit)
    const answer = unbooked.kind === 'paid' ? { kind: 'paid' as const, receipt } : returnedByHand(receipt)
    return bookProvidersWord(subject(), attempt, answer, services, commit)
  }

  const id = (await findLedgerAccount(tx, account, actual?.currency ?? 'USDC')) as AccountId
  await lockAccounts(tx, [chart(vault, 'USDC'), id, ...(transfer ? [transfer.account] : [])])
  if (kind === 'receivable') {
    const gaps = await findGaps(tx, debtClaims(stepNames, [subject().sequence]), debtsOf([subject().sequence]))
    const usdc = gaps.reduce((sum, gap) => sum + BigInt(gap.expected) - BigInt(gap.actual), 0n)
    return changeDebts(tx, [{ transfer: subject(), usdc }], now)
  }
  const repair = kind === 'hold' ? repairHolds(tx, stepNames, sequence as number) : repairAccount(tx, id)
  return repair.catch((error: unknown) => {
    if (codeOf(error) !== checkViolation) throw error
    throw new Problem('decision_refused', 'The account is frozen, or would be overdrawn. Unfreeze or fund it first.')
  })
}
