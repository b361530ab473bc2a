import type { Fee } from './chain.ts'
import { Unproven } from './node/errors.ts'
import { isInBlock, type Receipt } from './node/reads.ts'

export const noFee: Fee = { executionWei: 0n, l1Wei: 0n, operatorWei: 0n, totalWei: 0n }

/** What the sender paid, whether or not the transaction reverted. `blobGasUsed` is not a charge. */
export function feeOf(receipt: Receipt, { isAnvil }: { isAnvil: boolean }): Fee {
  if (!isInBlock(receipt)) throw new Unproven(`The receipt of ${receipt.transactionHash} is in no block.`)
  if (receipt.l1Fee === null && !isAnvil) {
    throw new Error(`The receipt of ${receipt.transactionHash} has no l1Fee. Use a node that reports Base's L1 fee.`)
  }
  const { gasUsed, effectiveGasPrice, operatorFeeScalar, operatorFeeConstant } = receipt
  const executionWei = gasUsed * effectiveGasPrice
  const l1Wei = receipt.l1Fee ?? 0n
  const operatorWei = gasUsed * (operatorFeeScalar ?? 0n) * 100n + (operatorFeeConstant ?? 0n)
  return { executionWei, l1Wei, operatorWei, totalWei: executionWei + l1Wei + operatorWei }
}

/** Equal shares that add up to the total: the first few carry the odd wei. */
export function shareFee(totalWei: bigint, count: number): bigint[] {
  if (!Number.isInteger(count) || count < 1) throw new RangeError(`A fee cannot be shared among ${count} transfers.`)
  const shareRoundedDown = totalWei / BigInt(count)
  const oddWei = Number(totalWei % BigInt(count))
  return Array.from({ length: count }, (_, index) => (index < oddWei ? shareRoundedDown + 1n : shareRoundedDown))
}
