import { isDeepStrictEqual } from 'node:util'
import { and, desc, gte, lt } from 'drizzle-orm'
import { bigint, boolean, index, jsonb, text, timestamp } from 'drizzle-orm/pg-core'
import type { Database } from '../platform/database.ts'
import { inPages } from '../platform/groups.ts'
import { idColumn, idDigits } from '../platform/ids.ts'
import type { Creator } from './keys.ts'
import { narrowedBy } from './narrowed.ts'
import { gateway } from './schema.ts'

/** Append-only, by triggers. They let an erasure take text out of an entry, if it marks the entry. */
export const auditLog = gateway.table(
  'audit_log',
  {
    id: bigint({ mode: 'number' }).primaryKey().generatedAlwaysAsIdentity(),
    at: timestamp({ withTimezone: true }).notNull(),
    keyId: idColumn('key')('key_id'),
    actor: text().notNull(),
    action: text().notNull(),
    subject: text().notNull(),
    reason: text(),
    detail: jsonb().$type<object>(),
    redacted: boolean().notNull().default(false),
  },
  (table) => [
    index().on(table.subject, table.id),
    index().on(table.keyId, table.id),
    index().on(table.action, table.id),
    index().on(table.at),
  ],
)

/** Who did something: an API key, or a person at the command line, who has none. */
export interface Actor {
  keyId: string | null
  name: string
}

export const creatorOf = ({ keyId, name }: Actor): Creator | null => (keyId === null ? null : { id: keyId, name })

export interface Action {
  actor: Actor
  action: string
  subject: string
  reason?: string
  detail?: object
}

export type AuditEntry = typeof auditLog.$inferSelect

/** The `detail` of a change: those of `after`'s fields that were given and differ, as they were and as they are. */
export function beforeAndAfter(before: object, after: object): { before: object; after: object } {
  const old = new Map(Object.entries(before))
  const changed = Object.entries(after).filter(
    ([field, value]) => value !== undefined && !isDeepStrictEqual(value, old.get(field)),
  )
  return {
    before: Object.fromEntries(changed.map(([field]) => [field, old.get(field) ?? null])),
    after: Object.fromEntries(changed),
  }
}

/** Records `actions`, in the transaction that carries them out. */
export async function audit(tx: Database, actions: Action[], at: Date): Promise<void> {
  const rows = actions.map(({ actor, ...action }) => ({ ...action, at, keyId: actor.keyId, actor: actor.name }))
  // Postgres takes 65,535 parameters in one statement.
  for (const some of inPages(rows, 5_000)) await tx.insert(auditLog).values(some)
}

export interface AuditFilter {
  key_id?: string
  subject?: string
  action?: string
  from?: Date
  until?: Date
}

/** Newest first. */
export function listAuditLog(
  db: Database,
  { key_id: keyId, subject, action, from, until }: AuditFilter,
  page: { before?: number; limit: number },
): Promise<AuditEntry[]> {
  const { where, order } = narrowedBy(
    [auditLog.subject, subject],
    [auditLog.action, action],
    [auditLog.keyId, keyId && idDigits(keyId)],
  )
  const conditions = and(
    where,
    from && gte(auditLog.at, from),
    until && lt(auditLog.at, until),
    page.before === undefined ? undefined : lt(auditLog.id, page.before),
  )
  return db
    .select()
    .from(auditLog)
    .where(conditions)
    .orderBy(...order, desc(auditLog.id))
    .limit(page.limit)
}
