import { getAddress } from 'viem'
import type { ChainOptions } from './chain.ts'
import { createNode, type Node } from './node/node.ts'
import { createL1Pricer, type L1Pricer } from './send/l1-price.ts'

/** The options, with checksummed addresses and a node in place of the URLs. */
export interface Context extends Omit<ChainOptions, 'rpcUrls'>, Node {
  l1Price: L1Pricer
}

export function createContext({ rpcUrls, ...options }: ChainOptions): Context {
  const node = createNode(rpcUrls, options.chainId)
  return {
    ...options,
    ...node,
    usdc: getAddress(options.usdc),
    vault: getAddress(options.vault),
    operator: { ...options.operator, address: getAddress(options.operator.address) },
    l1Price: createL1Pricer(node.rpc, options.now),
  }
}
