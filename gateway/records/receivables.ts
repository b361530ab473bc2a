import assert from 'node:assert/strict'
import { and, eq, lte, sql } from 'drizzle-orm'
import { bigint, index, text, timestamp } from 'drizzle-orm/pg-core'
import { unnest } from '../../ledger/index.ts'
import type { Database } from '../platform/database.ts'
import { idColumn, idDigits } from '../platform/ids.ts'
import { gateway } from './schema.ts'
import type { Transfer } from './transfers/transfer.ts'

/** USDC that a partner was paid for a transfer that was then refunded or returned. */
export const receivables = gateway.table(
  'receivable',
  {
    id: bigint({ mode: 'number' }).primaryKey().generatedAlwaysAsIdentity(),
    transferId: idColumn('tr')('transfer_id').notNull().unique(),
    partner: text().notNull(),
    usdc: bigint({ mode: 'bigint' }).notNull(),
    outstanding: bigint({ mode: 'bigint' }).notNull(),
    createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
  },
  (table) => [index().on(table.partner, table.id).where(sql`${table.outstanding} > 0`)],
)

/** How much of each partner's debts stands written off. */
export const writeOffs = gateway.table('write_off', {
  partner: text().primaryKey(),
  usdc: bigint({ mode: 'bigint' }).notNull(),
})

/** Adds to each transfer's debt, or below zero takes from it. What was repaid of it stays repaid. */
export async function changeDebts(
  tx: Database,
  changes: { transfer: Transfer; usdc: bigint }[],
  now: Date,
): Promise<void> {
  await tx.execute(sql`
    insert into gateway.receivable as debt (transfer_id, partner, usdc, outstanding, created_at)
    select transfer_id, partner, usdc, usdc, ${now.toISOString()} from ${unnest('owed', changes, {
      transfer_id: ['uuid', ({ transfer }) => idDigits(transfer.id)],
      partner: ['text', ({ transfer }) => transfer.partner],
      usdc: ['bigint', ({ usdc }) => usdc],
    })}
    on conflict (transfer_id) do update
    set usdc = debt.usdc + excluded.usdc, outstanding = greatest(debt.outstanding + excluded.usdc, 0)`)
}

export const openReceivables = (tx: Database, cohort: Transfer[], now: Date): Promise<void> =>
  changeDebts(
    tx,
    cohort.map((transfer) => ({ transfer, usdc: transfer.usdc.amount })),
    now,
  )

const isOutstanding = sql`${receivables.outstanding} > 0`

export type Overdue = { partner: string; usdc: bigint; count: number; oldest: string }

export const findOverdue = (db: Database, openedBy: Date): Promise<Overdue[]> =>
  db
    .select({
      partner: receivables.partner,
      usdc: sql`sum(${receivables.outstanding})`.mapWith(BigInt),
      count: sql`count(*)`.mapWith(Number),
      oldest: sql<string>`(array_agg(${receivables.transferId} order by ${receivables.id}))[1]`,
    })
    .from(receivables)
    .where(and(isOutstanding, lte(receivables.createdAt, openedBy)))
    .groupBy(receivables.partner)

/** Notes `source` against each debt that it reduces, and gives how much of `amount` was owed. */
export async function clearOldestDebts(tx: Database, partner: string, amount: bigint, source: string): Promise<bigint> {
  const cleared = await tx.execute<{ usdc: string }>(sql`
    with cleared as (
      update gateway.receivable set outstanding = outstanding - due.paid from (
        select id, least(outstanding, ${amount}::numeric - (sum(outstanding) over (order by id) - outstanding)) as paid
        from gateway.receivable where partner = ${partner} and outstanding > 0
      ) due where receivable.id = due.id and due.paid > 0
      returning due.id, due.paid)
    insert into gateway.repayment (receivable, source, usdc) select id, ${source}, paid from cleared order by id
    returning usdc`)
  return cleared.reduce((sum, row) => sum + BigInt(row.usdc), 0n)
}

/** The partners that owe anything. */
export async function debtorsOf(db: Database): Promise<string[]> {
  const rows = await db.selectDistinct({ partner: receivables.partner }).from(receivables).where(isOutstanding)
  return rows.map(({ partner }) => partner)
}

/** Strikes out a transfer's debt, and gives what was left of it. */
export async function cancelDebt(tx: Database, transferId: string): Promise<bigint> {
  const isIts = eq(receivables.transferId, transferId)
  const [debt] = await tx.select().from(receivables).where(isIts).for('update')
  assert(debt, 'A payout that was refunded has left its partner a debt.')
  await tx.update(receivables).set({ outstanding: 0n }).where(isIts)
  return debt.outstanding
}

/** What is left of a transfer's debt, if it ever had one. */
export const outstandingFor = async (db: Database, transferId: string): Promise<bigint | undefined> =>
  (await db.select().from(receivables).where(eq(receivables.transferId, transferId)))[0]?.outstanding

export async function addWriteOff(tx: Database, partner: string, usdc: bigint): Promise<void> {
  await tx
    .insert(writeOffs)
    .values({ partner, usdc })
    .onConflictDoUpdate({ target: writeOffs.partner, set: { usdc: sql`${writeOffs.usdc} + excluded.usdc` } })
}

/** Takes up to `usdc` off what is written off of a partner's debts, and gives how much it took. */
export async function takeBackWriteOff(tx: Database, partner: string, usdc: bigint): Promise<bigint> {
  const [writeOff] = await tx.select().from(writeOffs).where(eq(writeOffs.partner, partner)).for('update')
  if (!writeOff) return 0n
  const taken = usdc < writeOff.usdc ? usdc : writeOff.usdc
  await addWriteOff(tx, partner, -taken)
  return taken
}

/** Restores a debt that `cancelDebt` struck out, and that is owed after all. */
export async function reopenDebt(tx: Database, transferId: string): Promise<void> {
  await tx.update(receivables).set({ outstanding: receivables.usdc }).where(eq(receivables.transferId, transferId))
}
