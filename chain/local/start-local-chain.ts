import type { Hex, PrivateKeyAccount } from 'viem'
import { privateKeyToAccount, privateKeyToAddress } from 'viem/accounts'
import type { VaultSite } from '../vault-owner.ts'
import { checkSameChain, readManifest, writeManifest } from './durable/manifest.ts'
import { startDurableAnvil } from './durable/start-durable-anvil.ts'
import { restoreBaseFeeWhenIdle } from './fees.ts'
import { findForkPoint } from './fork.ts'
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
  const settings = { ...options, network, forkBlock: fork?.blockNumber, onExit }
  const node = dataDir
    ? await startDurableAnvil({ ...settings, dataDir, isNew: !kept })
    : await startThrowawayAnvil(settings)

  try {
    const provisions = kept
      ? await addPartners(node.rpcUrl, kept.provisions, options.partners)
      : await provision(node.rpcUrl, options)
    if (dataDir) writeManifest(dataDir, { fork, network, provisions, rpcUrl: node.rpcUrl })
    return await describe(node, fork ? 'fork' : 'stand-in', provisions)
  } catch (error) {
    await node.stop()
    throw error
  }
}

/** The vault of the chain in a folder, and its owner's key. The chain answers only while some process serves it. */
export function readLocalVault(dataDir: string): (VaultSite & { owner: PrivateKeyAccount }) | undefined {
  const { rpcUrl, fork, provisions } = readManifest(dataDir) ?? {}
  if (!rpcUrl || !provisions) return undefined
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
