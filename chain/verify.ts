import type { Context } from './context.ts'
import { NodeRefusal } from './node/errors.ts'
import { WrongChain } from './node/node.ts'
import { addressInWord, findWord } from './node/reads.ts'

export async function verify({ rpc, endpoints, usdc, vault, isAnvil }: Context): Promise<{ isAnvil: boolean }> {
  // A spare node may be down, but not on another chain.
  for (const answer of await Promise.allSettled(endpoints.map((endpoint) => endpoint('eth_blockNumber')))) {
    if (answer.status === 'rejected' && answer.reason instanceof WrongChain) throw answer.reason
  }
  const token = await findWord(rpc, vault, ['usdc'], 'latest').catch((error: unknown) => {
    if (error instanceof NodeRefusal && /revert/i.test(error.message)) return null
    throw error
  })
  if (token === null) throw new Error(`vault is ${vault}, but there is no SettlementVault at that address.`)
  if (token !== BigInt(usdc)) throw new Error(`usdc is ${usdc}, but the vault holds ${addressInWord(token)}.`)
  return { isAnvil: await isAnvil() }
}
