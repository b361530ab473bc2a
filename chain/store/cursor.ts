import { eq } from 'drizzle-orm'
import type { Cursor, Database } from '../chain.ts'
import { cursors } from '../schema.ts'

export async function readCursor(db: Database): Promise<Cursor | null> {
  const [row] = await db.select().from(cursors)
  if (!row) return null
  const { singleton: _, ...cursor } = row
  return cursor
}

/** A compare-and-set: of the observations that start from one cursor, only the first is recorded. */
export async function advanceCursor(tx: Database, next: Cursor): Promise<boolean> {
  const returned = { version: cursors.version }
  const isPrevious = eq(cursors.version, next.version - 1)
  const rows =
    next.version === 1
      ? await tx.insert(cursors).values(next).onConflictDoNothing().returning(returned)
      : await tx.update(cursors).set(next).where(isPrevious).returning(returned)
  return rows.length === 1
}
