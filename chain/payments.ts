import { type Address, type Hex, toFunctionSelector } from 'viem'
import { type Payment, paymentsPerCallMax } from './chain.ts'

// A payment is one word: 32 hex digits of transfer id, 12 of sequence, 20 of amount.
// Slicing strings is far cheaper than the general ABI coder, and a test holds the two equal.
const selector = toFunctionSelector('settle(address,bytes32[])')
const paymentsStart = selector.length + 3 * 64

const digits = (value: number | bigint, length: number): string => value.toString(16).padStart(length, '0')

function encodePayment({ transferId, sequence, amount }: Payment): string {
  if (!/^0x[0-9a-f]{32}$/i.test(transferId)) throw new RangeError(`Transfer id ${transferId} is not 16 bytes of hex.`)
  if (!Number.isInteger(sequence) || sequence < 0 || sequence >= 2 ** 48) {
    throw new RangeError(`Sequence ${sequence} does not fit in 6 bytes.`)
  }
  if (amount <= 0n || amount >= 2n ** 80n) throw new RangeError(`Amount ${amount} is not from 1 to 2^80 - 1.`)
  return transferId.slice(2).toLowerCase() + digits(sequence, 12) + digits(amount, 20)
}

/** Puts the payments in order of sequence, so that the vault writes each word of its bitmap once. */
export function encodeSettle(partner: Address, payments: Payment[]): Hex {
  if (payments.length < 1 || payments.length > paymentsPerCallMax) {
    throw new RangeError(`A call carries from 1 to ${paymentsPerCallMax} payments, not ${payments.length}.`)
  }
  const sorted = payments.toSorted((a, b) => a.sequence - b.sequence)
  const repeated = sorted.find(({ sequence }, index) => sequence === sorted[index - 1]?.sequence)
  if (repeated) throw new RangeError(`Sequence ${repeated.sequence} is in the call twice.`)
  const head = digits(BigInt(partner), 64) + digits(64, 64) + digits(sorted.length, 64)
  return `${selector}${head}${sorted.map(encodePayment).join('')}`
}

function paymentAt(data: Hex, start: number): Payment {
  return {
    transferId: `0x${data.slice(start, start + 32)}`,
    sequence: Number.parseInt(data.slice(start + 32, start + 44), 16),
    amount: BigInt(`0x${data.slice(start + 44, start + 64)}`),
  }
}

export function paymentsIn(data: Hex): Payment[] {
  const length = (data.length - paymentsStart) / 64
  return Array.from({ length }, (_, index) => paymentAt(data, paymentsStart + index * 64))
}

export const sequenceCeilingOf = (data: Hex): number => paymentAt(data, data.length - 64).sequence + 1
