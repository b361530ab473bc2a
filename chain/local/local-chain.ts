import type { Address, Hex, PrivateKeyAccount } from 'viem'
import type { AnvilOptions } from './start-anvil.ts'

export interface LocalChainOptions
  extends Pick<AnvilOptions, 'forkBlock' | 'network' | 'blockTimeSeconds' | 'slotsInAnEpoch'> {
  /** A node of Base. It may hold a key, and is stored nowhere. */
  forkUrl?: string
  /** Where the chain and its keys are kept. The caller keeps other processes out of it. Without it, nothing is kept. */
  dataDir?: string
  /** Each name gets a key and a listing in the vault. */
  partners: string[]
  /** What a new vault holds, in millionths. 100 million USDC by default. */
  vaultUsdc?: bigint
  onProgress?(message: string): void
  /** Called if the chain ends other than by `stop`. By default the error is thrown, uncaught. */
  onExit?(error: Error): void
}

export interface LocalChain {
  rpcUrl: string
  /** Anvil's process id. */
  pid: number
  kind: 'fork' | 'stand-in'
  chainId: number
  usdc: Address
  vault: Address
  operator: PrivateKeyAccount
  operatorKey: Hex
  owner: PrivateKeyAccount
  partners: Record<string, PrivateKeyAccount>
  /** The partner sends USDC to the vault until all that it has ever sent there is `totalRepaid`. Safe to repeat. */
  repay(partner: string, totalRepaid: bigint): Promise<void>
  stop(): Promise<void>
}
