import { uuid } from 'drizzle-orm/pg-core'
import type { Database } from '../platform/database.ts'
import { gateway } from './schema.ts'

/** One row. It is not derived from SECRETS_KEY, because a saved cursor must outlive a change of that. */
export const cursorKey = gateway.table('cursor_key', { key: uuid().primaryKey().defaultRandom() })

export async function readCursorKey(db: Database): Promise<Buffer> {
  const [row] = await db.select().from(cursorKey)
  return Buffer.from((row as { key: string }).key.replaceAll('-', ''), 'hex')
}
