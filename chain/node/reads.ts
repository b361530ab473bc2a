import {
  type Address,
  BaseError,
  BlockNotFoundError,
  type ContractFunctionArgs,
  type ContractFunctionName,
  type ContractFunctionReturnType,
  ContractFunctionZeroDataError,
  type Hash,
  parseAbi,
  type ReadContractParameters,
  TransactionNotFoundError,
  TransactionReceiptNotFoundError,
  zeroHash,
} from 'viem'
import type { OpStackTransaction, OpStackTransactionReceipt } from 'viem/op-stack'
import type { Client } from './client.ts'
import { NodeError, Unproven } from './errors.ts'
import type { Send } from './transport.ts'

export type At = number | 'latest' | 'safe' | 'finalized'
export type Receipt = OpStackTransactionReceipt
export type Transaction = OpStackTransaction<false>

export interface Header {
  number: number
  hash: Hash
  parentHash: Hash
  time: Date
  transactions: Hash[]
}

const blockAt = (at: At): { blockNumber: bigint } | { blockTag: Exclude<At, number> } =>
  typeof at === 'number' ? { blockNumber: BigInt(at) } : { blockTag: at }

export const sameAddress = (a: Address | null, b: Address): boolean => a?.toLowerCase() === b.toLowerCase()

/** For `.catch` on viem's contract actions, which wrap the error that they were given. */
export function throwNodeError(error: unknown): never {
  throw (error instanceof BaseError && error.walk((cause) => cause instanceof NodeError)) || error
}

const notFoundErrors = [
  BlockNotFoundError,
  TransactionNotFoundError,
  TransactionReceiptNotFoundError,
  ContractFunctionZeroDataError,
]

function nullIfNotFound(error: unknown): null {
  const isNotFound = (cause: unknown): boolean => notFoundErrors.some((kind) => cause instanceof kind)
  return error instanceof BaseError && error.walk(isNotFound) ? null : throwNodeError(error)
}

/** viem's `getBlockNumber` shares one request among its callers, so its answer may be older than the call. */
export const readHeadNumber = async (client: Client): Promise<number> =>
  Number(await client.request({ method: 'eth_blockNumber' }))

/** viem's `estimateMaxPriorityFeePerGas` hides the node's error, and guesses instead. */
export const readTipWei = async (client: Client): Promise<bigint> =>
  BigInt(await client.request({ method: 'eth_maxPriorityFeePerGas' }))

export const readAutomine = async (client: Client): Promise<boolean> =>
  (client.request as Send)({ method: 'anvil_getAutomine' }) as Promise<boolean>

export async function findHeader(client: Client, at: At): Promise<Header | null> {
  const block = await client.getBlock(blockAt(at)).catch(nullIfNotFound)
  if (!block) return null
  const { number, hash, parentHash, timestamp, transactions } = block
  return { number: Number(number), hash, parentHash, time: new Date(Number(timestamp) * 1000), transactions }
}

export async function readHeader(client: Client, at: At): Promise<Header> {
  const header = await findHeader(client, at)
  if (!header) throw new Unproven(`The node does not have block ${at}.`)
  return header
}

export async function readTransactions(client: Client, blockNumber: number): Promise<Transaction[]> {
  const block = await client.getBlock({ ...blockAt(blockNumber), includeTransactions: true }).catch(nullIfNotFound)
  if (!block) throw new Unproven(`The node does not have block ${blockNumber}.`)
  return block.transactions
}

export const findTransaction = (client: Client, hash: Hash): Promise<Transaction | null> =>
  client.getTransaction({ hash }).catch(nullIfNotFound)

/** Base hands out receipts for transactions that are in no block yet, with a block hash of zero. */
export const isInBlock = ({ blockHash }: Receipt): boolean => Boolean(blockHash) && blockHash !== zeroHash

export async function findReceipt(client: Client, hash: Hash): Promise<Receipt | null> {
  const receipt = await client.getTransactionReceipt({ hash }).catch(nullIfNotFound)
  return receipt && isInBlock(receipt) ? receipt : null
}

export const readNonce = (client: Client, address: Address, at: At): Promise<number> =>
  client.getTransactionCount({ address, ...blockAt(at) })

export const readWei = (client: Client, address: Address, at: At): Promise<bigint> =>
  client.getBalance({ address, ...blockAt(at) })

/** The view functions that are read from USDC, from the vault and from Chainlink's price feed. */
const views = parseAbi([
  'function balanceOf(address) view returns (uint256)',
  'function isBlacklisted(address) view returns (bool)',
  'function paused() view returns (bool)',
  'function isPartner(address) view returns (bool)',
  'function operator() view returns (address)',
  'function usdc() view returns (address)',
  'function sequenceCeiling() view returns (uint256)',
  'function leftToday() view returns (uint256)',
  'function settledWord(uint256) view returns (uint256)',
  'function latestRoundData() view returns (uint80, int256 answer, uint256, uint256, uint80)',
])

type ViewName = ContractFunctionName<typeof views, 'view'>
type ViewCall<Name extends ViewName> = readonly [
  Name,
  ...(ContractFunctionArgs<typeof views, 'view', Name> & readonly unknown[]),
]
type ViewResult<Name extends ViewName> = ContractFunctionReturnType<typeof views, 'view', Name>

/** Null where there is no contract, as in a confirmed block from before the vault was deployed. */
export function findView<Name extends ViewName>(
  client: Client,
  address: Address,
  [functionName, ...args]: ViewCall<Name>,
  at: At,
): Promise<ViewResult<Name> | null> {
  const call = { abi: views, address, functionName, args, ...blockAt(at) } as ReadContractParameters
  return client.readContract(call).catch(nullIfNotFound) as Promise<ViewResult<Name> | null>
}

export async function readView<Name extends ViewName>(
  client: Client,
  address: Address,
  call: ViewCall<Name>,
  at: At,
): Promise<ViewResult<Name>> {
  const result = await findView(client, address, call, at)
  if (result === null) throw new Unproven(`The node shows no contract at ${address} in block ${at}.`)
  return result
}
