import { migrateSimulator } from '../../rails/index.ts'
import { connect } from '../database/connect.ts'
import { migrateAll } from '../database/migrate.ts'
import { startJobs } from '../jobs.ts'
import { createLog } from '../log.ts'
import { refuseSandbox } from './database.ts'

/** Creates or updates every table. The simulator's are always made, so that this needs no configuration. */
export async function migrateDatabase(url: string): Promise<void> {
  const connection = connect(url)
  try {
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
