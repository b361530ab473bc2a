import { type Hex, type RpcBlock, toHex } from 'viem'
import type { Rpc } from './rpc.ts'

/** Base's minimum, 0.005 gwei, where it rests when blocks are not full. */
export const baseFeeWei = 5_000_000n
export const tipWei = 1_000_000n

const idleCheckMs = 250

/** Not from `anvil_nodeInfo`, which can deadlock Anvil while it mines. */
export async function nextBaseFee(rpc: Rpc): Promise<Hex> {
  const pending = await rpc<{ baseFeePerGas: Hex }>('eth_getBlockByNumber', 'pending', false)
  return pending.baseFeePerGas
}

/**
 * Anvil has no minimum base fee, and takes an eighth off for each empty block. This puts it back, by no more than a
 * real chain could in one block, so that a transaction priced from the head stays good.
 */
export async function restoreBaseFee(rpc: Rpc): Promise<void> {
  const head = await rpc<RpcBlock>('eth_getBlockByNumber', 'latest', false)
  const steepest = (BigInt(head.baseFeePerGas ?? 0) * 9n) / 8n + 1n
  const floor = steepest < baseFeeWei ? steepest : baseFeeWei
  if (BigInt(await nextBaseFee(rpc)) < floor) await rpc('anvil_setNextBlockBaseFeePerGas', toHex(floor))
}

/**
 * For an Anvil that clients reach directly. It waits until the head rests, because just after a block is when a
 * client would be setting a fee of its own. Returns the function that stops it.
 */
export function restoreBaseFeeWhenIdle(rpc: Rpc): () => void {
  let seen: Hex | undefined
  let restored: Hex | undefined
  const check = async (): Promise<void> => {
    const head = await rpc<Hex>('eth_blockNumber')
    if (head === seen && head !== restored) {
      restored = head
      await restoreBaseFee(rpc)
    }
    seen = head
  }
  // A check fails only when Anvil is gone, which is reported where it was started.
  const timer = setInterval(() => check().catch(() => {}), idleCheckMs).unref()
  return () => clearInterval(timer)
}
