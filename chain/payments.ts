import { type Address, decodeFunctionData, encodeFunctionData, encodePacked, type Hex, slice } from 'viem'
import { type Payment, paymentsPerCallMax } from './chain.ts'
import { vaultAbi } from './vault-artifact.ts'

/** The vault takes each payment as one word: 16 bytes of transfer id, 6 of sequence and 10 of amount. */
function encodePayment({ transferId, sequence, amount }: Payment): Hex {
  if (!/^0x[0-9a-f]{32}$/i.test(transferId)) throw new RangeError(`Transfer id ${transferId} is not 16 bytes of hex.`)
  if (!Number.isInteger(sequence) || sequence < 0 || sequence >= 2 ** 48) {
    throw new RangeError(`Sequence ${sequence} does not fit in 6 bytes.`)
  }
  if (amount <= 0n || amount >= 2n ** 80n) throw new RangeError(`Amount ${amount} is not from 1 to 2^80 - 1.`)
  return encodePacked(['bytes16', 'uint48', 'uint80'], [transferId.toLowerCase() as Hex, sequence, amount])
}

/** Puts the payments in order of sequence, so that the vault writes each word of its bitmap once. */
export function encodeSettle(partner: Address, payments: Payment[]): Hex {
  if (payments.length < 1 || payments.length > paymentsPerCallMax) {
    throw new RangeError(`A call carries from 1 to ${paymentsPerCallMax} payments, not ${payments.length}.`)
  }
  const sorted = payments.toSorted((a, b) => a.sequence - b.sequence)
  const repeated = sorted.find(({ sequence }, index) => sequence === sorted[index - 1]?.sequence)
  if (repeated) throw new RangeError(`Sequence ${repeated.sequence} is in the call twice.`)
  return encodeFunctionData({ abi: vaultAbi, functionName: 'settle', args: [partner, sorted.map(encodePayment)] })
}

export function paymentsIn(data: Hex): Payment[] {
  const [, words] = decodeFunctionData({ abi: vaultAbi, data }).args as [Address, Hex[]]
  return words.map((word) => ({
    transferId: slice(word, 0, 16),
    sequence: Number(slice(word, 16, 22)),
    amount: BigInt(slice(word, 22)),
  }))
}

export const sequenceCeilingOf = (data: Hex): number =>
  Math.max(...paymentsIn(data).map(({ sequence }) => sequence)) + 1
