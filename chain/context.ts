import { getAddress } from 'viem'
import type { ChainOptions } from './chain.ts'
import { createL1Pricer, type L1Pricer } from './node/l1-price.ts'
import { createNode, type Node } from './node/node.ts'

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
    l1Price: createL1Pricer(node.client, options.now),
  }
}

export interface Stopwatch {
  /** How long every call has passed this same `state`, since the last reset. */
  unchangedForMs(state: string | number): number
  reset(): void
}

export function createStopwatch(now: () => Date): Stopwatch {
  let started: { state: string | number; atMs: number } | undefined
  return {
    unchangedForMs(state: string | number): number {
      const nowMs = now().getTime()
      if (started?.state !== state) started = { state, atMs: nowMs }
      return nowMs - started.atMs
    },
    reset(): void {
      started = undefined
    },
  }
}
