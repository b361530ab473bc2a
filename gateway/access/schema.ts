import { bigint, integer, jsonb, text, timestamp } from 'drizzle-orm/pg-core'
import { gateway } from '../database/namespace.ts'
import { idColumn } from '../ids.ts'

export const roles = ['client', 'auditor', 'operator'] as const
export type Role = (typeof roles)[number]

export const apiKeys = gateway.table('api_key', {
  id: idColumn('key')().primaryKey(),
  /** SHA-256. A key is 256 random bits, so a slow hash would add nothing. */
  hash: text().notNull().unique(),
  name: text().notNull(),
  role: text().$type<Role>().notNull(),
  /** A client key with an account can act for that account alone. */
  accountId: idColumn('acct')('account_id'),
  requestsPerSecond: integer('requests_per_second').notNull(),
  createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
  revokedAt: timestamp('revoked_at', { withTimezone: true }),
})

/** Append-only, by a trigger. */
export const auditLog = gateway.table('audit_log', {
  id: bigint({ mode: 'number' }).primaryKey().generatedAlwaysAsIdentity(),
  at: timestamp({ withTimezone: true }).notNull(),
  keyId: idColumn('key')('key_id'),
  actor: text().notNull(),
  action: text().notNull(),
  subject: text().notNull(),
  reason: text(),
  detail: jsonb().$type<object>(),
})
