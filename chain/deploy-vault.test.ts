import { inspect } from 'node:util'
import { createPublicClient, http } from 'viem'
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { deployVault } from './deploy-vault.ts'
import { installUsdc, startAnvil } from './local/index.ts'
import { listen } from './local/listen.ts'
import { rpcAt } from './local/rpc.ts'
import { giveEth } from './local/transact.ts'
import { networks } from './networks.ts'
import { vaultAbi } from './vault-artifact.ts'

const [deployer, owner, operator, partner] = Array.from({ length: 4 }, () => privateKeyToAccount(generatePrivateKey()))
const { usdc } = networks[8453]
const options = {
  chainId: 8453,
  usdc,
  deployer,
  owner: owner.address,
  operator: operator.address,
  partners: [partner.address],
  dailyLimit: 7n,
}
let anvil

beforeAll(async () => {
  anvil = await startAnvil()
  await installUsdc(anvil.rpcUrl)
  await giveEth(rpcAt(anvil.rpcUrl), deployer.address)
})
afterAll(() => anvil.stop())

test("the vault gets its owner, operator and partners without the owner's key", async () => {
  const { vault, blockNumber } = await deployVault({ ...options, rpcUrl: anvil.rpcUrl })
  const client = createPublicClient({ transport: http(anvil.rpcUrl) })
  const ask = (functionName, ...args) => client.readContract({ address: vault, abi: vaultAbi, functionName, args })

  expect(await Promise.all([ask('usdc'), ask('owner'), ask('operator'), ask('isPartner', partner.address)])).toEqual([
    usdc,
    owner.address,
    operator.address,
    true,
  ])
  expect(await ask('dailyLimit')).toBe(7n)
  expect(BigInt(blockNumber)).toBe(await client.getBlockNumber())
})

test.each([
  ['another chain', { chainId: 84532 }, 'on chain 8453, not 84532'],
  ['a token that is not there', { usdc: networks[84532].usdc }, 'There is no token'],
  ['a deployer without ETH', { deployer: owner }, 'has no ETH'],
  ['no owner', { owner: `0x${'0'.repeat(40)}` }, 'revert'],
])('a deployment with %s is refused', async (_, change, reason) => {
  await expect(deployVault({ ...options, rpcUrl: anvil.rpcUrl, ...change })).rejects.toThrow(reason)
})

test('an error never quotes the RPC URL or its key, even when the provider does', async () => {
  const provider = await listen((_, response) => response.writeHead(401).end('unknown key s3cret-api-key'))
  onTestFinished(provider.close)
  const error = await deployVault({ ...options, rpcUrl: `${provider.url}/v2/s3cret-api-key` }).catch((error) => error)

  expect(error.message).toContain('unknown key')
  expect(inspect(error, { depth: null })).not.toMatch(/s3cret|127\.0\.0\.1/)
})
