import type { Address, Hash, Hex } from 'viem'

export type BlockTag = 'latest' | 'safe' | 'finalized'
type At = Hex | BlockTag

export interface RpcBlock<Transaction = Hash> {
  number: Hex
  hash: Hash
  parentHash: Hash
  timestamp: Hex
  transactions: Transaction[]
}

export interface RpcTransaction {
  hash: Hash
  from: Address
  to: Address | null
  nonce: Hex
  value: Hex
  blockNumber: Hex | null
}

export interface RpcLog {
  address: Address
  topics: Hex[]
  data: Hex
  blockNumber: Hex
  transactionHash: Hash
  logIndex: Hex
}

export interface RpcReceipt {
  transactionHash: Hash
  blockNumber: Hex
  blockHash: Hash | null
  from: Address
  to: Address | null
  contractAddress: Address | null
  type: Hex
  status: Hex
  gasUsed: Hex
  effectiveGasPrice: Hex
  l1Fee?: Hex | null
  operatorFeeScalar?: Hex | null
  operatorFeeConstant?: Hex | null
  logs: RpcLog[]
}

export interface LogFilter {
  address: Address
  topics: (Hex | null)[]
}

interface Call {
  from?: Address
  to: Address
  data: Hex
  gas?: Hex
}

/** Everything that is ever asked of a node. Answers stay as they came: formatting each log costs more than reading it. */
export interface Rpc {
  (method: 'eth_chainId' | 'eth_blockNumber' | 'eth_gasPrice' | 'eth_maxPriorityFeePerGas'): Promise<Hex>
  (method: 'eth_getBalance' | 'eth_getTransactionCount', address: Address, at: At): Promise<Hex>
  (method: 'eth_getStorageAt', address: Address, slot: Hex, at: At): Promise<Hex>
  (method: 'eth_call' | 'eth_estimateGas', call: Call, at: At): Promise<Hex>
  (method: 'eth_getBlockByNumber', at: At, full: false): Promise<RpcBlock | null>
  (method: 'eth_getBlockByNumber', at: At, full: true): Promise<RpcBlock<RpcTransaction> | null>
  (method: 'eth_getTransactionByHash', hash: Hash): Promise<RpcTransaction | null>
  (method: 'eth_getTransactionReceipt', hash: Hash): Promise<RpcReceipt | null>
  (method: 'eth_getLogs', filter: LogFilter & { fromBlock: Hex; toBlock: Hex }): Promise<RpcLog[]>
  (method: 'eth_sendRawTransaction', raw: Hex): Promise<Hash>
  (method: 'anvil_getAutomine'): Promise<boolean>
}

export type Request = (method: string, ...params: unknown[]) => Promise<unknown>
