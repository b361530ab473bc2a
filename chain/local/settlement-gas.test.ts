import { concat, createWalletClient, http, keccak256, publicActions, slice, toHex } from 'viem'
import { base } from 'viem/chains'
import { expect, onTestFinished, test } from 'vitest'
import { vaultAbi } from '../vault-artifact.ts'
import { startLocalChain } from './index.ts'

const payment = (sequence) =>
  concat([slice(keccak256(toHex(sequence)), 0, 16), toHex(sequence, { size: 6 }), toHex(1_150_193_260, { size: 10 })])

// The dearest ordinary call: the partner holds no USDC yet, and every word of the bitmap that it touches is new.
test.each([
  [1, 110_000],
  [10, 14_000],
  [200, 3_500],
  [1_000, 3_000],
])('a transaction that settles %i transfers uses at most %i gas for each', async (count, gasMax) => {
  const { rpcUrl, vault, operator, partners, stop } = await startLocalChain({ partners: ['acme'] })
  onTestFinished(stop)
  const client = createWalletClient({
    account: operator,
    chain: base,
    transport: http(rpcUrl),
    pollingInterval: 20,
  }).extend(publicActions)

  const payments = Array.from({ length: count }, (_, index) => payment(1_000_100 + index))
  const hash = await client.writeContract({
    address: vault,
    abi: vaultAbi,
    functionName: 'settle',
    args: [partners.acme.address, payments],
  })
  const { gasUsed, logs } = await client.waitForTransactionReceipt({ hash })

  expect(logs).toHaveLength(count + 1)
  expect(Number(gasUsed) / count).toBeLessThanOrEqual(gasMax)
})
