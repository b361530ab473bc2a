import { balanceOf, credit, debit, lockAccounts, money } from '../../../ledger/index.ts'
import { liftCases } from '../../records/cases.ts'
import { overpayment, receivable, vault } from '../../records/chart.ts'
import { clearOldestDebts, findOverdue } from '../../records/receivables.ts'
import type { Commit } from '../step.ts'

/** Sets a partner's repayment against its oldest debts, and gives how much of it was owed. */
export async function recover(commit: Commit, partner: string, amount: bigint, source: string): Promise<bigint> {
  await lockVault(commit)
  const cleared = await clearOldestDebts(commit.tx, partner, amount, source)
  const isLate = (await findOverdue(commit.tx, overdueBefore(commit))).some((debt) => debt.partner === partner)
  if (!isLate) await liftCases(commit.tx, ['receivable_overdue'], [partner], 'The partner has repaid.', commit.now)
  return cleared
}

/** A repayment can be booked before its debt: the partner may hear of a return first, or we may have been restored. */
export async function useOverpayment(commit: Commit, partner: string): Promise<void> {
  await lockVault(commit)
  const paidAhead = -(await balanceOf(commit.tx, commit.chart(overpayment(partner), 'USDC')))
  if (paidAhead <= 0n) return
  const used = money(await recover(commit, partner, paidAhead, 'an earlier overpayment'), 'USDC')
  const entries = [debit(overpayment(partner), used), credit(receivable(partner), used)]
  if (used.amount > 0n) await commit.post([{ kind: 'recovery', memo: 'from an earlier overpayment', entries }])
}

/** Whatever reduces debts or reports on them holds the vault's lock, so no two clear the same one. */
export const lockVault = ({ tx, chart }: Commit): Promise<unknown> => lockAccounts(tx, [chart(vault, 'USDC')])

export const overdueBefore = ({ now, settings }: Commit): Date =>
  new Date(now.getTime() - settings.receivableOverdueAfterMs)
