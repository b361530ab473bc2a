import { existsSync } from 'node:fs'
import { rename, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { migrateSimulator } from '../../../rails/index.ts'
import { type Connection, connect, refusePooler } from '../../platform/database.ts'
import { assertMode, readDeployment } from '../../records/deployment.ts'
import { migrateAll } from '../../records/migrate.ts'

/** Opens and migrates a sandbox's database: `databaseUrl`, or PGlite in a folder that the caller has locked. */
export async function openSandboxDatabase(dataDir: string, databaseUrl?: string): Promise<Connection> {
  const connection = databaseUrl ? connect(databaseUrl) : await openFolder(join(dataDir, 'database'))
  try {
    await refusePooler(connection)
    assertMode(await readDeployment(connection.db), 'sandbox')
    await migrateAll(connection.db)
    await migrateSimulator(connection.db)
    return connection
  } catch (error) {
    await connection.close()
    throw error
  }
}

async function openFolder(path: string): Promise<Connection> {
  const { createEmbedded, openEmbedded } = await import('../../platform/embedded-database.ts')
  if (!existsSync(path)) {
    // PGlite cannot open a folder that it was killed while making, so it makes it under another name.
    await rm(`${path}.new`, { recursive: true, force: true })
    await createEmbedded(`${path}.new`)
    await rename(`${path}.new`, path)
  }
  return openEmbedded(path)
}
