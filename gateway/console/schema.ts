import { text, timestamp } from 'drizzle-orm/pg-core'
import { gateway } from '../database/namespace.ts'
import { idColumn } from '../ids.ts'

export const sessions = gateway.table('console_session', {
  /** SHA-256 of the cookie, so that a copy of the database signs nobody in. */
  hash: text().primaryKey(),
  keyId: idColumn('key')('key_id').notNull(),
  /** On the database's clock, which the sandbox does not move. */
  expiresAt: timestamp('expires_at', { withTimezone: true }).notNull(),
})
