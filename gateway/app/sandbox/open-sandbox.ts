import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import pLimit from 'p-limit'
import { type LocalChain, type LocalChainOptions, mintUsdc, startLocalChain } from '../../../chain/index.ts'
import {
  createSimulator,
  partnerOf,
  type RailRegistry,
  type Simulator,
  type SimulatorOptions,
} from '../../../rails/index.ts'
import { sandboxRoutes } from '../../http/api/sandbox.ts'
import type { Services } from '../../operations/services.ts'
import { createKeyring } from '../../platform/keyring.ts'
import { listen } from '../../platform/listen.ts'
import { createLog } from '../../platform/log.ts'
import { catchUpFully } from '../../saga/chain/follow.ts'
import { defaultChainPolicy, defaultPolicy, type Policy, routesOf, type Settings } from '../../saga/settings.ts'
import { refuseIfAny } from '../config/faults.ts'
import { continuityFaults } from '../config/preflight.ts'
import { registryOf } from '../config/rails.ts'
import { checkSandboxConfig } from '../config/read-config.ts'
import type { ConfigFile, SandboxConfig, SandboxConfigFile } from '../config/schema.ts'
import { corridorsOf, policyOf } from '../config/wire.ts'
import { startGateway, type Wiring } from '../start.ts'
import { type Clock, openClock, passTime, recordDataDir } from './clock.ts'
import { sandboxConsole } from './console.ts'
import { openSandboxDatabase } from './database.ts'
import { lockFolder, readNote, type SandboxKeys, writeNote } from './folder.ts'
import { seed } from './seed.ts'
import { repayTask, vacuumTask } from './tasks.ts'

export interface SandboxOptions {
  /** The default, 0, picks a free port. */
  port?: number
  /** What `causeway.config.js` exports, for your own rails, corridors, prices and adapters. Its chain and keys are not used. */
  config?: SandboxConfig
  /** Where everything is kept. By default a temporary folder, which `stop` removes. */
  dataDir?: string
  /** A Postgres database to use instead of PGlite. */
  databaseUrl?: string
  /** A Base node to fork. Without it, the chain is an offline stand-in. */
  forkUrl?: string
  forkBlock?: number
  /** `realistic` providers are slow, limit their callers and sometimes fail. The default is `instant`. */
  rails?: 'instant' | 'realistic'
  /** Adds rejections, returns, outages and lost replies: the same ones for the same seed. */
  flakySeed?: number
  /** False leaves the partners' debts unpaid. */
  partnersRepay?: boolean
  onProgress?(message: string): void
}

/** What our own tests and benchmarks may change as well. */
interface SandboxInternals {
  chain?: Partial<LocalChainOptions>
  faults?: SimulatorOptions['faults']
  habits?: SimulatorOptions['habits']
  rewire?(wiring: Wiring, chain: LocalChain): Wiring | Promise<Wiring>
}

export interface OpenSandbox {
  url: string
  keys: SandboxKeys
  dataDir: string
  services: Services
  chain: LocalChain
  simulator: Simulator
  clock: Clock
  stop(): Promise<void>
}

/** Starts the database, the chain, the simulated rails and a gateway on them, on loopback. */
export async function openSandbox(
  options: SandboxOptions = {},
  internals: SandboxInternals = {},
): Promise<OpenSandbox> {
  const undo: (() => unknown)[] = []
  let stopping: Promise<void> | undefined
  async function undoAll(): Promise<void> {
    for (const step of undo.toReversed()) await step()
  }
  const stop = (): Promise<void> => (stopping ??= undoAll())
  try {
    return { ...(await start(options, internals, (step) => undo.push(step))), stop }
  } catch (error) {
    await stop()
    throw error
  }
}

async function start(
  options: SandboxOptions,
  internals: SandboxInternals,
  onStop: (step: () => unknown) => void,
): Promise<Omit<OpenSandbox, 'stop'>> {
  const { forkUrl, forkBlock, onProgress } = options
  const config = checkSandboxConfig(options.config ?? {})
  const rails = registryOf(config)
  const corridors = config.corridors ?? everyRailSimulated(rails)
  const dataDir = options.dataDir ? resolve(options.dataDir) : mkdtempSync(join(tmpdir(), 'causeway-'))
  if (!options.dataDir) onStop(() => rmSync(dataDir, { recursive: true }))
  onStop(lockFolder(dataDir) ?? refuseSecond(dataDir))
  const listener = await listen('127.0.0.1', options.port ?? 0)
  onStop(listener.close)

  onProgress?.(options.databaseUrl ? 'Opening the Postgres database' : 'Opening the embedded database')
  const connection = await openSandboxDatabase(dataDir, options.databaseUrl)
  onStop(connection.close)
  const partners = [
    ...new Set(Object.values(corridors).flatMap((corridor) => routesOf(corridor).map(({ partner }) => partner))),
  ]
  const chain = await startLocalChain({
    dataDir: join(dataDir, 'chain'),
    partners,
    forkUrl,
    forkBlock,
    onProgress,
    ...internals.chain,
  })
  onStop(chain.stop)

  onProgress?.('Starting the gateway')
  const { db } = connection
  const clock = await openClock(db, dataDir)
  const { keys, secretsKey } = writeNote(dataDir, listener.url, chain.rpcUrl)
  await seed(
    db,
    keys,
    rails.all.filter(({ name }) => corridors[name]),
    clock.now(),
  )
  const simulator = createSimulator({
    db,
    rails,
    now: clock.now,
    profile: options.rails ?? config.simulator?.profile,
    flakySeed: options.flakySeed ?? config.simulator?.flakySeed,
    faults: internals.faults ?? config.simulator?.faults,
    habits: internals.habits ?? config.simulator?.habits,
    habitsByRail: config.simulator?.habitsByRail,
  })
  const wiring: Wiring = {
    connection,
    ...sandboxWiring(chain, config, { rails, corridors: corridorsOf(corridors, simulator) }),
    keyring: createKeyring([secretsKey]),
    log: createLog('error', process.stderr),
    now: clock.now,
  }

  const rewired = (await internals.rewire?.(wiring, chain)) ?? wiring
  refuseIfAny(await continuityFaults(rewired))

  const oneMintAtATime = pLimit(1)
  const running = await startGateway(rewired, listener, {
    extend: (services, tasks) => ({
      routes: sandboxRoutes({
        db,
        settings: services.settings,
        simulator,
        now: clock.now,
        passTime: (ms) => passTime(services, clock, tasks, ms),
        topUp: (millionths) =>
          oneMintAtATime(mintUsdc, chain.rpcUrl, chain.vault, millionths).then(() => catchUpFully(services)),
      }),
      console: sandboxConsole(services),
      tasks: [
        ...(options.partnersRepay === false ? [] : [repayTask(services, chain)]),
        ...(connection.embedded ? [vacuumTask(services)] : []),
      ],
    }),
  })
  onStop(running.stop)
  await recordDataDir(db, dataDir)
  return { url: running.url, keys, dataDir, services: running.services, chain, simulator, clock }
}

const everyRailSimulated = ({ all }: RailRegistry): ConfigFile['corridors'] =>
  Object.fromEntries(all.map((rules) => [rules.name, { partner: partnerOf(rules), rail: 'simulated' }]))

const sandboxPolicy: Policy = {
  ...defaultPolicy,
  statementEveryMs: 5_000,
  webhooksMayBePrivate: true,
  ownReviewsAllowed: true,
  suspiciousActivity: null,
}

function sandboxWiring(
  chain: LocalChain,
  config: SandboxConfigFile,
  routes: Pick<Settings, 'rails' | 'corridors'>,
): Pick<Wiring, 'chain' | 'settings'> {
  const { rpcUrl, chainId, usdc, vault, operator } = chain
  return {
    // Anvil mines only when it has a transaction, so its `safe` block would never catch up.
    chain: { ...defaultChainPolicy, rpcUrls: [rpcUrl], chainId, usdc, vault, operator, confirmation: 'latest' },
    settings: {
      ...policyOf(config, sandboxPolicy),
      ...routes,
      mode: 'sandbox',
      partners: Object.fromEntries(Object.entries(chain.partners).map(([name, { address }]) => [name, address])),
    },
  }
}

function refuseSecond(dataDir: string): never {
  const at = readNote(dataDir)?.url
  throw new Error(
    `A sandbox is already running on ${dataDir}${at ? `, at ${at}` : ''}. Use it, stop it, or give another --data-dir.`,
  )
}
