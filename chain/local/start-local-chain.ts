import type { Hex, PrivateKeyAccount } from 'viem'
import { privateKeyToAccount, privateKeyToAddress } from 'viem/accounts'
import type { VaultSite } from '../vault-owner.ts'
import { checkSameChain, readManifest, writeManifest } from './durable/manifest.ts'
import { startDurableAnvil } from './durable/start-durable-anvil.ts'
import { restoreBaseFeeWhenIdle } from './fees.ts'
import { explainUpstream, findForkPoint } from './fork.ts'
import { startRelay } from './fork-relay.ts'
import type { LocalChain, LocalChainOptions } from './local-chain.ts'
import { addPartners, type Provisions, provision } from './provision.ts'
import { repay } from './repay.ts'
import { rpcAt } from './rpc.ts'
import { type Anvil, startAnvil } from './start-anvil.ts'
import { usdcAddress } from './usdc.ts'

/** A chain with USDC and a funded vault: a fork of Base with `forkUrl`, and otherwise an offline stand-in. */
export async function startLocalChain(options: LocalChainOptions): Promise<LocalChain> {
  const { dataDir, forkUrl, forkBlock, onProgress, onExit = crash } = options
  if (forkBlock !== undefined && !forkUrl) throw new Error('A fork block needs a fork URL.')

  const kept = dataDir ? readManifest(dataDir) : undefined
  if (kept) await checkSameChain(kept, options)
  const fork = kept?.fork ?? (forkUrl ? await findForkPoint(forkUrl, forkBlock) : null)
  const network = kept?.network ?? options.network ?? 'ethereum'

  const subject = fork ? `a fork of Base at block ${fork.blockNumber}` : 'an offline stand-in for Base'
  onProgress?.(`${kept ? 'Restoring' : 'Starting'} ${subject}`)
  const relay = fork && forkUrl ? await startRelay({ forkUrl, fork, dataDir, isNew: !kept }) : undefined
  const settings = { ...options, network, forkUrl: relay?.url, forkBlock: fork?.blockNumber }
  // Anvil can die of the node's error, which is then thrown below in better words.
  let isStarted = false
  const onAnvilExit = (error: Error): void => (isStarted ? onExit(error) : undefined)
  let node: Anvil | undefined
  async function stop(): Promise<void> {
    await node?.stop()
    relay?.close()
  }

  try {
    node = dataDir
      ? await startDurableAnvil({ ...settings, onExit: onAnvilExit, dataDir, isNew: !kept })
      : await startThrowawayAnvil({ ...settings, onExit: onAnvilExit })
    const provisions = kept
      ? await addPartners(node.rpcUrl, kept.provisions, options.partners)
      : await provision(node.rpcUrl, options)
    const chain = await describe({ ...node, stop }, fork ? 'fork' : 'stand-in', provisions)
    // In a chain that has been used, someone may have paused USDC or blacklisted a partner.
    await relay?.prepare(chain).catch((error: unknown) => kept || Promise.reject(error))
    if (dataDir) writeManifest(dataDir, { fork, network, provisions })
    isStarted = true
    return chain
  } catch (error) {
    await stop()
    const failure = relay?.lastFailure()
    throw failure ? explainUpstream(failure) : error
  }
}

/** The vault of the chain in a folder, which is being served at `rpcUrl`, and its owner's key. */
export function readLocalVault(
  dataDir: string,
  rpcUrl: string,
): (VaultSite & { owner: PrivateKeyAccount }) | undefined {
  const { fork, provisions } = readManifest(dataDir) ?? {}
  if (!provisions) return undefined
  const partners = Object.entries(provisions.partnerKeys).map(([name, key]) => [name, privateKeyToAddress(key)])
  return {
    rpcUrls: [rpcUrl],
    chainId: fork?.chainId ?? 8453,
    vault: provisions.vault,
    partners: Object.fromEntries(partners),
    owner: privateKeyToAccount(provisions.ownerKey),
  }
}

async function startThrowawayAnvil(options: LocalChainOptions): Promise<Anvil> {
  const anvil = await startAnvil(options)
  const stopRestoring = restoreBaseFeeWhenIdle(rpcAt(anvil.rpcUrl))
  return {
    ...anvil,
    stop(): Promise<void> {
      stopRestoring()
      return anvil.stop()
    },
  }
}

async function describe(node: Anvil, kind: LocalChain['kind'], provisions: Provisions): Promise<LocalChain> {
  const { rpcUrl } = node
  const { vault, vaultBlock, operatorKey, ownerKey, partnerKeys } = provisions
  const rpc = rpcAt(rpcUrl)
  const usdc = await usdcAddress(rpc)
  const partners = new Map(Object.entries(partnerKeys).map(([name, key]) => [name, privateKeyToAccount(key)]))
  return {
    ...node,
    kind,
    chainId: Number(await rpc<Hex>('eth_chainId')),
    usdc,
    vault,
    operator: privateKeyToAccount(operatorKey),
    operatorKey,
    owner: privateKeyToAccount(ownerKey),
    partners: Object.fromEntries(partners),
    async repay(name: string, totalRepaid: bigint): Promise<void> {
      const partner = partners.get(name)
      if (!partner) throw new Error(`The local chain has no partner named ${name}.`)
      await repay({ rpcUrl, usdc, vault, vaultBlock, partner, totalRepaid })
    },
  }
}

function crash(error: Error): never {
  throw error
}
