import { fileURLToPath } from 'node:url'
import { sql } from 'drizzle-orm'
import { readMigrationFiles } from 'drizzle-orm/migrator'
import { type Connection, connect, type Database } from '../database/connect.ts'
import { assertMode, readDeployment } from '../database/deployment.ts'
import { sandboxState } from '../sandbox/schema.ts'

/** Drizzle's record of each folder's migrations, by the name of its table. */
const migrationFolders = { ledger: 'ledger', chain: 'chain', gateway: 'gateway/database', simulator: 'rails' }

/** Connects to the database of a real gateway, and refuses one that this version must not use. */
export async function openRealDatabase(url: string): Promise<Connection> {
  const connection = connect(url)
  try {
    await refuseSandbox(connection.db)
    await refuseOtherVersion(connection.db)
    return connection
  } catch (error) {
    await connection.close()
    throw error
  }
}

export async function refuseSandbox(db: Database): Promise<void> {
  assertMode(await readDeployment(db), 'serve')
  // A sandbox that never finished starting has claimed nothing, but has left its keys and sample rates.
  if (await readSandboxState(db)) throw new Error('DATABASE_URL names a sandbox’s database. Give it another one.')
}

export async function readSandboxState(db: Database): Promise<typeof sandboxState.$inferSelect | undefined> {
  return (await hasTable(db, 'gateway.sandbox')) ? (await db.select().from(sandboxState))[0] : undefined
}

async function refuseOtherVersion(db: Database): Promise<void> {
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

async function hasTable(db: Database, name: string): Promise<boolean> {
  const [row] = await db.execute(sql`select to_regclass(${name}) is not null as found`)
  return row?.found === true
}
