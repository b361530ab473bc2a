import { and, eq, gt, lte, or, sql } from 'drizzle-orm'
import { jsonb, text, timestamp } from 'drizzle-orm/pg-core'
import type { Database } from '../platform/database.ts'
import { idColumn } from '../platform/ids.ts'
import { type ApiKey, apiKeys, isLiveAt } from './keys.ts'
import { gateway } from './schema.ts'

/** A flash message: what a form did, kept until the page that it leads to has said so. It names no recipient. */
export interface Flash {
  /** The address of that page. */
  to: string
  title: string
  detail?: string
  /** The form did nothing, or not all that was asked. */
  fellShort?: boolean
  links?: { path: string; text: string }[]
}

export const sessions = gateway.table('console_session', {
  /** SHA-256 of the cookie, so that a copy of the database signs nobody in. */
  hash: text().primaryKey(),
  keyId: idColumn('key')('key_id').notNull(),
  /** On the database's clock, which the sandbox does not move. */
  expiresAt: timestamp('expires_at', { withTimezone: true }).notNull(),
  flash: jsonb().$type<Flash>(),
})

export async function insertSession(db: Database, hash: string, keyId: string, seconds: number): Promise<void> {
  await db.insert(sessions).values({ hash, keyId, expiresAt: sql`now() + make_interval(secs => ${seconds})` })
}

/** Ends this session, and clears away those that have expired. */
export async function deleteSession(db: Database, hash: string): Promise<void> {
  await db.delete(sessions).where(or(lte(sessions.expiresAt, sql`now()`), eq(sessions.hash, hash)))
}

export async function findSession(
  db: Database,
  hash: string,
  now: Date,
): Promise<{ key: ApiKey; flash: Flash | null } | undefined> {
  const [found] = await db
    .select({ key: apiKeys, flash: sessions.flash })
    .from(sessions)
    .innerJoin(apiKeys, eq(apiKeys.id, sessions.keyId))
    .where(and(eq(sessions.hash, hash), gt(sessions.expiresAt, sql`now()`), isLiveAt(now)))
  return found
}

export async function saveFlash(db: Database, hash: string, flash: Flash | null): Promise<void> {
  await db.update(sessions).set({ flash }).where(eq(sessions.hash, hash))
}
