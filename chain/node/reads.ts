import { type Address, encodeFunctionData, getAddress, type Hash, type Hex, parseAbi, toHex, zeroHash } from 'viem'
import { Unproven } from './errors.ts'
import type { BlockTag, Rpc, RpcBlock, RpcReceipt, RpcTransaction } from './methods.ts'

export type At = number | BlockTag

export interface Header {
  number: number
  hash: Hash
  parentHash: Hash
  time: Date
}

const param = (at: At): Hex | BlockTag => (typeof at === 'number' ? toHex(at) : at)

export const sameAddress = (a: Address | null, b: Address): boolean => a?.toLowerCase() === b.toLowerCase()

export function headerOf({ number, hash, parentHash, timestamp }: RpcBlock): Header {
  return { number: Number(number), hash, parentHash, time: new Date(Number(timestamp) * 1000) }
}

export async function findHeader(rpc: Rpc, at: At): Promise<Header | null> {
  const block = await rpc('eth_getBlockByNumber', param(at), false)
  return block && headerOf(block)
}

export async function readHeader(rpc: Rpc, at: At): Promise<Header> {
  const header = await findHeader(rpc, at)
  if (!header) throw new Unproven(`The node does not have block ${at}.`)
  return header
}

export async function readTransactions(rpc: Rpc, blockNumber: number): Promise<RpcTransaction[]> {
  const block = await rpc('eth_getBlockByNumber', toHex(blockNumber), true)
  if (!block) throw new Unproven(`The node does not have block ${blockNumber}.`)
  return block.transactions
}

/** Base hands out receipts for transactions that are in no block yet, with a block hash of zero. */
export const isInBlock = ({ blockHash }: RpcReceipt): boolean => Boolean(blockHash) && blockHash !== zeroHash

export async function findReceipt(rpc: Rpc, hash: Hash): Promise<RpcReceipt | null> {
  const receipt = await rpc('eth_getTransactionReceipt', hash)
  return receipt && isInBlock(receipt) ? receipt : null
}

export async function readNonce(rpc: Rpc, address: Address, at: At): Promise<number> {
  return Number(await rpc('eth_getTransactionCount', address, param(at)))
}

export async function readWei(rpc: Rpc, address: Address, at: At): Promise<bigint> {
  return BigInt(await rpc('eth_getBalance', address, param(at)))
}

/** The views of USDC and of the vault. Each returns one word. */
export const views = parseAbi([
  'function balanceOf(address) view returns (uint256)',
  'function isBlacklisted(address) view returns (bool)',
  'function paused() view returns (bool)',
  'function isPartner(address) view returns (bool)',
  'function operator() view returns (address)',
  'function usdc() view returns (address)',
  'function sequenceCeiling() view returns (uint256)',
  'function leftToday() view returns (uint256)',
  'function settledWord(uint256) view returns (uint256)',
])

type View =
  | ['paused' | 'operator' | 'usdc' | 'sequenceCeiling' | 'leftToday']
  | ['balanceOf' | 'isBlacklisted' | 'isPartner', Address]
  | ['settledWord', bigint]

/** Null where there is no contract, as in a confirmed block from before the vault was deployed. */
export async function findWord(rpc: Rpc, to: Address, [functionName, ...args]: View, at: At): Promise<bigint | null> {
  const data = encodeFunctionData({ abi: views, functionName, args } as Parameters<typeof encodeFunctionData>[0])
  const word = await rpc('eth_call', { to, data }, param(at))
  return word === '0x' ? null : BigInt(word)
}

export async function readWord(rpc: Rpc, to: Address, view: View, at: At): Promise<bigint> {
  const word = await findWord(rpc, to, view, at)
  if (word === null) throw new Unproven(`The node shows no contract at ${to} in block ${at}.`)
  return word
}

export const addressInWord = (word: bigint): Address => getAddress(toHex(word, { size: 20 }))
