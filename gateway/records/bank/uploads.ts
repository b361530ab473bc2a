import { hash } from 'node:crypto'
import { eq, lt } from 'drizzle-orm'
import { customType, timestamp } from 'drizzle-orm/pg-core'
import { hourMs, shifted } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import { derivedId, idColumn, isId } from '../../platform/ids.ts'
import { gateway } from '../schema.ts'

const bytes = customType<{ data: Buffer }>({ dataType: () => 'bytea' })

/** A file that the console has shown, and that waits for someone to import it. A form cannot carry it to the next page. */
export const bankUploads = gateway.table('bank_upload', {
  id: idColumn('stmt')().primaryKey(),
  content: bytes().notNull(),
  createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
})

export async function keepUpload(db: Database, content: Buffer, createdAt: Date): Promise<string> {
  const id = derivedId('stmt', hash('sha256', content))
  await db
    .insert(bankUploads)
    .values({ id, content, createdAt })
    .onConflictDoUpdate({ target: bankUploads.id, set: { createdAt } })
  return id
}

export const readUpload = async (db: Database, id: string): Promise<Buffer | undefined> =>
  isId('stmt', id) ? (await db.select().from(bankUploads).where(eq(bankUploads.id, id)))[0]?.content : undefined

export async function deleteOldUploads(db: Database, now: Date): Promise<void> {
  await db.delete(bankUploads).where(lt(bankUploads.createdAt, shifted(now, -hourMs)))
}
