import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { z } from 'zod'
import { databaseUrl, type Environment, readDatabaseUrl } from '../../config/environment.ts'
import { checked } from '../../config/faults.ts'
import { dataDirDefault, type TargetOptions } from '../options.ts'

export type SandboxTarget = { kind: 'sandbox' } & (
  | { dataDir: string; databaseUrl?: undefined }
  | { dataDir?: string; databaseUrl: string }
)

/** The gateway that a command works on. */
type Target = { kind: 'real'; databaseUrl: string } | SandboxTarget

export function chooseTarget(options: TargetOptions, environment: Environment): Target {
  // An unset shell variable must not turn a command for a sandbox into one for real money.
  const given = checked(
    z.object({ '--data-dir': z.string().min(1, 'It is empty.'), '--database-url': databaseUrl }).partial(),
    { '--data-dir': options.dataDir, '--database-url': options.databaseUrl?.trim() },
  )
  const dataDir = given['--data-dir'] && resolve(given['--data-dir'])
  if (given['--database-url']) return { kind: 'sandbox', dataDir, databaseUrl: given['--database-url'] }
  if (dataDir) return { kind: 'sandbox', dataDir }
  if (environment.DATABASE_URL?.trim()) return { kind: 'real', databaseUrl: readDatabaseUrl(environment) }
  if (!existsSync(dataDirDefault)) {
    throw new Error('Set DATABASE_URL to work on a real gateway, or give --data-dir or --database-url for a sandbox.')
  }
  console.error(`DATABASE_URL is not set, so this works on the sandbox in ./${dataDirDefault}.`)
  return { kind: 'sandbox', dataDir: resolve(dataDirDefault) }
}
