import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Connection, Database } from '../../database/connect.ts'
import { lockFolder, readNote } from '../../sandbox/folder.ts'
import type { SandboxTarget } from './choose.ts'

export async function using<Result>(connection: Connection, act: (db: Database) => Promise<Result>): Promise<Result> {
  try {
    return await act(connection.db)
  } finally {
    await connection.close()
  }
}

/**
 * Acts on a sandbox's database, or calls `whileRunning` if that is PGlite and another process has it.
 * It starts no chain, so a sandbox that has not run yet can still become a fork or a stand-in.
 */
export async function withSandboxDatabase<Result>(
  { dataDir = '', databaseUrl }: SandboxTarget,
  act: (db: Database) => Promise<Result>,
  whileRunning: (dataDir: string) => Promise<Result>,
): Promise<Result> {
  const { openSandboxDatabase } = await import('../../sandbox/database.ts')
  if (databaseUrl) return using(await openSandboxDatabase(dataDir, databaseUrl), act)
  const unlock = lockFolder(dataDir)
  if (!unlock) return whileRunning(dataDir)
  try {
    if (readNote(dataDir) && !existsSync(join(dataDir, 'database'))) {
      throw new Error(`The sandbox in ${dataDir} keeps its books in Postgres. Give its --database-url too.`)
    }
    return await using(await openSandboxDatabase(dataDir), act)
  } finally {
    unlock()
  }
}
