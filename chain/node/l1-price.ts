import type { Hex } from 'viem'
import type { Client } from './client.ts'

/** The predeploy where an OP Stack chain keeps Ethereum's prices. Elsewhere it is empty, and the fee is zero. */
const l1Block = '0x4200000000000000000000000000000000000015'

/** The prices change once for each Ethereum block. */
const priceTtlMs = 12_000

/** A signed transaction's bytes other than its calldata. */
const envelopeBytesMax = 128

/** Gives the price of L1 data, in millionths of a wei for each compressed byte. */
export type L1Pricer = () => Promise<bigint>

export async function readL1Price(client: Client): Promise<bigint> {
  const read = async (slot: Hex): Promise<bigint> =>
    BigInt((await client.getStorageAt({ address: l1Block, slot })) ?? 0)
  const [baseFee, scalars, blobBaseFee] = await Promise.all([read('0x1'), read('0x3'), read('0x7')])
  return 16n * BigInt.asUintN(32, scalars >> 96n) * baseFee + BigInt.asUintN(32, scalars >> 64n) * blobBaseFee
}

export function createL1Pricer(client: Client, now: () => Date): L1Pricer {
  let last: { price: bigint; atMs: number } | undefined
  return async (): Promise<bigint> => {
    const atMs = now().getTime()
    if (!last || Math.abs(atMs - last.atMs) >= priceTtlMs) last = { price: await readL1Price(client), atMs }
    return last.price
  }
}

/** The OP Stack's Fjord formula, for a transaction that does not compress at all. */
export function l1FeeMaxWei(price: bigint, dataBytes: number): bigint {
  const bytes = dataBytes + envelopeBytesMax
  const compressedBytesMax = bytes + Math.ceil(bytes / 255) + 16
  const millionthsOfBytes = Math.max(100_000_000, 836_500 * compressedBytesMax - 42_585_600)
  return (BigInt(millionthsOfBytes) * price) / 10n ** 12n
}
