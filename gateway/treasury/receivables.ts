import { and, lte, sql } from 'drizzle-orm'
import { balanceOf, credit, debit, formatMoney, lockAccounts, money, moneyJson, unnest } from '../../ledger/index.ts'
import { liftCases, type NewCase, openCases } from '../cases/cases.ts'
import { overpayment, receivable, vault } from '../chart.ts'
import type { Database } from '../database/connect.ts'
import type { Gateway } from '../gateway.ts'
import { idDigits, idFromUuid } from '../ids.ts'
import { type Commit, commit } from '../saga/commit.ts'
import type { Transfer } from '../transfers/transfer.ts'
import { acknowledgedSince } from './acknowledged.ts'
import { receivables } from './schema.ts'

export async function openReceivables(tx: Database, cohort: Transfer[], now: Date): Promise<void> {
  await tx.execute(sql`
    insert into gateway.receivable (transfer_id, partner, usdc, outstanding, created_at)
    select transfer_id, partner, usdc, usdc, ${now.toISOString()} from ${unnest('owed', cohort, {
      transfer_id: ['uuid', (transfer) => idDigits(transfer.id)],
      partner: ['text', (transfer) => transfer.partner],
      usdc: ['bigint', (transfer) => transfer.usdc.amount],
    })}`)
}

/** Sets a partner's repayment against its oldest debts, and gives how much of it was owed. */
export async function recover(unit: Commit, partner: string, amount: bigint): Promise<bigint> {
  await takeTurn(unit)
  const cleared = await unit.tx.execute<{ paid: string }>(sql`
    update gateway.receivable set outstanding = outstanding - due.paid from (
      select id, least(outstanding, ${amount}::numeric - (sum(outstanding) over (order by id) - outstanding)) as paid
      from gateway.receivable where partner = ${partner} and outstanding > 0
    ) due where receivable.id = due.id and due.paid > 0
    returning due.paid`)
  const isLate = (await findOverdue(unit)).some((debt) => debt.partner === partner)
  if (!isLate) await liftCases(unit.tx, ['receivable_overdue'], [partner], 'The partner has repaid.', unit.now)
  return cleared.reduce((sum, row) => sum + BigInt(row.paid), 0n)
}

/** Opens one case for each partner that has owed anything for too long. */
export function reportOverdue(gateway: Gateway): Promise<void> {
  return commit(gateway, async (unit) => {
    const { tx, now } = unit
    const debtors = await tx.selectDistinct({ partner: receivables.partner }).from(receivables).where(isOutstanding)
    if (debtors.length === 0) return
    await takeTurn(unit)
    for (const { partner } of debtors) await useOverpayment(unit, partner)

    const acknowledged = await acknowledgedSince(tx, 'receivable_overdue', overdueBefore(unit))
    const overdue = (await findOverdue(unit)).filter(({ partner }) => !acknowledged.includes(partner))
    await openCases(tx, overdue.map(overdueCase), now)
  })
}

/** A repayment can be booked before its debt: the partner may hear of a return first, or we may have been restored. */
async function useOverpayment(unit: Commit, partner: string): Promise<void> {
  const paidAhead = -(await balanceOf(unit.tx, unit.gateway.chart(overpayment(partner), 'USDC')))
  if (paidAhead <= 0n) return
  const used = money(await recover(unit, partner, paidAhead), 'USDC')
  const entries = [debit(overpayment(partner), used), credit(receivable(partner), used)]
  if (used.amount > 0n) await unit.post([{ kind: 'recovery', memo: 'from an earlier overpayment', entries }])
}

/** Whatever reduces debts or reports on them holds the vault's lock, so no two clear the same one. */
const takeTurn = ({ tx, gateway }: Commit): Promise<unknown> => lockAccounts(tx, [gateway.chart(vault, 'USDC')])

const isOutstanding = sql`${receivables.outstanding} > 0`

const overdueBefore = ({ now, gateway }: Commit): Date =>
  new Date(now.getTime() - gateway.settings.receivableOverdueAfterMs)

type Overdue = { partner: string; usdc: bigint; count: number; oldest: string }

const findOverdue = (unit: Commit): Promise<Overdue[]> =>
  unit.tx
    .select({
      partner: receivables.partner,
      usdc: sql`sum(${receivables.outstanding})`.mapWith(BigInt),
      count: sql`count(*)`.mapWith(Number),
      oldest: sql<string>`(array_agg(${receivables.transferId} order by ${receivables.id}))[1]`,
    })
    .from(receivables)
    .where(and(isOutstanding, lte(receivables.createdAt, overdueBefore(unit))))
    .groupBy(receivables.partner)

const overdueCase = ({ partner, usdc, count, oldest }: Overdue): NewCase & { transferId: string } => ({
  kind: 'receivable_overdue',
  subject: partner,
  transferId: idFromUuid('tr', oldest),
  summary: `${partner} is late in repaying ${formatMoney(money(usdc, 'USDC'))}. Ask it to send that to the vault.`,
  evidence: { partner, overdue: moneyJson(money(usdc, 'USDC')), transfers: count },
})
