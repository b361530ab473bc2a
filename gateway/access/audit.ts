import { desc, lt } from 'drizzle-orm'
import type { Database } from '../database/connect.ts'
import { auditLog, type Role } from './schema.ts'

/** Who did something: an API key, or a person at the command line, who has none. */
export interface Actor {
  keyId: string | null
  name: string
  role: Role
}

export interface Action {
  actor: Actor
  action: string
  subject: string
  reason?: string
  detail?: object
}

export type AuditEntry = typeof auditLog.$inferSelect

/** Records those of `actions` that an operator took, in the transaction that carries them out. */
export async function audit(tx: Database, actions: Action[], at: Date): Promise<void> {
  const rows = actions
    .filter(({ actor }) => actor.role === 'operator')
    .map(({ actor, ...action }) => ({ ...action, at, keyId: actor.keyId, actor: actor.name }))
  if (rows.length > 0) await tx.insert(auditLog).values(rows)
}

export const listAuditLog = (db: Database, page: { before?: number; limit: number }): Promise<AuditEntry[]> =>
  db
    .select()
    .from(auditLog)
    .where(page.before === undefined ? undefined : lt(auditLog.id, page.before))
    .orderBy(desc(auditLog.id))
    .limit(page.limit)
