import { setTimeout as sleep } from 'node:timers/promises'
import {
  type Address,
  BaseError,
  createWalletClient,
  erc20Abi,
  http,
  isAddressEqual,
  type LocalAccount,
  publicActions,
} from 'viem'
import { nextBaseFee, tipWei } from './fees.ts'
import { rpcAt } from './rpc.ts'

interface Repayment {
  rpcUrl: string
  usdc: Address
  vault: Address
  vaultBlock: number
  partner: LocalAccount
  totalRepaid: bigint
}

const minedWithinMs = 15_000
const checkEveryMs = 25

/**
 * Has the partner send what is missing from `totalRepaid`. The shortfall counts all that it sent under earlier nonces,
 * so of all the callers that saw that shortfall, in any process, the chain lets only one pay it.
 */
export async function repay({ rpcUrl, usdc, vault, vaultBlock, partner, totalRepaid }: Repayment): Promise<void> {
  const client = createWalletClient({ account: partner, transport: http(rpcUrl) }).extend(publicActions)
  const token = { address: usdc, abi: erc20Abi }
  const { address } = partner

  async function repaidSoFar(): Promise<bigint> {
    const range = { fromBlock: BigInt(vaultBlock), toBlock: 'latest' as const }
    const args = { from: address, to: vault }
    const logs = await client.getContractEvents({ ...token, ...range, eventName: 'Transfer', args, strict: true })
    return logs.reduce((sum, log) => sum + log.args.value, 0n)
  }

  async function isTaken(nonce: number): Promise<boolean> {
    return (await client.getTransactionCount({ address, blockTag: 'pending' })) > nonce
  }

  async function isSending(): Promise<boolean> {
    const { pending } = await rpcAt(rpcUrl)<{ pending: Record<Address, unknown> }>('txpool_inspect')
    return Object.keys(pending).some((sender) => isAddressEqual(sender as Address, address))
  }

  async function send(amount: bigint, nonce: number): Promise<void> {
    const maxFeePerGas = BigInt(await nextBaseFee(rpcAt(rpcUrl))) * 2n + tipWei
    const fees = { maxFeePerGas, maxPriorityFeePerGas: tipWei }
    try {
      await client.writeContract({
        ...token,
        ...fees,
        functionName: 'transfer',
        args: [vault, amount],
        nonce,
        chain: null,
      })
    } catch (error) {
      if (await isTaken(nonce)) return
      throw new Error(`Partner ${address} cannot repay. ${error instanceof BaseError ? error.shortMessage : error}`)
    }
  }

  for (const deadline = Date.now() + minedWithinMs; Date.now() < deadline; await sleep(checkEveryMs)) {
    // In this order, because Anvil moves the nonce, then stores the block's logs, and then clears the pool.
    const nonce = await client.getTransactionCount({ address })
    const wasSending = await isSending()
    const shortfall = totalRepaid - (await repaidSoFar())
    if (shortfall <= 0n) return
    if (!wasSending) await send(shortfall, nonce)
  }
  throw new Error(`Partner ${address} has sent its repayment, but it is not mined yet. Asking again is safe.`)
}
