import { fileURLToPath } from 'node:url'
import { migrate } from 'drizzle-orm/postgres-js/migrator'
import { migrateChain } from '../../chain/index.ts'
import { migrateLedger } from '../../ledger/index.ts'
import type { Database } from './connect.ts'

/** Brings the ledger's, the chain's and the gateway's tables up to date. pg-boss migrates its own as it starts. */
export async function migrateAll(db: Database): Promise<void> {
  await migrateLedger(db)
  await migrateChain(db)
  await migrate(db, {
    migrationsFolder: fileURLToPath(new URL('./migrations', import.meta.url)),
    migrationsTable: 'gateway',
  })
}
