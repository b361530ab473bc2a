import { fileURLToPath } from 'node:url'
import { sql } from 'drizzle-orm'
import { readMigrationFiles } from 'drizzle-orm/migrator'
import { migrate } from 'drizzle-orm/postgres-js/migrator'
import { migrateChain } from '../../chain/index.ts'
import { migrateLedger } from '../../ledger/index.ts'
import type { Database } from '../platform/database.ts'
import { hasTable } from './deployment.ts'

/** Brings the ledger's, the chain's and the gateway's tables up to date. pg-boss migrates its own as it starts. */
export async function migrateAll(db: Database): Promise<void> {
  await migrateLedger(db)
  await migrateChain(db)
  await migrate(db, {
    migrationsFolder: fileURLToPath(new URL('./migrations', import.meta.url)),
    migrationsTable: 'gateway',
  })
}

/** Drizzle's record of each folder's migrations, by the name of its table. */
const migrationFolders = { ledger: 'ledger', chain: 'chain', gateway: 'gateway/records', simulator: 'rails' }

export async function refuseOtherVersion(db: Database): Promise<void> {
  for (const [table, folder] of Object.entries(migrationFolders)) {
    const migrationsFolder = fileURLToPath(new URL(`../../${folder}/migrations`, import.meta.url))
    const expected = Math.max(...readMigrationFiles({ migrationsFolder }).map((file) => file.folderMillis))
    const applied = await lastMigration(db, table)
    if (applied > expected) throw new Error('A newer Causeway has migrated the database. Run that version.')
    if (applied < expected) {
      throw new Error(`The database ${applied ? 'is out of date' : 'is not migrated'}. Run \`causeway migrate\`.`)
    }
  }
}

async function lastMigration(db: Database, table: string): Promise<number> {
  if (!(await hasTable(db, `drizzle.${table}`))) return 0
  const [row] = await db.execute(sql`select max(created_at) as last from drizzle.${sql.identifier(table)}`)
  return Number(row?.last)
}
