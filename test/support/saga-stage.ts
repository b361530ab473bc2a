import { EventEmitter } from 'node:events'
import { privateKeyToAccount } from 'viem/accounts'
import { createChain, startLocalChain } from '../../chain/index.ts'
import { openHouseAccounts } from '../../gateway/chart.ts'
import { createLists, importList } from '../../gateway/compliance/lists.ts'
import { claimDeployment } from '../../gateway/database/deployment.ts'
import { migrateAll } from '../../gateway/database/migrate.ts'
import { defaultChainPolicy, defaultPolicy } from '../../gateway/settings.ts'
import { catchUp } from '../../gateway/treasury/follow-chain.ts'

export const actor = { keyId: null, name: 'test', role: 'operator' }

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
  settings: { ...defaultPolicy, partners: { ...local.partners } },
  chain: chainClient(db, local),
  chart: await openHouseAccounts(db, Object.keys(local.partners)),
  lists: createLists(),
  signals: new EventEmitter(),
  now: () => new Date(),
})

/** Starts a chain, and readies an empty database for transfers on it. `chain` is plain data. */
export async function buildStage(db) {
  const [local] = await Promise.all([startLocalChain({ partners: ['kenya', 'europe'] }), migrateAll(db)])
  const { rpcUrl, chainId, usdc, vault, operatorKey, owner, partners, stop } = local
  const addresses = { kenya: partners.kenya.address, europe: partners.europe.address }
  const chain = { rpcUrl, chainId, usdc, vault, operatorKey, owner: { address: owner.address }, partners: addresses }

  await claimDeployment(db, { mode: 'sandbox', chain: { id: chainId, usdc, vault } }, 1)
  await importList(db, { entries: [{ ...listed, programs: [] }], source: 'sample', actor }, new Date())
  await catchUp(await gatewayOn(db, chain))
  return { chain, stop }
}
