import { and, eq, gt, lte, sql } from 'drizzle-orm'
import { formatMoney, money, moneyJson } from '../../ledger/index.ts'
import { liftCases, openCases } from '../cases/cases.ts'
import type { Database } from '../database/connect.ts'
import { unnest } from '../database/unnest.ts'
import type { Gateway } from '../gateway.ts'
import { idDigits, idFromUuid } from '../ids.ts'
import type { Transfer } from '../transfers/transfer.ts'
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
export async function recover(tx: Database, partner: string, amount: bigint, now: Date): Promise<bigint> {
  const cleared = await tx.execute<{ transfer_id: string; paid: string; outstanding: string }>(sql`
    update gateway.receivable set outstanding = outstanding - due.paid from (
      select id, least(outstanding, ${amount}::numeric - (sum(outstanding) over (order by id) - outstanding)) as paid
      from gateway.receivable where partner = ${partner} and outstanding > 0
    ) due where receivable.id = due.id and due.paid > 0
    returning transfer_id, due.paid, outstanding`)
  const [left] = await tx
    .select()
    .from(receivables)
    .where(and(eq(receivables.partner, partner), gt(receivables.outstanding, 0n)))
    .limit(1)
  if (!left) await liftCases(tx, ['receivable_overdue'], [partner], 'The partner has repaid.', now)
  return cleared.reduce((sum, row) => sum + BigInt(row.paid), 0n)
}

/** Opens one case for each partner that has owed anything for too long. */
export async function reportOverdue({ db, settings, now }: Gateway): Promise<void> {
  const dueBefore = new Date(now().getTime() - settings.receivableOverdueAfterMs)
  const overdue = await db
    .select({
      partner: receivables.partner,
      usdc: sql`sum(${receivables.outstanding})`.mapWith(BigInt),
      count: sql`count(*)`.mapWith(Number),
      oldest: sql<string>`(array_agg(${receivables.transferId} order by ${receivables.id}))[1]`,
    })
    .from(receivables)
    .where(and(gt(receivables.outstanding, 0n), lte(receivables.createdAt, dueBefore)))
    .groupBy(receivables.partner)
  const cases = overdue.map(({ partner, usdc, count, oldest }) => ({
    kind: 'receivable_overdue' as const,
    subject: partner,
    transferId: idFromUuid('tr', oldest),
    summary: `${partner} is late in repaying ${formatMoney(money(usdc, 'USDC'))}. Ask it to send that to the vault.`,
    evidence: { partner, overdue: moneyJson(money(usdc, 'USDC')), transfers: count },
  }))
  await openCases(db, cases, now())
}
