import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Connection, Database } from '../../../platform/database.ts'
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

/** Calls the sandbox that is running on `dataDir`, as its operator. */
export async function askSandbox<Answer>(
  dataDir: string,
  method: string,
  path: string,
  body?: object,
): Promise<Answer> {
  const note = readNote(dataDir)
  const isFile = Buffer.isBuffer(body)
  const type = isFile ? 'application/octet-stream' : 'application/json'
  const headers = { authorization: `Bearer ${note?.keys.operator}`, 'content-type': type }
  const request = { method, headers, body: isFile ? body : JSON.stringify(body) }
  const response = note?.url ? await fetch(note.url + path, request).catch(() => undefined) : undefined
  const answer = (await response?.json().catch(() => undefined)) as (Answer & { detail?: string }) | undefined
  if (response?.ok && answer) return answer
  if (response?.status === 401) throw new Error('The sandbox’s own operator key is revoked. Stop the sandbox first.')
  throw new Error(answer?.detail ?? `${dataDir} is in use, but no sandbox answers there yet. Try again in a moment.`)
}
