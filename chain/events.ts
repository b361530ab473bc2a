import { type Address, getAddress, type Hash, type Hex, type Log, pad, type RpcLog, toEventSelector } from 'viem'
import type { SettledEvent } from './chain.ts'

export const settledTopic = toEventSelector('Settled(bytes16,address,uint256)')
export const transferTopic = toEventSelector('Transfer(address,address,uint256)')

export interface UsdcTransfer {
  from: Address
  to: Address
  amount: bigint
  txHash: Hash
  blockNumber: number
  logIndex: number
}

/** A log from a receipt, which viem has formatted, or from `eth_getLogs`. */
type AnyLog = Log | RpcLog

type IndexedLog = AnyLog & { topics: [Hex, Hex, Hex]; transactionHash: Hash }

export const topicOf = (address: Address): Hex => pad(address.toLowerCase() as Hex)

/** Any contract can emit a look-alike, so the emitter is checked as well as the topic. */
function emittedBy(emitter: Address, topic: Hex, logs: AnyLog[]): IndexedLog[] {
  const address = emitter.toLowerCase()
  return logs.filter((log): log is IndexedLog => log.topics[0] === topic && log.address.toLowerCase() === address)
}

const addressIn = (topic: Hex): Address => getAddress(`0x${topic.slice(26)}`)

/** Reads the topics itself: viem's `parseEventLogs` takes 25 times the CPU, and every transfer's event is read twice. */
export function settledIn(logs: AnyLog[], vault: Address): SettledEvent[] {
  return emittedBy(vault, settledTopic, logs).map(({ topics, data, transactionHash, blockNumber, logIndex }) => ({
    transferId: topics[1].slice(0, 34) as Hex,
    partner: addressIn(topics[2]),
    amount: BigInt(data),
    txHash: transactionHash,
    blockNumber: Number(blockNumber),
    logIndex: Number(logIndex),
  }))
}

/** Leaves out transfers of nothing, which anyone can emit from or to any address. */
export function usdcTransfersIn(logs: AnyLog[], usdc: Address): UsdcTransfer[] {
  return emittedBy(usdc, transferTopic, logs)
    .map(({ topics, data, transactionHash, blockNumber, logIndex }) => ({
      from: addressIn(topics[1]),
      to: addressIn(topics[2]),
      amount: BigInt(data),
      txHash: transactionHash,
      blockNumber: Number(blockNumber),
      logIndex: Number(logIndex),
    }))
    .filter(({ amount }) => amount > 0n)
}

export const sumOf = (items: { amount: bigint }[]): bigint => items.reduce((sum, { amount }) => sum + amount, 0n)
