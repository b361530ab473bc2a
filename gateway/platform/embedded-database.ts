import { PGlite } from '@electric-sql/pglite'
import { PGLiteSocketServer } from '@electric-sql/pglite-socket'
import { type Connection, connect } from './database.ts'

/** Opens PGlite in `dataDir`, or in memory. PGlite does not lock its folder, so the caller must. */
export async function openEmbedded(dataDir?: string): Promise<Connection> {
  const pglite = await PGlite.create(dataDir)
  const server = new PGLiteSocketServer({ db: pglite, host: '127.0.0.1', port: 0 })
  await server.start()
  const connection = connect(`postgres://postgres@${server.getServerConn()}/postgres`, { embedded: true })
  return {
    ...connection,
    async close(): Promise<void> {
      await connection.close()
      await server.stop()
      await pglite.close()
    },
  }
}

export async function createEmbedded(dataDir: string): Promise<void> {
  await (await PGlite.create(dataDir)).close()
}
