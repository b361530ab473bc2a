import { and, desc, eq, inArray, lt, sql } from 'drizzle-orm'
import { anyOf } from '../../ledger/index.ts'
import type { Database } from '../database/connect.ts'
import { type CaseKind, cases, type DecisionRecord } from './schema.ts'

export type Case = typeof cases.$inferSelect

export type NewCase = Pick<Case, 'kind' | 'summary' | 'evidence'> & ({ transferId: string } | { subject: string })

export interface CaseFilter {
  status?: Case['status']
  kind?: CaseKind
  transferId?: string
}

/** Opens those that are not open already. A case without a subject of its own is about its transfer. */
export async function openCases(tx: Database, wanted: NewCase[], now: Date): Promise<void> {
  const rows = wanted.map((item) => ({
    ...item,
    subject: 'subject' in item ? item.subject : item.transferId,
    createdAt: now,
  }))
  // Postgres takes 65,535 parameters in one statement.
  while (rows.length > 0) await tx.insert(cases).values(rows.splice(0, 5_000)).onConflictDoNothing()
}

/** Closes open cases whose cause has passed: those of `subjects`, or all of these kinds. */
export async function liftCases(
  tx: Database,
  kinds: CaseKind[],
  subjects: string[] | 'all',
  reason: string,
  now: Date,
): Promise<void> {
  if (subjects.length === 0) return
  const record: DecisionRecord = { decision: 'lifted', reason, by: 'causeway', at: now.toISOString() }
  const about = subjects === 'all' ? undefined : sql`${cases.subject} = ${anyOf(subjects, 'text')}`
  await tx
    .update(cases)
    .set({ status: 'resolved', resolvedAt: now, decisions: [record] })
    .where(and(eq(cases.status, 'open'), inArray(cases.kind, kinds), about))
}

/** True while the chain and the database disagree. Nothing is accepted, paid or refunded then. */
export const haltedSql = sql<boolean>`exists (select from gateway."case" where kind = 'chain_diverged' and status = 'open')`

export async function isHalted(db: Database): Promise<boolean> {
  const [row] = await db.execute<{ halted: boolean }>(sql`select ${haltedSql} as halted`)
  return row?.halted === true
}

export const caseId = (item: Case): string => `case_${item.id}`

export async function findCase(db: Database, id: string): Promise<Case | undefined> {
  const [, number] = /^case_(\d{1,15})$/.exec(id) ?? []
  return number
    ? (
        await db
          .select()
          .from(cases)
          .where(eq(cases.id, Number(number)))
      )[0]
    : undefined
}

export function listCases(db: Database, filter: CaseFilter, page: { before?: number; limit: number }): Promise<Case[]> {
  const conditions = and(
    filter.status && eq(cases.status, filter.status),
    filter.kind && eq(cases.kind, filter.kind),
    filter.transferId ? eq(cases.transferId, filter.transferId) : undefined,
    page.before === undefined ? undefined : lt(cases.id, page.before),
  )
  return db.select().from(cases).where(conditions).orderBy(desc(cases.id)).limit(page.limit)
}
