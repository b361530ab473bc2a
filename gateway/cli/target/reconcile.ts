import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { readSandboxState } from '../../config/database.ts'
import { checkServeConfig, readConfigFile } from '../../config/index.ts'
import type { Database } from '../../database/connect.ts'
import { readDeployment } from '../../database/deployment.ts'
import { createLog } from '../../log.ts'
import { type Reconciliation, reconcile } from '../../reconciliation/index.ts'
import { lockFolder } from '../../sandbox/folder.ts'
import { openSandbox } from '../../sandbox/open-sandbox.ts'
import { openWiring } from '../../serve.ts'
import { openGateway } from '../../start.ts'
import type { TargetOptions } from '../options.ts'
import { askSandbox } from './by-api.ts'
import { chooseTarget, type SandboxTarget } from './choose.ts'
import { using, withSandboxDatabase } from './sandbox.ts'

export type ReconcileOptions = TargetOptions & { config?: string; forkUrl?: string }

export function reconcileTarget(options: ReconcileOptions): Promise<Reconciliation> {
  const target = chooseTarget(options, process.env)
  return target.kind === 'real' ? reconcileReal(options.config) : reconcileSandbox(target, options.forkUrl)
}

/** It starts no workers, so it moves no money. */
async function reconcileReal(file?: string): Promise<Reconciliation> {
  const config = checkServeConfig(await readConfigFile(file), process.env)
  const wiring = await openWiring(config, createLog('error', process.stderr))
  return using(wiring.connection, async (db) => {
    if (!(await readDeployment(db))) return nothingYet()
    const { gateway } = await openGateway(wiring, '')
    return reconcile(gateway).finally(gateway.jobs.stop)
  })
}

/** A sandbox's chain exists only while it runs, so a stopped one is started for the occasion. */
async function reconcileSandbox(target: SandboxTarget, forkUrl?: string): Promise<Reconciliation> {
  if (target.dataDir && !existsSync(target.dataDir)) throw new Error(`There is no sandbox in ${target.dataDir}.`)
  const folderIfRun = async (db: Database): Promise<string | undefined> =>
    (await readDeployment(db)) && (target.dataDir ?? (await readSandboxState(db))?.dataDir)
  const dataDir = await withSandboxDatabase(target, folderIfRun, async (running) => running)
  if (!dataDir) return nothingYet()
  if (!existsSync(join(dataDir, 'chain'))) {
    throw new Error(`This sandbox’s chain is not in ${dataDir}. Give the --data-dir that holds it.`)
  }

  const unlock = lockFolder(dataDir)
  if (!unlock) return askSandbox(dataDir, 'GET', '/v1/reconciliation')
  unlock()
  const sandbox = await openSandbox({ dataDir, databaseUrl: target.databaseUrl, forkUrl, partnersRepay: false })
  return reconcile(sandbox.gateway).finally(sandbox.stop)
}

const nothingYet = (): Reconciliation => ({
  ok: true,
  breaks: [],
  breaks_omitted: 0,
  block_number: null,
  checked_at: new Date().toISOString(),
})
