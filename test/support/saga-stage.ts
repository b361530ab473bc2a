import { EventEmitter } from 'node:events'
import { privateKeyToAccount, privateKeyToAddress } from 'viem/accounts'
import { createChain, startAnvil } from '../../chain/index.ts'
import { provision } from '../../chain/local/provision.ts'
import { rpcAt } from '../../chain/local/rpc.ts'
import { usdcAddress } from '../../chain/local/usdc.ts'
import { openPool } from '../../gateway/app/pool/open-pool.ts'
import { importList } from '../../gateway/operations/sanctions-lists.ts'
import { openHouseAccounts } from '../../gateway/records/chart.ts'
import { readCursorKey } from '../../gateway/records/cursor-key.ts'
import { claimDeployment } from '../../gateway/records/deployment.ts'
import { migrateAll } from '../../gateway/records/migrate.ts'
import { catchUp } from '../../gateway/saga/chain/follow.ts'
import { createCohortCache } from '../../gateway/saga/cohort-cache.ts'
import { createForeground } from '../../gateway/saga/foreground.ts'
import { createLists } from '../../gateway/saga/lists.ts'
import { defaultChainPolicy, defaultPolicy } from '../../gateway/saga/settings.ts'
import { checkList } from '../../gateway/screening/lists/check-list.ts'
import { createRegistry } from '../../rails/index.ts'

export const actor = { keyId: null, name: 'test' }

const chainId = 8453
const listed = { id: '1', type: 'person', names: [{ name: 'Test Sanctioned', kind: 'primary' }], birthDates: [] }

export const chainClient = (db, local, rpcUrl = local.rpcUrl) =>
  createChain({
    ...defaultChainPolicy,
    ...local,
    db,
    rpcUrls: [rpcUrl],
    operator: privateKeyToAccount(local.operatorKey),
    confirmation: 'latest',
    // A clock that stands still replaces no transaction, however slow the machine.
    now: () => new Date(0),
  })

/** As much of a gateway as the saga needs, apart from its jobs, log and rails. */
export const gatewayOn = async (db, local) => ({
  db,
  settings: {
    ...defaultPolicy,
    rails: createRegistry(),
    corridors: {},
    chain: { confirmation: 'latest' },
    recallWaitMs: 0,
    partners: { ...local.partners },
  },
  chain: chainClient(db, local),
  chart: await openHouseAccounts(db, Object.keys(local.partners), [
    { partner: 'kenya', currency: 'KES' },
    { partner: 'europe', currency: 'EUR' },
  ]),
  cursorKey: await readCursorKey(db),
  lists: createLists(openPool()),
  cohortCache: createCohortCache(),
  foreground: createForeground(),
  signals: new EventEmitter(),
  now: () => new Date(),
})

/** Not `startLocalChain`, which resets the base fee on a timer: here only the test moves the chain. */
async function startQuietChain() {
  const { rpcUrl, stop } = await startAnvil({ chainId })
  const { vault, operatorKey, ownerKey, partnerKeys } = await provision(rpcUrl, { partners: ['kenya', 'europe'] })
  const usdc = await usdcAddress(rpcAt(rpcUrl))
  const owner = { address: privateKeyToAddress(ownerKey) }
  const partners = { kenya: privateKeyToAddress(partnerKeys.kenya), europe: privateKeyToAddress(partnerKeys.europe) }
  return { chain: { rpcUrl, chainId, usdc, vault, operatorKey, owner, partners }, stop }
}

/** Starts a chain, and readies an empty database for transfers on it. `chain` is plain data. */
export async function buildStage(db) {
  const [{ chain, stop }] = await Promise.all([startQuietChain(), migrateAll(db)])
  await claimDeployment(db, { mode: 'sandbox', chain: { ...chain, id: chainId } }, 1)
  const contents = checkList([{ ...listed, programs: [] }])
  await importList(db, { contents, source: 'sample', actor }, new Date(), createLists(openPool()))
  await catchUp(await gatewayOn(db, chain))
  return { chain, stop }
}
