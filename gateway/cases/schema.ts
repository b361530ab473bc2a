import { sql } from 'drizzle-orm'
import { bigint, index, jsonb, text, timestamp, uniqueIndex } from 'drizzle-orm/pg-core'
import { gateway } from '../database/namespace.ts'
import { idColumn } from '../ids.ts'

/** Each kind of case, with the decisions that an operator can take on it. */
export const decisionsByKind = {
  review: ['approve', 'reject'],
  compensation_refused: ['retry'],
  payout_stuck: ['refund', 'paid'],
  transfer_error: ['retry'],
  return_in_suspense: ['retry'],
  receivable_overdue: ['acknowledge'],
  settlement_blocked: ['acknowledge'],
  chain_diverged: ['resume'],
  rates_rejected: ['accept', 'acknowledge'],
  break: ['acknowledge'],
} as const

export type CaseKind = keyof typeof decisionsByKind
export type Decision = (typeof decisionsByKind)[CaseKind][number]

export interface DecisionRecord {
  /** `lifted` is the gateway's own: the cause went away. */
  decision: Decision | 'lifted'
  reason: string
  by: string
  at: string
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
  ],
)
