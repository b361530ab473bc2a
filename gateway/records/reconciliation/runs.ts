import { type SQL, sql } from 'drizzle-orm'
import { boolean, jsonb, timestamp } from 'drizzle-orm/pg-core'
import { anyOf } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { gateway } from '../schema.ts'
import type { Reconciliation } from './break.ts'
import { type Checkpoint, noCheckpoint } from './checkpoint.ts'

/** The latest run, and where the next one starts. */
export const lastRun = gateway.table('reconciliation', {
  singleton: boolean().primaryKey().default(true),
  checkedAt: timestamp('checked_at', { withTimezone: true }).notNull(),
  result: jsonb().$type<Reconciliation>().notNull(),
  checkpoint: jsonb().$type<Checkpoint>().notNull(),
})

export async function lastReconciliation(db: Database): Promise<Reconciliation | undefined> {
  return (await db.select({ result: lastRun.result }).from(lastRun))[0]?.result
}

export async function readCheckpoint(db: Database): Promise<Checkpoint> {
  return (await db.select({ checkpoint: lastRun.checkpoint }).from(lastRun))[0]?.checkpoint ?? noCheckpoint()
}

/** Runs that overlap store their results one after the other. */
export async function lockCheckpoint(tx: Database): Promise<Checkpoint> {
  await tx.execute(sql`select pg_advisory_xact_lock('gateway.reconciliation'::regclass::int, 0)`)
  return readCheckpoint(tx)
}

export async function storeRun(tx: Database, result: Reconciliation, checkpoint: Checkpoint): Promise<void> {
  const run = { checkedAt: new Date(result.checked_at), result, checkpoint }
  await tx.insert(lastRun).values(run).onConflictDoUpdate({ target: lastRun.singleton, set: run })
}

type Decided = { subject: string; difference: string | null }

const decidedBreaks = async (db: Database, subjects: string[], how: SQL): Promise<Decided[]> =>
  subjects.length === 0
    ? []
    : db.execute<Decided>(sql`
      select subject, evidence -> 'difference' ->> 'amount' as difference from gateway."case" c
      where kind = 'break' and subject = ${anyOf(subjects, 'text')} and (${how})`)

export const acknowledgedBreaks = (db: Database, subjects: string[]): Promise<Decided[]> =>
  decidedBreaks(db, subjects, sql`decisions @> '[{"decision": "acknowledge"}]'`)

/** Those whose case a person has explained, or answered by an adjustment. */
export const endedBreaks = (db: Database, subjects: string[]): Promise<Decided[]> =>
  decidedBreaks(
    db,
    subjects,
    sql`decisions @> '[{"decision": "explain"}]'
      or 'case_' || c.id in (select case_id from gateway.adjustment where status = 'posted' and case_id is not null)`,
  )
