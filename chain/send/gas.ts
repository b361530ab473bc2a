import type { Payment } from '../chain.ts'
import type { Context } from '../context.ts'
import { l1FeeMaxWei } from '../node/l1-price.ts'

/** Base refuses a transaction that asks for more. */
const transactionGasMax = 16_777_216n

/** What a storage slot costs extra when it is zero at inclusion, but was not in simulation. */
const emptiedSlotGas = 17_100n

/**
 * The partner's balance and the vault's ceiling can each be such a slot. The rest covers the gas that nested calls
 * reserve.
 */
const headroomGas = 2n * emptiedSlotGas + 10_000n

const callGasMax = 126_000n
const paymentGasMax = 3_400n
const freshWordGas = 22_500n

/** What settling one transfer uses, once the partner holds USDC and the bitmap's word is in use. */
const loneSettlementGas = 71_500n
const loneSettlementBytes = 132

const capped = (gas: bigint, gasMax: bigint): bigint => (gas < gasMax ? gas : gasMax)

/** The indexes of the 256-bit words of the vault's bitmap that these payments fall in. */
export const wordOf = (sequence: number): number => Math.floor(sequence / 256)
export const wordsOf = (payments: Payment[]): number[] => [...new Set(payments.map(({ sequence }) => wordOf(sequence)))]

/**
 * A bound that prices every word as fresh. One simulation proves that it is enough, where `eth_estimateGas` would
 * run the call a dozen times. Gas that goes unused is not charged.
 */
export function gasToSimulate(payments: Payment[]): bigint {
  const gas = callGasMax + paymentGasMax * BigInt(payments.length) + freshWordGas * BigInt(wordsOf(payments).length)
  return capped(gas, transactionGasMax - headroomGas)
}

export const gasLimitAfterSimulating = (gas: bigint): bigint => gas + headroomGas

/** Null if the call does not fit in a transaction. */
export function gasLimitAfterEstimating(gas: bigint, payments: Payment[]): bigint | null {
  if (gas + headroomGas > transactionGasMax) return null
  return capped(gas + headroomGas + emptiedSlotGas * BigInt(wordsOf(payments).length), transactionGasMax)
}

export async function estimateFeeWei({ client, l1Price }: Context): Promise<bigint> {
  const [gasPrice, price] = await Promise.all([client.getGasPrice(), l1Price()])
  return loneSettlementGas * gasPrice + l1FeeMaxWei(price, loneSettlementBytes)
}
