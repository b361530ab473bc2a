import { toHex, zeroHash } from 'viem'
import type { Context } from './context.ts'
import { topicOf, transferTopic } from './events.ts'
import { lacksMethod, NodeError, NodeRefusal, Pruned } from './node/errors.ts'
import type { Rpc } from './node/methods.ts'
import { findHeader, findReceipt, findWord, readNonce, readWei } from './node/reads.ts'

/** What one node lacks. A node that is busy or down shows nothing either way, and is given the benefit of the doubt. */
async function lacksOf(context: Context, rpc: Rpc): Promise<string[]> {
  const { usdc, vault, operator, confirmation } = context
  const lacks = new Set<string>()
  async function ask<Answer>(
    need: string,
    question: Promise<Answer>,
    isLack: (error: unknown) => boolean = lacksMethod,
  ): Promise<Answer | undefined> {
    return question.catch((error: unknown) => {
      if (!(error instanceof NodeError)) throw error
      if (error instanceof Pruned) lacks.add(`the state of the ${confirmation} block`)
      else if (isLack(error)) lacks.add(need)
      return undefined
    })
  }

  const head = await rpc('eth_getBlockByNumber', 'latest', false).catch(() => null)
  if (!head) return []
  const tag = `the block tag '${confirmation}'`
  const isTagRefused = (error: unknown): boolean => error instanceof NodeRefusal && error.code !== -32603
  const confirmed = await ask(tag, findHeader(rpc, confirmation), isTagRefused)
  if (confirmed === null) lacks.add(tag)

  const block = confirmed?.number ?? Number(head.number)
  const filter = { address: usdc, topics: [transferTopic, null, topicOf(vault)] }
  await ask('eth_call', findWord(rpc, usdc, ['balanceOf', vault], block))
  await ask('eth_getBalance', readWei(rpc, operator.address, block))
  await ask('eth_getTransactionCount', readNonce(rpc, operator.address, block))
  await ask('eth_getLogs', rpc('eth_getLogs', { ...filter, fromBlock: toHex(block), toBlock: toHex(block) }))
  await ask('eth_getStorageAt', rpc('eth_getStorageAt', usdc, '0x0', 'latest'))
  await ask('eth_getTransactionByHash', rpc('eth_getTransactionByHash', zeroHash))
  await ask('eth_gasPrice', rpc('eth_gasPrice'))
  await ask('eth_maxPriorityFeePerGas', rpc('eth_maxPriorityFeePerGas'))
  // No bytes are no transaction: a node that takes transactions says that it cannot decode them.
  await ask(
    'eth_sendRawTransaction',
    rpc('eth_sendRawTransaction', '0x'),
    (error) => lacksMethod(error) && !/decod|empty|rlp/i.test(String(error)),
  )

  const receipt = await ask('eth_getTransactionReceipt', findReceipt(rpc, head.transactions.at(-1) ?? zeroHash))
  const isDeposit = receipt?.type === '0x7e'
  if (receipt && !receipt.l1Fee && !isDeposit && !(await context.isAnvil())) lacks.add("Base's l1Fee in its receipts")
  return [...lacks]
}

export async function shortcomings(context: Context): Promise<string[]> {
  const lacks = await Promise.all(context.endpoints.map((rpc) => lacksOf(context, rpc)))
  return lacks.flatMap((needs, index) =>
    needs.length > 0 ? `RPC URL ${index + 1} does not serve ${needs.join(', ')}. Give a node or a plan that does.` : [],
  )
}
