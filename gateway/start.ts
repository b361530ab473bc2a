import { EventEmitter } from 'node:events'
import type { Logger } from 'pino'
import { type Chain, type ChainOptions, createChain } from '../chain/index.ts'
import { createCallers } from './access/callers.ts'
import { rememberSenders } from './accounts/accounts.ts'
import { type AppAdditions, createApp } from './api/app.ts'
import { openHouseAccounts } from './chart.ts'
import { createLists } from './compliance/lists.ts'
import type { Connection } from './database/connect.ts'
import { claimDeployment } from './database/deployment.ts'
import type { Gateway } from './gateway.ts'
import { startJobs } from './jobs.ts'
import type { Listener } from './listen.ts'
import { createMarket } from './quotes/market.ts'
import type { Settings } from './settings.ts'
import { createIntake } from './transfers/intake.ts'
import { catchUp } from './treasury/follow-chain.ts'
import { haltOnDivergence } from './treasury/halt.ts'
import { declareQueues, startWorkers, type Task, tasksOf } from './workers.ts'

/** What differs between the sandbox and `serve`. The database is migrated already. */
export interface Wiring {
  connection: Connection
  chain: Omit<ChainOptions, 'db'>
  settings: Omit<Settings, 'chain' | 'publicUrl'> & { publicUrl?: string }
  log: Logger
  now(): Date
}

export interface RunningGateway {
  gateway: Gateway
  url: string
  /** Takes no more requests or jobs, and lets those under way finish. The caller closes the connection. */
  stop(): Promise<void>
}

/** Builds a gateway that can read and commit, but has no workers and serves nothing. Stop its `jobs` when done. */
export async function openGateway(
  wiring: Wiring,
  url: string,
): Promise<{ gateway: Gateway; closing: AbortController }> {
  const { connection, log, now } = wiring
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

  const closing = new AbortController()
  const gateway: Gateway = {
    db,
    settings,
    chain,
    log,
    now,
    chart: await openHouseAccounts(db, Object.keys(settings.partners)),
    jobs: await startJobs(connection, log),
    lists: createLists(),
    market: createMarket(db, chain, settings, now),
    callers: createCallers(db),
    senders: rememberSenders(db),
    intake: createIntake(() => gateway),
    closing: closing.signal,
    signals: new EventEmitter<{ statusChanged: [number[]] }>().setMaxListeners(0),
  }
  return { gateway, closing }
}

export async function startGateway(
  wiring: Wiring,
  listener: Listener,
  extend: (gateway: Gateway, tasks: Task[]) => AppAdditions & { tasks?: Task[] } = () => ({}),
): Promise<RunningGateway> {
  const { gateway, closing } = await openGateway(wiring, listener.url)
  async function stop(): Promise<void> {
    closing.abort()
    await listener.close()
    await gateway.jobs.stop()
  }
  try {
    await declareQueues(gateway)
    // A restored database must find out that it is behind before it accepts, pays or refunds anything.
    await catchUp(gateway)
    await haltOnDivergence(gateway)
    await gateway.lists.current(gateway.db)

    const tasks = tasksOf(gateway)
    const more = extend(gateway, tasks)
    await startWorkers(gateway, [...tasks, ...(more.tasks ?? [])])
    listener.serve(createApp(gateway, more))
  } catch (error) {
    await stop()
    throw error
  }
  return { gateway, url: listener.url, stop }
}
