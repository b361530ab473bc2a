import type { Fee } from './chain.ts'
import { Unproven } from './node/errors.ts'
import type { RpcReceipt } from './node/methods.ts'
import { isInBlock } from './node/reads.ts'

export const noFee: Fee = { executionWei: 0n, l1Wei: 0n, operatorWei: 0n, totalWei: 0n }

/** What the sender paid, whether or not the transaction reverted. `blobGasUsed` is not a charge. */
export function feeOf(receipt: RpcReceipt, { isAnvil }: { isAnvil: boolean }): Fee {
  if (!isInBlock(receipt)) throw new Unproven(`The receipt of ${receipt.transactionHash} is in no block.`)
  if (!receipt.l1Fee && !isAnvil) {
    throw new Error(`The receipt of ${receipt.transactionHash} has no l1Fee. Use a node that reports Base's L1 fee.`)
  }
  const gasUsed = BigInt(receipt.gasUsed)
  const executionWei = gasUsed * BigInt(receipt.effectiveGasPrice)
  const l1Wei = BigInt(receipt.l1Fee ?? 0)
  const operatorWei = gasUsed * BigInt(receipt.operatorFeeScalar ?? 0) * 100n + BigInt(receipt.operatorFeeConstant ?? 0)
  return { executionWei, l1Wei, operatorWei, totalWei: executionWei + l1Wei + operatorWei }
}

/** Equal shares that add up to the total: the first few carry the odd wei. */
export function shareFee(totalWei: bigint, count: number): bigint[] {
  if (!Number.isInteger(count) || count < 1) throw new RangeError(`A fee cannot be shared among ${count} transfers.`)
  const shareRoundedDown = totalWei / BigInt(count)
  const oddWei = Number(totalWei % BigInt(count))
  return Array.from({ length: count }, (_, index) => (index < oddWei ? shareRoundedDown + 1n : shareRoundedDown))
}
