import { and, desc, eq, lt, sql } from 'drizzle-orm'
import { bigint, date, jsonb, text, timestamp } from 'drizzle-orm/pg-core'
import type { Currency } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { idColumn, isId } from '../../platform/ids.ts'
import type { Actor } from '../audit.ts'
import { gateway } from '../schema.ts'

export const adjustmentStatuses = ['proposed', 'posted', 'rejected'] as const

/** `amount` is in minor units, debits positive. */
export interface ProposedEntry {
  account: string
  currency: Currency
  amount: string
}

export const adjustments = gateway.table('adjustment', {
  id: idColumn('adj')('id').primaryKey(),
  number: bigint({ mode: 'number' }).generatedAlwaysAsIdentity().unique(),
  status: text().$type<(typeof adjustmentStatuses)[number]>().notNull().default('proposed'),
  entries: jsonb().$type<ProposedEntry[]>().notNull(),
  reason: text().notNull(),
  caseId: text('case_id'),
  /** The day that it is dated, if not that of its approval. */
  postedOn: date('posted_on'),
  journal: bigint({ mode: 'number' }),
  createdBy: jsonb('created_by').$type<Actor>().notNull(),
  createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
  decidedBy: jsonb('decided_by').$type<Actor>(),
  decidedAt: timestamp('decided_at', { withTimezone: true }),
})

export type Adjustment = typeof adjustments.$inferSelect

export async function insertAdjustment(tx: Database, adjustment: typeof adjustments.$inferInsert): Promise<void> {
  await tx.insert(adjustments).values(adjustment)
}

export const findAdjustment = async (db: Database, id: string): Promise<Adjustment | undefined> =>
  isId('adj', id) ? (await db.select().from(adjustments).where(eq(adjustments.id, id)))[0] : undefined

export async function changeAdjustment(
  tx: Database,
  id: string,
  change: Pick<Adjustment, 'status' | 'journal' | 'decidedBy' | 'decidedAt'>,
): Promise<void> {
  await tx.update(adjustments).set(change).where(eq(adjustments.id, id))
}

export const listAdjustments = (
  db: Database,
  status: Adjustment['status'] | undefined,
  { before = Number.MAX_SAFE_INTEGER, limit }: { before?: number; limit: number },
): Promise<Adjustment[]> =>
  db
    .select()
    .from(adjustments)
    .where(and(status && eq(adjustments.status, status), lt(adjustments.number, before)))
    .orderBy(desc(adjustments.number))
    .limit(limit)

export const countPosted = (db: Database): Promise<number> => db.$count(adjustments, eq(adjustments.status, 'posted'))

/** Adjustments are decided one at a time. */
export async function lockAdjustments(tx: Database): Promise<void> {
  await tx.execute(sql`lock table gateway.adjustment in exclusive mode`)
}
