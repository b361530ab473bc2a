import { bigint, integer, jsonb, primaryKey, text, timestamp } from 'drizzle-orm/pg-core'
import { gateway } from '../database/namespace.ts'
import type { ListEntry } from './matching/entry.ts'

export type ScreeningDecision = 'clear' | 'review' | 'reject'

export type ScreeningReason =
  | 'no_match'
  | 'match_cleared'
  | 'name_match'
  | 'name_not_comparable'
  | 'no_list'
  | 'over_transfer_limit'
  | 'over_daily_limit'
  | 'country_blocked'
  | 'approved_by_operator'
  | 'rejected_by_operator'

export interface PartyMatch {
  party: 'sender' | 'recipient'
  entry_id: string
  name: string
  score: number
}

/** Every list that was ever in force. The highest version is the current one. */
export const sanctionsLists = gateway.table('sanctions_list', {
  version: integer().primaryKey().generatedAlwaysAsIdentity(),
  source: text().$type<'sample' | 'ofac'>().notNull(),
  digest: text().notNull(),
  entryCount: integer('entry_count').notNull(),
  nameCount: integer('name_count').notNull(),
  entries: jsonb().$type<ListEntry[]>().notNull(),
  importedAt: timestamp('imported_at', { withTimezone: true }).notNull(),
})

/** Append-only, by a trigger. `version` is the transfer's when the decision was taken. */
export const screenings = gateway.table(
  'screening',
  {
    sequence: bigint({ mode: 'number' }).notNull(),
    at: timestamp({ withTimezone: true }).notNull(),
    version: integer().notNull(),
    listVersion: integer('list_version'),
    decision: text().$type<ScreeningDecision>().notNull(),
    reason: text().$type<ScreeningReason>().notNull(),
    matches: jsonb().$type<PartyMatch[]>(),
  },
  (table) => [primaryKey({ columns: [table.sequence, table.version] })],
)

/** An operator has found that this party is not this entry. */
export const clearances = gateway.table(
  'clearance',
  {
    party: text().notNull(),
    entryId: text('entry_id').notNull(),
    caseId: bigint('case_id', { mode: 'number' }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.party, table.entryId] })],
)
