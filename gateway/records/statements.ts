import { eq } from 'drizzle-orm'
import { text } from 'drizzle-orm/pg-core'
import type { RailName } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import { gateway } from './schema.ts'

/** How far each rail's statement has been read for returns. */
export const statementCursors = gateway.table('statement_cursor', {
  rail: text().$type<RailName>().primaryKey(),
  cursor: text(),
})

export async function readStatementCursor(db: Database, rail: RailName): Promise<string | null> {
  const [stored] = await db.select().from(statementCursors).where(eq(statementCursors.rail, rail))
  return stored?.cursor ?? null
}

export async function saveStatementCursor(tx: Database, rail: RailName, cursor: string | null): Promise<void> {
  await tx
    .insert(statementCursors)
    .values({ rail, cursor })
    .onConflictDoUpdate({ target: statementCursors.rail, set: { cursor } })
}
