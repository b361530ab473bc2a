import { and, desc, eq, lt, type SQL } from 'drizzle-orm'
import { bigint, index, text } from 'drizzle-orm/pg-core'
import type { Database } from '../platform/database.ts'
import { receivables } from './receivables.ts'
import { gateway } from './schema.ts'

/** The part of a partner's repayment, or of an adjustment, that was set against one transfer's debt. */
export const repayments = gateway.table(
  'repayment',
  {
    id: bigint({ mode: 'number' }).primaryKey().generatedAlwaysAsIdentity(),
    receivable: bigint({ mode: 'number' }).notNull(),
    /** A transaction's hash, an adjustment's id, or a few words. */
    source: text().notNull(),
    usdc: bigint({ mode: 'bigint' }).notNull(),
  },
  (table) => [index().on(table.receivable), index().on(table.source, table.id)],
)

export interface Repayment {
  id: number
  transferId: string
  source: string
  usdc: bigint
}

const read = (db: Database, condition: SQL | undefined, limit: number): Promise<Repayment[]> =>
  db
    .select({ id: repayments.id, transferId: receivables.transferId, source: repayments.source, usdc: repayments.usdc })
    .from(repayments)
    .innerJoin(receivables, eq(receivables.id, repayments.receivable))
    .where(condition)
    .orderBy(desc(repayments.id))
    .limit(limit)

const partsShownMax = 50

/** What was set against a transfer's debt, newest first. */
export const repaymentsOf = (db: Database, transferId: string): Promise<Repayment[]> =>
  read(db, eq(receivables.transferId, transferId), partsShownMax)

/** The debts that one transaction or adjustment was set against. */
export const repaymentsFrom = (
  db: Database,
  source: string,
  { before, limit }: { before?: number; limit: number },
): Promise<Repayment[]> =>
  read(db, and(eq(repayments.source, source), before === undefined ? undefined : lt(repayments.id, before)), limit)
