import { type Address, BaseError, createWalletClient, getAddress, http, type LocalAccount, publicActions } from 'viem'
import { overUndici, redact } from './node/transport.ts'
import { vaultAbi, vaultBytecode } from './vault-artifact.ts'

interface DeployOptions {
  rpcUrl: string
  chainId: number
  usdc: Address
  /** Pays for the deployment, and has no power over the vault afterwards. */
  deployer: LocalAccount
  owner: Address
  operator: Address
  partners: Address[]
  /** The most that can be settled in a UTC day, in millionths of a USDC. */
  dailyLimit: bigint
}

interface Deployment {
  vault: Address
  blockNumber: number
}

export async function deployVault(options: DeployOptions): Promise<Deployment> {
  try {
    return await deploy(options)
  } catch (error) {
    throw new Error(`The vault's deployment failed. ${explainWithoutUrls(error, [options.rpcUrl])}`)
  }
}

async function deploy({
  rpcUrl,
  chainId,
  usdc,
  deployer,
  owner,
  operator,
  partners,
  dailyLimit,
}: DeployOptions): Promise<Deployment> {
  const client = createWalletClient({
    account: deployer,
    transport: http(rpcUrl, overUndici()),
    pollingInterval: 200,
  }).extend(publicActions)

  const nodeChainId = await client.getChainId()
  if (nodeChainId !== chainId) throw new Error(`The node is on chain ${nodeChainId}, not ${chainId}.`)
  if (!(await client.getCode({ address: usdc }))) throw new Error(`There is no token at ${usdc} on chain ${chainId}.`)
  if ((await client.getBalance({ address: deployer.address })) === 0n) {
    throw new Error(`The deployer ${deployer.address} has no ETH to pay for gas.`)
  }

  const hash = await client.deployContract({
    abi: vaultAbi,
    bytecode: vaultBytecode,
    args: [usdc, owner, operator, partners, dailyLimit],
    chain: null,
  })
  // A replacement's receipt would be some other transaction's.
  const receipt = await client.waitForTransactionReceipt({ hash, checkReplacement: false }).catch(() => {
    throw new Error(`Transaction ${hash} was sent and may still be mined: look it up before deploying again.`)
  })
  if (receipt.status !== 'success' || !receipt.contractAddress) throw new Error(`Transaction ${hash} reverted.`)
  return { vault: getAddress(receipt.contractAddress), blockNumber: Number(receipt.blockNumber) }
}

/** viem's full messages and causes quote the RPC URL, which usually holds an API key. */
export const explainWithoutUrls = (error: unknown, urls: string[]): string => urls.reduce(redact, summary(error))

function summary(error: unknown): string {
  if (error instanceof BaseError) return [error.shortMessage.split('\n')[0], error.details].filter(Boolean).join(' ')
  return error instanceof Error ? error.message : String(error)
}
