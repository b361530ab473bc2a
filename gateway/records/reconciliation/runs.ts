import { lte, sql } from 'drizzle-orm'
import { boolean, jsonb, timestamp } from 'drizzle-orm/pg-core'
import { anyOf } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { gateway } from '../schema.ts'
import type { Reconciliation } from './break.ts'

/** The latest run. What earlier ones found is in their cases. */
export const lastRun = gateway.table('reconciliation', {
  singleton: boolean().primaryKey().default(true),
  checkedAt: timestamp('checked_at', { withTimezone: true }).notNull(),
  result: jsonb().$type<Reconciliation>().notNull(),
  checkpoint: jsonb(),
})

export async function lastReconciliation(db: Database): Promise<Reconciliation | undefined> {
  return (await db.select({ result: lastRun.result }).from(lastRun))[0]?.result
}

/** False if a run that began later is stored already. */
export async function storeRun(tx: Database, result: Reconciliation): Promise<boolean> {
  const checkedAt = new Date(result.checked_at)
  // Of runs that overlap, the one that began last decides, and this row's lock makes them take turns.
  const stored = await tx
    .insert(lastRun)
    .values({ checkedAt, result })
    .onConflictDoUpdate({
      target: lastRun.singleton,
      set: { checkedAt, result },
      setWhere: lte(lastRun.checkedAt, checkedAt),
    })
    .returning({ checkedAt: lastRun.checkedAt })
  return stored.length > 0
}

export function acknowledgedBreaks(
  tx: Database,
  subjects: string[],
): Promise<{ subject: string; difference: string | null }[]> {
  return tx.execute<{ subject: string; difference: string | null }>(sql`
    select subject, evidence -> 'difference' ->> 'amount' as difference from gateway."case"
    where kind = 'break' and decisions @> '[{"decision": "acknowledge"}]'
      and subject = ${anyOf(subjects, 'text')}`)
}
