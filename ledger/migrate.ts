import { fileURLToPath } from 'node:url'
import { migrate } from 'drizzle-orm/postgres-js/migrator'
import type { Database } from './schema.ts'

export const migrateLedger = (db: Database): Promise<void> =>
  migrate(db, { migrationsFolder: fileURLToPath(new URL('./migrations', import.meta.url)), migrationsTable: 'ledger' })
