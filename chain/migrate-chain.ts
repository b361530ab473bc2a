import { fileURLToPath } from 'node:url'
import type { PostgresJsDatabase } from 'drizzle-orm/postgres-js'
import { migrate } from 'drizzle-orm/postgres-js/migrator'
import type { Database } from './chain.ts'

export function migrateChain(db: Database): Promise<void> {
  return migrate(db as PostgresJsDatabase, {
    migrationsFolder: fileURLToPath(new URL('./migrations', import.meta.url)),
    migrationsSchema: 'drizzle',
    migrationsTable: 'chain',
  })
}
