import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { type ReconciliationJson, reconcileWithBank } from '../../../http/api/reconciliation.ts'
import type { Database } from '../../../platform/database.ts'
import { createLog } from '../../../platform/log.ts'
import { readDeployment, readSandboxState } from '../../../records/deployment.ts'
import { checkServeConfig, readConfigFile } from '../../config/read-config.ts'
import { lockFolder } from '../../sandbox/folder.ts'
import { openSandbox } from '../../sandbox/open-sandbox.ts'
import { openWiring } from '../../serve.ts'
import { openGateway } from '../../start.ts'
import type { TargetOptions } from '../options.ts'
import { chooseTarget, type SandboxTarget } from './choose.ts'
import { askSandbox, using, withSandboxDatabase } from './sandbox.ts'

export type ReconcileOptions = TargetOptions & { config?: string; forkUrl?: string; full?: true }

export function reconcileTarget(options: ReconcileOptions): Promise<ReconciliationJson> {
  const target = chooseTarget(options, process.env)
  return target.kind === 'real' ? reconcileReal(options) : reconcileSandbox(target, options)
}

/** It starts no workers, so it moves no money. */
async function reconcileReal({ config: file, full }: ReconcileOptions): Promise<ReconciliationJson> {
  const config = checkServeConfig(await readConfigFile(file), process.env)
  const wiring = await openWiring(config, createLog('error', process.stderr))
  return using(wiring.connection, async (db) => {
    if (!(await readDeployment(db))) return nothingYet()
    const { services } = await openGateway(wiring, '')
    return reconcileWithBank(services, { full }).finally(services.jobs.stop)
  })
}

/** A sandbox's chain exists only while it runs, so a stopped one is started for the occasion. */
async function reconcileSandbox(
  target: SandboxTarget,
  { forkUrl, full }: ReconcileOptions,
): Promise<ReconciliationJson> {
  if (target.dataDir && !existsSync(target.dataDir)) throw new Error(`There is no sandbox in ${target.dataDir}.`)
  const folderIfRun = async (db: Database): Promise<string | undefined> =>
    (await readDeployment(db)) && (target.dataDir ?? (await readSandboxState(db))?.dataDir)
  const dataDir = await withSandboxDatabase(target, folderIfRun, async (running) => running)
  if (!dataDir) return nothingYet()
  if (!existsSync(join(dataDir, 'chain'))) {
    throw new Error(`This sandbox’s chain is not in ${dataDir}. Give the --data-dir that holds it.`)
  }

  const unlock = lockFolder(dataDir)
  if (!unlock) return askSandbox(dataDir, 'GET', `/v1/reconciliation?full=${full === true}`)
  unlock()
  const sandbox = await openSandbox({ dataDir, databaseUrl: target.databaseUrl, forkUrl, partnersRepay: false })
  return reconcileWithBank(sandbox.services, { full }).finally(sandbox.stop)
}

const nothingYet = (): ReconciliationJson => ({
  ok: true,
  breaks: [],
  breaks_omitted: 0,
  ended: [],
  unchecked: [],
  full: true,
  block_number: null,
  checked_at: new Date().toISOString(),
  bank: [],
})
