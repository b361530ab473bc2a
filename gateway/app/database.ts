import { migrateSimulator } from '../../rails/index.ts'
import { type Connection, connect, type Database, refusePooler } from '../platform/database.ts'
import { startJobs } from '../platform/jobs.ts'
import { createLog } from '../platform/log.ts'
import { assertMode, readDeployment, readSandboxState } from '../records/deployment.ts'
import { migrateAll, refuseOtherVersion } from '../records/migrate.ts'

/** Connects to the database of a real gateway, and refuses one that this version must not use. */
export async function openRealDatabase(url: string): Promise<Connection> {
  const connection = connect(url)
  try {
    await refusePooler(connection)
    await refuseSandbox(connection.db)
    await refuseOtherVersion(connection.db)
    return connection
  } catch (error) {
    await connection.close()
    throw error
  }
}

async function refuseSandbox(db: Database): Promise<void> {
  assertMode(await readDeployment(db), 'serve')
  // A sandbox that never finished starting has claimed nothing, but has left its keys and sample rates.
  if (await readSandboxState(db)) throw new Error('DATABASE_URL names a sandbox’s database. Give it another one.')
}

/** Creates or updates every table. The simulator's are always made, so that this needs no configuration. */
export async function migrateDatabase(url: string): Promise<void> {
  const connection = connect(url)
  try {
    await refusePooler(connection)
    await refuseSandbox(connection.db)
    // Each host may migrate as it starts, and Drizzle takes no lock. This one goes when the connection closes.
    const session = await connection.client.reserve()
    await session`select pg_advisory_lock(hashtext('causeway migrate'))`
    session.release()

    await migrateAll(connection.db)
    await migrateSimulator(connection.db)
    // pg-boss migrates its schema as it starts.
    await (await startJobs(connection, createLog('silent'))).stop()
  } finally {
    await connection.close()
  }
}
