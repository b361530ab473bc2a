import { type Address, encodeDeployData, encodeFunctionData, getAddress, type Hex } from 'viem'
import { generatePrivateKey, privateKeyToAddress } from 'viem/accounts'
import { vaultAbi, vaultBytecode } from '../vault-artifact.ts'
import { restoreBaseFee } from './fees.ts'
import type { LocalChainOptions } from './local-chain.ts'
import { rpcAt } from './rpc.ts'
import { giveEth, transact } from './transact.ts'
import { installUsdc, mintUsdc, usdcAddress } from './usdc.ts'

/** What was set up on a local chain, and the keys that control it. */
export interface Provisions {
  vault: Address
  /** No block before this one concerns the vault. */
  vaultBlock: number
  operatorKey: Hex
  ownerKey: Hex
  partnerKeys: Record<string, Hex>
}

const vaultUsdcDefault = 100_000_000_000_000n
/** The daily limit is a trillion USDC, so that no test reaches it by accident. */
const dailyLimit = 10n ** 18n

/** Turns an empty chain, or a new fork, into one with a funded vault. */
export async function provision(rpcUrl: string, options: LocalChainOptions): Promise<Provisions> {
  const { partners, vaultUsdc = vaultUsdcDefault, slotsInAnEpoch = 0, onProgress } = options
  const rpc = rpcAt(rpcUrl)
  if (!options.forkUrl) {
    onProgress?.("Installing Circle's USDC contracts")
    await installUsdc(rpcUrl)
  }
  const usdc = await usdcAddress(rpc)
  if ((await rpc('eth_getCode', usdc, 'latest')) === '0x') {
    throw new Error(`There is no token at ${usdc} on the forked chain. Fork a block at which USDC exists.`)
  }

  onProgress?.('Deploying and funding the vault')
  // What is signed here is valid on Base too, so no key may ever have been used elsewhere.
  const operatorKey = generatePrivateKey()
  const ownerKey = generatePrivateKey()
  const partnerKeys = Object.fromEntries(partners.map((name) => [name, generatePrivateKey()]))
  const operator = privateKeyToAddress(operatorKey)
  const owner = privateKeyToAddress(ownerKey)
  const listed = Object.values(partnerKeys).map(privateKeyToAddress)
  for (const address of [operator, owner, ...listed]) await giveEth(rpc, address)

  const args = [usdc, owner, operator, listed, dailyLimit] as const
  const receipt = await transact(rpc, {
    from: owner,
    data: encodeDeployData({ abi: vaultAbi, bytecode: vaultBytecode, args }),
  })
  const vault = getAddress(receipt.contractAddress as Address)
  if (vaultUsdc > 0n) await mintUsdc(rpcUrl, vault, vaultUsdc)

  // Blocks are mined so that the vault already exists in the `finalized` block.
  for (let block = 0; block < 2 * slotsInAnEpoch; block++) {
    await rpc('evm_mine')
    await restoreBaseFee(rpc)
  }
  return { vault, vaultBlock: Number(receipt.blockNumber), operatorKey, ownerKey, partnerKeys }
}

/** Gives a key, ETH and a listing to each partner that the chain was first set up without. */
export async function addPartners(rpcUrl: string, provisions: Provisions, partners: string[]): Promise<Provisions> {
  const rpc = rpcAt(rpcUrl)
  const partnerKeys = { ...provisions.partnerKeys }
  for (const name of partners.filter((name) => !Object.hasOwn(partnerKeys, name))) {
    partnerKeys[name] = generatePrivateKey()
    const address = privateKeyToAddress(partnerKeys[name])
    await giveEth(rpc, address)
    await transact(rpc, {
      from: privateKeyToAddress(provisions.ownerKey),
      to: provisions.vault,
      data: encodeFunctionData({ abi: vaultAbi, functionName: 'setPartner', args: [address, true] }),
    })
  }
  return { ...provisions, partnerKeys }
}
