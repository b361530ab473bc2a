import { randomBytes } from 'node:crypto'
import { copyFileSync } from 'node:fs'
import { join } from 'node:path'
import { startLocalChain } from '../../../chain/index.ts'
import { migrateDatabase } from '../../../gateway/app/database.ts'
import { seed as seedDatabase } from '../../../gateway/app/sandbox/seed.ts'
import { connect } from '../../../gateway/platform/database.ts'
import { createRegistry, createSimulator } from '../../../rails/index.ts'
import { partnerByRail } from '../../support/partners.ts'
import { startPostgres } from '../../support/postgres.ts'
import { startRealisticNode } from '../../support/realistic-node.ts'
import { startRpcProxy } from '../../support/rpc-proxy.ts'
import { startTurnstile } from '../../support/turnstile.ts'
import { siteOf, takeChainControls } from '../chain-controls.ts'
import { startDatabaseProxy } from './database-proxy.ts'
import { createFleet } from './fleet.ts'
import { successorPartners } from './providers.ts'
import { railClockIn } from './rail-clock.ts'

/** How far `safe` is behind the head. No reorg goes as deep. */
export const safeDepth = 5

export const gatewayCount = 3
const newKey = () => `cw_${randomBytes(24).toString('hex')}`

/** Starts Postgres, Anvil, a proxy in front of each, and the gateways. `onStop` is given each thing to stop. */
export async function buildWorld({ seed, bundle, logDir }, onStop) {
  // A crash of Postgres alone loses nothing that it has written, so it need not wait for the disk.
  const postgres = await startPostgres({ fsync: 'off' })
  onStop(postgres.stop)
  onStop(() => copyFileSync(join(postgres.dir, 'log'), join(logDir, 'postgres.log')))
  const databaseProxy = await startDatabaseProxy(postgres.url)
  onStop(databaseProxy.stop)

  const keys = { operator: newKey(), client: newKey(), auditor: newKey(), approver: newKey() }
  await migrateDatabase(postgres.url)
  const { db, close } = connect(postgres.url)
  onStop(close)
  await seedDatabase(db, keys, createRegistry().all, new Date())

  const partners = [...new Set(Object.values(partnerByRail))]
  const chain = await startLocalChain({ partners, slotsInAnEpoch: safeDepth })
  onStop(chain.stop)
  const controls = await takeChainControls(chain)
  const turnstile = await startTurnstile(chain.rpcUrl, controls.alone)
  onStop(turnstile.stop)
  const rpcProxy = await startRpcProxy(turnstile.url)
  onStop(rpcProxy.stop)

  const node = await startRealisticNode(rpcProxy.url, { refusesOneIn: 25, lagsOneIn: 40 }, turnstile.url)
  onStop(node.stop)

  const successors = Object.entries(successorPartners).map(([rail, partner]) => [`${rail}-b`, partner])
  const site = siteOf(chain, partnerByRail, Object.fromEntries(successors))
  const clockFile = join(logDir, 'rail-clock')
  const railClock = railClockIn(clockFile)
  railClock.reset()
  const settings = {
    seed,
    chain: { id: chain.chainId, vault: chain.vault },
    partnerByRail: site.partnerByRail,
    railsDatabaseUrl: postgres.url,
    clockFile,
  }
  const env = {
    DATABASE_URL: databaseProxy.url,
    RPC_URL: node.url,
    OPERATOR_PRIVATE_KEY: chain.operatorKey,
    SECRETS_KEY: 'ab'.repeat(32),
    CHAOS_SETTINGS: JSON.stringify(settings),
  }
  const fleet = createFleet({ bundle, env, logDir })
  onStop(fleet.stop)
  await Promise.all(Array.from({ length: gatewayCount }, fleet.start))

  const simulators = [undefined, 'b'].map((suffix) =>
    createSimulator({ rails: createRegistry(), db, now: railClock.now, suffix }),
  )
  return { postgres, databaseProxy, controls, rpcProxy, site, railClock, simulators, fleet, keys }
}
