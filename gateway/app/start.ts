import { EventEmitter, setMaxListeners } from 'node:events'
import type { Logger } from 'pino'
import { type Chain, type ChainOptions, createChain } from '../../chain/index.ts'
import { createCallers } from '../operations/callers.ts'
import { createIntake } from '../operations/intake.ts'
import { createMarket } from '../operations/market.ts'
import { reseal } from '../operations/secrets.ts'
import type { Services } from '../operations/services.ts'
import { createWaiting } from '../operations/wait.ts'
import type { Connection } from '../platform/database.ts'
import { startJobs, type Task } from '../platform/jobs.ts'
import type { Keyring } from '../platform/keyring.ts'
import type { Listener } from '../platform/listen.ts'
import { rememberSenders } from '../records/accounts.ts'
import { openHouseAccounts } from '../records/chart.ts'
import { readCursorKey } from '../records/cursor-key.ts'
import { claimDeployment } from '../records/deployment.ts'
import { recordPartnerAddresses } from '../records/partner-addresses.ts'
import { heartbeatEveryMs, recordHeartbeat } from '../records/restores.ts'
import { haltOnDivergence } from '../saga/chain/book-foreign.ts'
import { catchUp } from '../saga/chain/follow.ts'
import { createCohortCache } from '../saga/cohort-cache.ts'
import { createForeground } from '../saga/foreground.ts'
import { requestWake } from '../saga/gate.ts'
import { createLists } from '../saga/lists.ts'
import { openProviders } from '../saga/providers.ts'
import type { SagaServices } from '../saga/services.ts'
import { currenciesByPartner, type Settings } from '../saga/settings.ts'
import { type AppAdditions, createApp, createWorkerApp } from './http.ts'
import { openPool } from './pool/open-pool.ts'
import { declareQueues, startWorkers, tasksOf } from './workers.ts'

/** What differs between the sandbox and `serve`. The database is migrated already. */
export interface Wiring {
  connection: Connection
  chain: Omit<ChainOptions, 'db'>
  settings: Omit<Settings, 'chain' | 'publicUrl'> & { publicUrl?: string }
  keyring: Keyring
  log: Logger
  now(): Date
}

/** What a process does: answer the API and the console, run the jobs, or both. */
export type ProcessRole = 'api' | 'worker' | 'all'

interface StartOptions {
  role?: ProcessRole
  /** Gives what the sandbox adds to a gateway. */
  extend?(services: Services, tasks: Task[]): AppAdditions & { tasks?: Task[] }
}

export interface RunningGateway {
  services: Services
  url: string
  /** Takes no more requests or jobs, and lets those under way finish. The caller closes the connection. */
  stop(): Promise<void>
}

/** Builds a gateway that can read and commit, but has no workers and serves nothing. Stop its `jobs` when done. */
export async function openGateway(
  wiring: Wiring,
  url: string,
): Promise<{ services: Services; closing: AbortController }> {
  const { connection, keyring, log, now } = wiring
  const { db } = connection
  const chain: Chain = createChain({ ...wiring.chain, db })
  const { isAnvil } = await chain.verify()
  const { chainId: id, usdc, vault, operator, confirmation } = wiring.chain
  const settings: Settings = {
    ...wiring.settings,
    publicUrl: wiring.settings.publicUrl ?? url,
    chain: { id, usdc, vault, operator: operator.address, confirmation, isAnvil },
  }
  await claimDeployment(db, settings, Math.max(await chain.sequenceCeiling(), 1))
  const chart = await openHouseAccounts(db, Object.keys(settings.partners), currenciesByPartner(settings))
  await recordPartnerAddresses(db, settings.partners)

  const closing = new AbortController()
  // Every call to the monitor that is under way listens to it.
  setMaxListeners(0, closing.signal)
  const pool = openPool(closing.signal)
  const sagaServices: SagaServices = {
    db,
    settings,
    chain,
    keyring,
    log,
    now,
    chart,
    jobs: await startJobs(connection, log),
    lists: createLists(pool),
    providers: await openProviders(db, keyring, settings, now),
    closing: closing.signal,
    cohortCache: createCohortCache(),
    foreground: createForeground(),
    signals: new EventEmitter<{ statusChanged: [number[]] }>(),
  }
  sagaServices.signals.on('statusChanged', sagaServices.foreground.remove)
  const services: Services = Object.assign(sagaServices, {
    market: createMarket(sagaServices),
    callers: createCallers(db, wiring.now),
    senders: rememberSenders(db),
    intake: createIntake(sagaServices),
    pool,
    untilAtRest: createWaiting(sagaServices, closing.signal),
    cursorKey: await readCursorKey(db),
  })
  return { services, closing }
}

export async function startGateway(
  wiring: Wiring,
  listener: Listener,
  { role = 'all', extend }: StartOptions = {},
): Promise<RunningGateway> {
  const { services, closing } = await openGateway(wiring, listener.url)
  async function stop(): Promise<void> {
    closing.abort()
    await listener.close()
    await services.jobs.stop()
  }
  try {
    await reseal(services.db, services.keyring)
    await declareQueues(services)
    // A restored database must find out that it is behind before it accepts, pays or refunds anything.
    await catchUp(services)
    await haltOnDivergence(services)
    // A sandbox is stopped and started at will, and has no backups to tell from that.
    if (services.settings.mode === 'serve') await startHeartbeat(services)
    await services.lists.current(services.db)
    // An upgrade, or a change of configuration, may have lifted what some transfers wait for.
    await requestWake(services.jobs, services.db)

    const tasks = tasksOf(services)
    const more = extend?.(services, tasks) ?? {}
    if (role !== 'api') await startWorkers(services, [...tasks, ...(more.tasks ?? [])])
    listener.serve(role === 'worker' ? createWorkerApp(services) : createApp(services, more))
  } catch (error) {
    await stop()
    throw error
  }
  return { services, url: listener.url, stop }
}

/** This is no task, because a process that runs no jobs must also show that a gateway is using the database. */
async function startHeartbeat({ db, closing }: Services): Promise<void> {
  await recordHeartbeat(db)
  const timer = setInterval(() => recordHeartbeat(db).catch(() => {}), heartbeatEveryMs).unref()
  closing.addEventListener('abort', () => clearInterval(timer))
}
