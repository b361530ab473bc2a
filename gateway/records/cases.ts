import { and, desc, eq, gt, inArray, lt, notInArray, sql } from 'drizzle-orm'
import { bigint, index, jsonb, text, timestamp, uniqueIndex } from 'drizzle-orm/pg-core'
import { anyOf } from '../../ledger/index.ts'
import type { Database } from '../platform/database.ts'
import { inPages } from '../platform/groups.ts'
import { idColumn, idDigits } from '../platform/ids.ts'
import { narrowedBy } from './narrowed.ts'
import { isCopySql } from './restores.ts'
import { gateway } from './schema.ts'

/** Each kind of case, with the decisions that an operator can take on it. */
export const decisionsByKind = {
  review: ['approve', 'reject', 'block'],
  holder_review: ['approve', 'reject'],
  recipient_review: ['approve', 'reject'],
  funds_blocked: ['release', 'keep'],
  suspicious_activity: ['freeze', 'acknowledge'],
  monitor_down: ['acknowledge'],
  sanctions_list: ['acknowledge'],
  account_frozen: ['unfreeze'],
  compensation_refused: ['retry'],
  payout_stuck: ['refund', 'paid'],
  paid_after_refund: ['acknowledge'],
  paid_twice: ['acknowledge'],
  rail_down: ['acknowledge', 'escalate'],
  float_low: ['acknowledge'],
  provider_alert: ['acknowledge'],
  partner_barred: ['acknowledge'],
  transfer_error: ['retry'],
  return_in_suspense: ['retry'],
  receivable_overdue: ['acknowledge'],
  settlement_blocked: ['acknowledge'],
  chain_unread: ['acknowledge'],
  chain_diverged: ['resume'],
  rates_rejected: ['accept', 'acknowledge'],
  webhook_backlog: ['acknowledge'],
  break: ['mend', 'explain', 'acknowledge'],
  unexplained_outflow: ['acknowledge'],
  settlement_lost: ['acknowledge'],
} as const

export type CaseKind = keyof typeof decisionsByKind
export type Decision = (typeof decisionsByKind)[CaseKind][number]

/** These are compliance's to see and decide, and may hold matches. Every other kind is about money, and is treasury's. */
export const complianceKinds: CaseKind[] = [
  'review',
  'holder_review',
  'recipient_review',
  'funds_blocked',
  'suspicious_activity',
  'monitor_down',
  'sanctions_list',
  'account_frozen',
]

export interface DecisionRecord {
  /** `lifted` is the gateway's own: the cause went away. */
  decision: Decision | 'lifted'
  reason: string
  by: string
  at: string
  /** Set where the decision did less than its name says. */
  note?: string
}

export const cases = gateway.table(
  'case',
  {
    id: bigint({ mode: 'number' }).primaryKey().generatedAlwaysAsIdentity(),
    kind: text().$type<CaseKind>().notNull(),
    /** What the case is about. One case of a kind is open for a subject at a time. */
    subject: text().notNull(),
    status: text().$type<'open' | 'resolved'>().notNull().default('open'),
    transferId: idColumn('tr')('transfer_id'),
    summary: text().notNull(),
    evidence: jsonb().$type<Record<string, unknown>>().notNull(),
    decisions: jsonb().$type<DecisionRecord[]>().notNull().default([]),
    createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
    resolvedAt: timestamp('resolved_at', { withTimezone: true }),
  },
  (table) => [
    uniqueIndex('case_open_once').on(table.kind, table.subject).where(sql`${table.status} = 'open'`),
    index().on(table.transferId),
    index().on(table.status, table.id),
    index().on(table.kind, table.id),
    index().on(table.subject),
    index().on(table.kind, table.resolvedAt).where(sql`${table.resolvedAt} is not null`),
  ],
)

export type Case = typeof cases.$inferSelect

export type NewCase = Pick<Case, 'kind' | 'summary' | 'evidence'> & ({ transferId: string } | { subject: string })

export interface CaseFilter {
  status?: Case['status']
  kind?: CaseKind
  kinds?: CaseKind[]
  transferId?: string
  exceptKinds?: CaseKind[]
}

/** Postgres takes 65,535 parameters in one statement. */
const casesAtOnce = 5_000

/** Opens those that are not open already. A case without a subject of its own is about its transfer. */
export async function openCases(tx: Database, wanted: NewCase[], now: Date): Promise<void> {
  const rows = wanted.map((item) => ({
    ...item,
    subject: 'subject' in item ? item.subject : item.transferId,
    createdAt: now,
  }))
  for (const some of inPages(rows, casesAtOnce)) await tx.insert(cases).values(some).onConflictDoNothing()
}

/** Opens cases. A case that is already open for the same subject gets the new summary and evidence. */
export async function replaceOpenCases(
  tx: Database,
  items: (NewCase & { subject: string })[],
  now: Date,
): Promise<void> {
  const rows = items.map((item) => ({ ...item, createdAt: now }))
  for (const some of inPages(rows, casesAtOnce)) {
    await tx
      .insert(cases)
      .values(some)
      .onConflictDoUpdate({
        target: [cases.kind, cases.subject],
        targetWhere: sql`${cases.status} = 'open'`,
        set: { summary: sql`excluded.summary`, evidence: sql`excluded.evidence` },
        setWhere: sql`(${cases.summary}, ${cases.evidence}) <> (excluded.summary, excluded.evidence)`,
      })
  }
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

/** True after a restore, and while the chain and the database disagree. Nothing is accepted, paid or refunded then. */
export const haltedSql = sql<boolean>`(${isCopySql}
  or exists (select from gateway."case" where kind = 'chain_diverged' and status = 'open'))`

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
  // Open cases are few, and resolved ones are most.
  const { where, order } = narrowedBy(
    [cases.transferId, filter.transferId ? idDigits(filter.transferId) : undefined],
    [cases.status, filter.status === 'open' ? 'open' : undefined],
    [cases.kind, filter.kind],
    [cases.status, filter.status === 'resolved' ? 'resolved' : undefined],
  )
  const conditions = and(
    where,
    filter.kinds && inArray(cases.kind, filter.kinds),
    filter.exceptKinds && notInArray(cases.kind, filter.exceptKinds),
    page.before === undefined ? undefined : lt(cases.id, page.before),
  )
  return db
    .select()
    .from(cases)
    .where(conditions)
    .orderBy(...order, desc(cases.id))
    .limit(page.limit)
}

/** The subjects on which an operator has acknowledged a case lately, and should not get the same one again at once. */
export async function acknowledgedSince(db: Database, kind: CaseKind, since: Date): Promise<string[]> {
  const rows = await db
    .select({ subject: cases.subject })
    .from(cases)
    .where(
      and(
        eq(cases.kind, kind),
        gt(cases.resolvedAt, since),
        sql`${cases.decisions} @> '[{"decision": "acknowledge"}]'`,
      ),
    )
  return rows.map(({ subject }) => subject)
}

export async function acceptedByOperator(tx: Database, transfers: { id: string }[]): Promise<Set<string>> {
  if (transfers.length === 0) return new Set()
  const ids = transfers.map(({ id }) => idDigits(id))
  const rows = await tx.execute<{ subject: string }>(sql`
    select subject from gateway."case"
    where transfer_id = ${anyOf(ids, 'uuid')} and kind = 'transfer_error'
      and evidence -> 'settled_for' is not null and decisions @> '[{"decision": "retry"}]'`)
  return new Set(rows.map(({ subject }) => subject))
}

export const lockCase = async (tx: Database, id: number): Promise<Case | undefined> =>
  (await tx.select().from(cases).where(eq(cases.id, id)).for('update'))[0]

export async function changeCase(tx: Database, id: number, change: Partial<Omit<Case, 'id'>>): Promise<void> {
  await tx.update(cases).set(change).where(eq(cases.id, id))
}

export const countOpenCases = (db: Database, exceptKinds: CaseKind[] = []): Promise<number> =>
  db.$count(cases, and(eq(cases.status, 'open'), notInArray(cases.kind, exceptKinds)))

export async function openSubjects(db: Database, kind: CaseKind): Promise<string[]> {
  const rows = await db
    .select({ subject: cases.subject })
    .from(cases)
    .where(and(eq(cases.kind, kind), eq(cases.status, 'open')))
  return rows.map(({ subject }) => subject)
}

/** The transfers whose refunds wait in suspense for a frozen sender, by sequence. */
export const refundsInSuspense = (db: Database): Promise<Set<number>> => transfersUnder(db, 'return_in_suspense')

export const blockedRefunds = (db: Database): Promise<Set<number>> => transfersUnder(db, 'funds_blocked')

/** They are as few as open cases are. */
async function transfersUnder(db: Database, kind: CaseKind): Promise<Set<number>> {
  const rows = await db.execute<{ sequence: string }>(sql`
    select (select sequence from gateway.transfer where id = transfer_id) as sequence from gateway."case"
    where status = 'open' and kind = ${kind}`)
  return new Set(rows.map(({ sequence }) => Number(sequence)))
}
