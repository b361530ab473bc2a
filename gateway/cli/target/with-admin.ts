import { openRealDatabase, readSandboxState } from '../../config/database.ts'
import type { Database } from '../../database/connect.ts'
import type { TargetOptions } from '../options.ts'
import type { Admin } from './admin.ts'
import { adminByApi } from './by-api.ts'
import { adminByDatabase } from './by-database.ts'
import { chooseTarget } from './choose.ts'
import { using, withSandboxDatabase } from './sandbox.ts'

export async function withAdmin<Result>(
  options: TargetOptions,
  act: (admin: Admin) => Promise<Result>,
): Promise<Result> {
  async function directly(db: Database): Promise<Result> {
    const clockOffsetMs = (await readSandboxState(db))?.clockOffsetMs ?? 0
    return act(adminByDatabase(db, new Date(Date.now() + clockOffsetMs)))
  }
  const target = chooseTarget(options, process.env)
  if (target.kind === 'real') return using(await openRealDatabase(target.databaseUrl), directly)
  return withSandboxDatabase(target, directly, (dataDir) => act(adminByApi(dataDir)))
}
