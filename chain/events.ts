import { type Address, getAddress, type Hash, type Hex, pad, toEventSelector } from 'viem'
import type { SettledEvent } from './chain.ts'
import type { RpcLog } from './node/methods.ts'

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

type IndexedLog = RpcLog & { topics: [Hex, Hex, Hex] }

export const topicOf = (address: Address): Hex => pad(address.toLowerCase() as Hex)

/** Any contract can emit a look-alike, so the emitter is checked as well as the topic. */
function emittedBy(emitter: Address, topic: Hex, logs: RpcLog[]): IndexedLog[] {
  const address = emitter.toLowerCase()
  return logs.filter((log): log is IndexedLog => log.topics[0] === topic && log.address.toLowerCase() === address)
}

const addressIn = (topic: Hex): Address => getAddress(`0x${topic.slice(26)}`)

export function settledIn(logs: RpcLog[], vault: Address): SettledEvent[] {
  // A thousand events share one partner, whose checksum is worked out once.
  const partners = new Map<Hex, Address>()
  return emittedBy(vault, settledTopic, logs).map(({ topics, data, transactionHash, blockNumber, logIndex }) => {
    const partner = partners.get(topics[2]) ?? addressIn(topics[2])
    partners.set(topics[2], partner)
    return {
      transferId: topics[1].slice(0, 34) as Hex,
      partner,
      amount: BigInt(data),
      txHash: transactionHash,
      blockNumber: Number(blockNumber),
      logIndex: Number(logIndex),
    }
  })
}

/** Leaves out transfers of nothing, which anyone can emit from or to any address. */
export function usdcTransfersIn(logs: RpcLog[], usdc: Address): UsdcTransfer[] {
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
