import fc from 'fast-check'
import { encodeFunctionData, encodePacked, toHex } from 'viem'
import { expect, test } from 'vitest'
import { encodeSettle, paymentsIn, sequenceCeilingOf } from './payments.ts'
import { vaultAbi } from './vault-artifact.ts'

const partner = '0x00000000000000000000000000000000000000A1'
const anyPayment = fc.record({
  transferId: fc.uint8Array({ minLength: 16, maxLength: 16 }).map((bytes) => toHex(bytes)),
  sequence: fc.integer({ min: 0, max: 2 ** 48 - 1 }),
  amount: fc.bigInt(1n, 2n ** 80n - 1n),
})

test('payments are encoded as the ABI coder would, in order of sequence, and read back unchanged', () => {
  fc.assert(
    fc.property(fc.uniqueArray(anyPayment, { minLength: 1, selector: ({ sequence }) => sequence }), (payments) => {
      const sorted = payments.toSorted((a, b) => a.sequence - b.sequence)
      const words = sorted.map((p) =>
        encodePacked(['bytes16', 'uint48', 'uint80'], [p.transferId, p.sequence, p.amount]),
      )
      const data = encodeSettle(partner, payments)
      expect(data).toBe(encodeFunctionData({ abi: vaultAbi, functionName: 'settle', args: [partner, words] }))
      expect(paymentsIn(data)).toEqual(sorted)
      expect(sequenceCeilingOf(data)).toBe(sorted.at(-1).sequence + 1)
    }),
  )
})

const payment = { transferId: `0x${'ab'.repeat(16)}`, sequence: 1, amount: 1n }

test.each([
  ['no payments', []],
  ['too many', Array.from({ length: 1_001 }, (_, sequence) => ({ ...payment, sequence }))],
  ['a sequence twice', [payment, payment]],
  ['a short id', [{ ...payment, transferId: '0xab' }]],
  ['a sequence that overflows', [{ ...payment, sequence: 2 ** 48 }]],
  ['an amount that overflows', [{ ...payment, amount: 2n ** 80n }]],
  ['an amount of zero', [{ ...payment, amount: 0n }]],
])('a call with %s is not encoded', (_, payments) => {
  expect(() => encodeSettle(partner, payments)).toThrow(RangeError)
})
