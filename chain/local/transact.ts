import { setTimeout as sleep } from 'node:timers/promises'
import { type Address, type Hash, type Hex, parseEther, type RpcTransactionReceipt, toHex } from 'viem'
import { nextBaseFee, restoreBaseFee, tipWei } from './fees.ts'
import type { Rpc } from './rpc.ts'

const receiptChecksMax = 2_000

export async function giveEth(rpc: Rpc, address: Address): Promise<void> {
  await rpc('anvil_setBalance', address, toHex(parseEther('10')))
}

/** Sends as any address, without its key, and has the transaction mined whatever the mining mode. */
export async function transact(
  rpc: Rpc,
  transaction: { from: Address; to?: Address; data: Hex },
): Promise<RpcTransactionReceipt> {
  const hash = await rpc<Hash>('eth_sendUnsignedTransaction', {
    ...transaction,
    maxFeePerGas: toHex(BigInt(await nextBaseFee(rpc)) * 2n + tipWei),
    maxPriorityFeePerGas: toHex(tipWei),
  })
  if (!(await rpc('anvil_getAutomine'))) await rpc('evm_mine')

  for (let check = 0; check < receiptChecksMax; check++) {
    const receipt = await rpc<RpcTransactionReceipt | null>('eth_getTransactionReceipt', hash)
    if (receipt?.status === '0x0') throw new Error(`Transaction ${hash} reverted on the local chain.`)
    if (receipt) return restoreBaseFee(rpc).then(() => receipt)
    await sleep(5)
  }
  throw new Error(`The local chain did not mine transaction ${hash}.`)
}
