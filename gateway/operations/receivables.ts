import { balanceOf, credit, debit, formatMoney, money, moneyJson } from '../../ledger/index.ts'
import { idFromUuid } from '../platform/ids.ts'
import { acknowledgedSince, type NewCase, openCases } from '../records/cases.ts'
import { overpayment, receivable } from '../records/chart.ts'
import { debtorsOf, findOverdue, type Overdue } from '../records/receivables.ts'
import type { CommitServices } from '../saga/commit.ts'
import { withCommit } from '../saga/commit.ts'
import { overdueBefore, recover, takeTurn } from '../saga/settlement/receivables.ts'
import type { Commit } from '../saga/step.ts'

/** Opens one case for each partner that has owed anything for too long. */
export function reportOverdue(services: CommitServices): Promise<void> {
  return withCommit(services, async (commit) => {
    const { tx, now } = commit
    const debtors = await debtorsOf(tx)
    if (debtors.length === 0) return
    await takeTurn(commit)
    for (const partner of debtors) await useOverpayment(commit, partner)

    const acknowledged = await acknowledgedSince(tx, 'receivable_overdue', overdueBefore(commit))
    const overdue = (await findOverdue(tx, overdueBefore(commit))).filter(
      ({ partner }) => !acknowledged.includes(partner),
    )
    await openCases(tx, overdue.map(overdueCase), now)
  })
}

/** A repayment can be booked before its debt: the partner may hear of a return first, or we may have been restored. */
async function useOverpayment(commit: Commit, partner: string): Promise<void> {
  const paidAhead = -(await balanceOf(commit.tx, commit.chart(overpayment(partner), 'USDC')))
  if (paidAhead <= 0n) return
  const used = money(await recover(commit, partner, paidAhead, 'an earlier overpayment'), 'USDC')
  const entries = [debit(overpayment(partner), used), credit(receivable(partner), used)]
  if (used.amount > 0n) await commit.post([{ kind: 'recovery', memo: 'from an earlier overpayment', entries }])
}

const overdueCase = ({ partner, usdc, count, oldest }: Overdue): NewCase & { transferId: string } => ({
  kind: 'receivable_overdue',
  subject: partner,
  transferId: idFromUuid('tr', oldest),
  summary: `${partner} is late in repaying ${formatMoney(money(usdc, 'USDC'))}. Ask it to send that to the vault.`,
  evidence: { partner, overdue: moneyJson(money(usdc, 'USDC')), transfers: count },
})
