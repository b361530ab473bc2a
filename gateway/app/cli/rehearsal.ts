import { type Address, createTestClient, http, parseEther, parseUnits, publicActions, type TestClient } from 'viem'
import { generatePrivateKey, privateKeyToAddress } from 'viem/accounts'
import { z } from 'zod'
import { installUsdc, mintUsdc, startAnvil, vaultAbi } from '../../../chain/index.ts'
import { type Environment, rpcUrls, tidy } from '../config/environment.ts'
import { checked } from '../config/faults.ts'
import { address } from '../config/fields.ts'

interface Rehearsal {
  /** The variables that an operator would otherwise have to supply. */
  environment: Record<string, string>
  /** Rejects if the chain ends by itself. */
  crashed: Promise<never>
  stop(): Promise<void>
}

const anvilAt = (url: string): TestClient =>
  createTestClient({ mode: 'anvil', transport: http(url, { retryCount: 0 }) })
const giveGas = (url: string, to: Address): Promise<void> =>
  anvilAt(url).setBalance({ address: to, value: parseEther('10') })
const newAddress = (): Address => privateKeyToAddress(generatePrivateKey())

/** A chain with USDC and no vault. It mines on a timer, as Base does, so its `safe` block follows a second behind. */
export async function startRehearsal(port: number): Promise<Rehearsal> {
  let onExit: (error: Error) => void = () => {}
  const crashed = new Promise<never>((_resolve, reject) => {
    onExit = reject
  })
  const options = { blockTimeSeconds: 0.25, slotsInAnEpoch: 4, args: ['--port', String(port)], onExit }
  const { rpcUrl, stop } = await startAnvil(options).catch((error: Error) => {
    throw /in use/i.test(error.message) ? new Error(`Port ${port} is in use. Choose another with --port.`) : error
  })
  await installUsdc(rpcUrl)
  const deployerKey = generatePrivateKey()
  await giveGas(rpcUrl, privateKeyToAddress(deployerKey))
  const environment = {
    RPC_URL: rpcUrl,
    DEPLOYER_PRIVATE_KEY: deployerKey,
    OWNER_ADDRESS: newAddress(),
    PARTNER_ADDRESS: newAddress(),
  }
  return { environment, crashed, stop }
}

export async function fundRehearsal(vaultAddress: string, environment: Environment): Promise<void> {
  const given = checked(z.object({ RPC_URL: rpcUrls, vault: address }), { ...tidy(environment), vault: vaultAddress })
  const rpcUrl = given.RPC_URL[0] as string
  // viem's errors quote the URL, which holds a key if it is a real node's.
  try {
    const node = anvilAt(rpcUrl).extend(publicActions)
    await giveGas(rpcUrl, await node.readContract({ address: given.vault, abi: vaultAbi, functionName: 'operator' }))
  } catch {
    throw new Error(`RPC_URL must name a running \`causeway local-chain start\`, with a vault at ${given.vault}.`)
  }
  await mintUsdc(rpcUrl, given.vault, parseUnits('1000000', 6))
}
