import {
  type Address,
  BaseError,
  ContractFunctionRevertedError,
  createPublicClient,
  createWalletClient,
  encodeFunctionData,
  erc20Abi,
  fallback,
  type Hash,
  type Hex,
  http,
  keccak256,
  type LocalAccount,
  type PublicClient,
  type Transport,
  zeroAddress,
} from 'viem'
import { explainWithoutUrls } from './deploy-vault.ts'
import { overUndici } from './node/transport.ts'
import { vaultAbi } from './vault-artifact.ts'

export interface VaultSite {
  rpcUrls: string[]
  chainId: number
  vault: Address
  /** By name. The vault cannot list its partners, so these are the ones that it is asked about. */
  partners: Record<string, Address>
}

export interface VaultState {
  owner: Address
  pendingOwner: Address | null
  operator: Address | null
  isPaused: boolean
  /** In millionths, as are the limits. */
  usdc: bigint
  operatorWei: bigint
  /** Null for a vault of the first release, which has no limit. */
  limit: { daily: bigint; leftToday: bigint } | null
  sequenceCeiling: bigint
  partners: { name: string; address: Address; isListed: boolean }[]
}

export type OwnerAction =
  | { functionName: 'pause' | 'unpause' | 'acceptOwnership'; args?: undefined }
  | { functionName: 'setOperator' | 'transferOwnership'; args: [Address] }
  | { functionName: 'setPartner'; args: [Address, boolean] }
  | { functionName: 'setDailyLimit'; args: [bigint] }
  | { functionName: 'withdraw'; args: [Address, bigint] }

/** A transaction that succeeded in simulation, for `from` to sign. */
interface OwnerCall {
  from: Address
  to: Address
  data: Hex
}

const transportOf = ({ rpcUrls }: VaultSite): Transport => fallback(rpcUrls.map((url) => http(url, overUndici())))
const orNull = (address: Address): Address | null => (address === zeroAddress ? null : address)

const revertIn = (error: unknown): ContractFunctionRevertedError | null =>
  error instanceof BaseError
    ? (error.walk((cause) => cause instanceof ContractFunctionRevertedError) as ContractFunctionRevertedError | null)
    : null

async function onChain<Result>(site: VaultSite, act: (client: PublicClient) => Promise<Result>): Promise<Result> {
  try {
    return await act(createPublicClient({ transport: transportOf(site), pollingInterval: 500 }))
  } catch (error) {
    throw new Error(explainWithoutUrls(error, site.rpcUrls))
  }
}

export function readVault(site: VaultSite): Promise<VaultState> {
  return onChain(site, async (client) => {
    const vault = { address: site.vault, abi: vaultAbi } as const
    const chainId = await client.getChainId()
    if (chainId !== site.chainId) throw new Error(`The node is on chain ${chainId}, not ${site.chainId}.`)
    if (!(await client.getCode(vault))) throw new Error(`There is no vault at ${site.vault} on chain ${chainId}.`)

    // One call at a time, which the smallest plan allows.
    const token = await client.readContract({ ...vault, functionName: 'usdc' })
    const operator = orNull(await client.readContract({ ...vault, functionName: 'operator' }))
    const daily = await client
      .readContract({ ...vault, functionName: 'dailyLimit' })
      .catch((error: unknown) => (revertIn(error) ? null : Promise.reject(error)))
    const partners: VaultState['partners'] = []
    for (const [name, address] of Object.entries(site.partners)) {
      partners.push({
        name,
        address,
        isListed: await client.readContract({ ...vault, functionName: 'isPartner', args: [address] }),
      })
    }
    return {
      owner: await client.readContract({ ...vault, functionName: 'owner' }),
      pendingOwner: orNull(await client.readContract({ ...vault, functionName: 'pendingOwner' })),
      operator,
      isPaused: await client.readContract({ ...vault, functionName: 'paused' }),
      usdc: await client.readContract({ address: token, abi: erc20Abi, functionName: 'balanceOf', args: [site.vault] }),
      operatorWei: operator ? await client.getBalance({ address: operator }) : 0n,
      limit:
        daily === null
          ? null
          : { daily, leftToday: await client.readContract({ ...vault, functionName: 'leftToday' }) },
      sequenceCeiling: await client.readContract({ ...vault, functionName: 'sequenceCeiling' }),
      partners,
    }
  })
}

/** Simulates the action, so that a multisig's signers are never asked for one that would revert. */
export function prepareOwnerCall(site: VaultSite, from: Address, action: OwnerAction): Promise<OwnerCall> {
  return onChain(site, async (client) => {
    const call = { abi: vaultAbi, ...action } as Parameters<typeof encodeFunctionData>[0]
    const simulation = { ...call, address: site.vault, account: from } as Parameters<typeof client.simulateContract>[0]
    await client.simulateContract(simulation).catch((error: unknown) => {
      const revert = revertIn(error)
      if (!revert) throw error
      throw new Error(`The vault would refuse it: ${revert.reason ?? revert.data?.errorName ?? 'it gives no reason'}.`)
    })
    return { from, to: site.vault, data: encodeFunctionData(call) }
  })
}

export function sendOwnerCall(
  site: VaultSite,
  account: LocalAccount,
  { to, data }: OwnerCall,
): Promise<{ hash: Hash; blockNumber: number }> {
  return onChain(site, async (client) => {
    const wallet = createWalletClient({ account, transport: transportOf(site) })
    const request = await wallet.prepareTransactionRequest({ to, data, chain: null, chainId: site.chainId })
    const serializedTransaction = await account.signTransaction(
      request as Parameters<LocalAccount['signTransaction']>[0],
    )
    const hash = keccak256(serializedTransaction)
    // A send that fails may still have arrived, and a withdrawal must not be repeated in doubt.
    const inDoubt = (error: unknown): never => {
      throw new Error(
        `${explainWithoutUrls(error, site.rpcUrls)} PollOutcome up transaction ${hash} before trying again.`,
      )
    }
    await wallet.sendRawTransaction({ serializedTransaction }).catch(inDoubt)
    const receipt = await client.waitForTransactionReceipt({ hash, checkReplacement: false }).catch(inDoubt)
    if (receipt.status !== 'success') throw new Error(`Transaction ${hash} reverted.`)
    return { hash, blockNumber: Number(receipt.blockNumber) }
  })
}
