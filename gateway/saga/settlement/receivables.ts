import { lockAccounts } from '../../../ledger/index.ts'
import { liftCases } from '../../records/cases.ts'
import { vault } from '../../records/chart.ts'
import { clearOldestDebts, findOverdue } from '../../records/receivables.ts'
import type { Commit } from '../step.ts'

/** Sets a partner's repayment against its oldest debts, and gives how much of it was owed. */
export async function recover(commit: Commit, partner: string, amount: bigint, source: string): Promise<bigint> {
  await takeTurn(commit)
  const cleared = await clearOldestDebts(commit.tx, partner, amount, source)
  const isLate = (await findOverdue(commit.tx, overdueBefore(commit))).some((debt) => debt.partner === partner)
  if (!isLate) await liftCases(commit.tx, ['receivable_overdue'], [partner], 'The partner has repaid.', commit.now)
  return cleared
}

/** Whatever reduces debts or reports on them holds the vault's lock, so no two clear the same one. */
export const takeTurn = ({ tx, chart }: Commit): Promise<unknown> => lockAccounts(tx, [chart(vault, 'USDC')])

export const overdueBefore = ({ now, settings }: Commit): Date =>
  new Date(now.getTime() - settings.receivableOverdueAfterMs)
