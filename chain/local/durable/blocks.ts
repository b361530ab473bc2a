import { type Hash, type Hex, type RpcBlock, type RpcTransaction, toHex } from 'viem'
import type { Call } from '../../node/transport.ts'
import type { Rpc } from '../rpc.ts'
import type { StepOf } from './step.ts'

export interface Head {
  number: number
  hash: Hash
  timestamp: number
}

export async function readHead(anvil: Rpc, blockNumber?: number): Promise<Head | null> {
  const tag = blockNumber === undefined ? 'latest' : toHex(blockNumber)
  const block = await anvil<RpcBlock<'latest'> | null>('eth_getBlockByNumber', tag, false)
  return block && { number: Number(block.number), hash: block.hash, timestamp: Number(block.timestamp) }
}

/** Given the same parent and state, a block's hash depends only on its time, base fee and transactions. */
export async function recordBlock(anvil: Rpc, number: number): Promise<StepOf<'block'>> {
  const block = await anvil<RpcBlock<'latest', true>>('eth_getBlockByNumber', toHex(number), true)
  const sends = await Promise.all(block.transactions.map((transaction) => callThatSends(anvil, transaction)))
  const { hash, timestamp, baseFeePerGas } = block
  return { kind: 'block', number, hash, timestamp: Number(timestamp), baseFee: baseFeePerGas ?? '0x0', sends }
}

export async function replayBlock(
  anvil: Rpc,
  { number, hash, timestamp, baseFee, sends }: StepOf<'block'>,
): Promise<void> {
  await anvil('anvil_setNextBlockBaseFeePerGas', baseFee)
  for (const { method, params = [] } of sends) await anvil(method, ...params)
  // Anvil refuses a timestamp earlier than its clock's last reading, so the clock goes back first.
  await anvil('evm_setTime', timestamp)
  await anvil('evm_mine', timestamp)
  if ((await readHead(anvil))?.hash !== hash) throw new Error(`Block ${number} came out with a different hash.`)
}

async function callThatSends(anvil: Rpc, transaction: RpcTransaction): Promise<Call> {
  const isImpersonated = BigInt(transaction.r) === 0n
  if (!isImpersonated) {
    return {
      method: 'eth_sendRawTransaction',
      params: [await anvil<Hex>('eth_getRawTransactionByHash', transaction.hash)],
    }
  }
  const { type, chainId, from, to, nonce, value, input, gas, accessList, authorizationList } = transaction
  const { gasPrice, maxFeePerGas, maxPriorityFeePerGas } = transaction
  const fees = maxFeePerGas ? { maxFeePerGas, maxPriorityFeePerGas } : { gasPrice }
  const request = { type, chainId, from, to, nonce, value, input, gas, accessList, authorizationList, ...fees }
  return { method: 'eth_sendUnsignedTransaction', params: [request] }
}
