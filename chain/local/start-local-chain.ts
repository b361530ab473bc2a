import type { Hex } from 'viem'
import { privateKeyToAccount } from 'viem/accounts'
import { restoreBaseFeeWhenIdle } from './fees.ts'
import { findForkPoint } from './fork.ts'
import type { LocalChain, LocalChainOptions } from './local-chain.ts'
import { type Provisions, provision } from './provision.ts'
import { repay } from './repay.ts'
import { rpcAt } from './rpc.ts'
import { type Anvil, startAnvil } from './start-anvil.ts'
import { usdcAddress } from './usdc.ts'

/** A chain with USDC and a funded vault: a fork of Base with `forkUrl`, and otherwise an offline stand-in. */
export async function startLocalChain(options: LocalChainOptions): Promise<LocalChain> {
  const { forkUrl, forkBlock, onProgress, onExit = crash } = options
  if (forkBlock !== undefined && !forkUrl) throw new Error('A fork block needs a fork URL.')

  const fork = forkUrl ? await findForkPoint(forkUrl, forkBlock) : undefined
  onProgress?.(fork ? `Forking Base at block ${fork.blockNumber}` : 'Starting an offline stand-in for Base')
  const node = await startThrowawayAnvil({ ...options, forkBlock: fork?.blockNumber, onExit })
  try {
    const provisions = await provision(node.rpcUrl, options)
    return await describe(node, fork ? 'fork' : 'stand-in', provisions)
  } catch (error) {
    await node.stop()
    throw error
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
