import { formatMoney, money, moneyJson } from '../../ledger/index.ts'
import { idFromUuid } from '../platform/ids.ts'
import { acknowledgedSince, type NewCase, openCases } from '../records/cases.ts'
import { debtorsOf, findOverdue, type Overdue } from '../records/receivables.ts'
import { type CommitServices, withCommit } from '../saga/commit.ts'
import { lockVault, overdueBefore, useOverpayment } from '../saga/settlement/receivables.ts'

/** Opens one case for each partner that has owed anything for too long. */
export function reportOverdue(services: CommitServices): Promise<void> {
  return withCommit(services, async (commit) => {
    const { tx, now } = commit
    const debtors = await debtorsOf(tx)
    if (debtors.length === 0) return
    await lockVault(commit)
    for (const partner of debtors) await useOverpayment(commit, partner)

    const acknowledged = await acknowledgedSince(tx, 'receivable_overdue', overdueBefore(commit))
    const overdue = (await findOverdue(tx, overdueBefore(commit))).filter(
      ({ partner }) => !acknowledged.includes(partner),
    )
    await openCases(tx, overdue.map(overdueCase), now)
  })
}

const overdueCase = ({ partner, usdc, count, oldest }: Overdue): NewCase & { transferId: string } => ({
  kind: 'receivable_overdue',
  subject: partner,
  transferId: idFromUuid('tr', oldest),
  summary: `${partner} is late in repaying ${formatMoney(money(usdc, 'USDC'))}. Ask it to send that to the vault.`,
  evidence: { partner, overdue: moneyJson(money(usdc, 'USDC')), transfers: count },
})
