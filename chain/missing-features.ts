import { zeroHash } from 'viem'
import type { Context } from './context.ts'
import { topicOf, transferTopic } from './events.ts'
import type { Client } from './node/client.ts'
import { lacksMethod, NodeError, NodeRefusal, Pruned } from './node/errors.ts'
import { readLogs } from './node/log-pages.ts'
import { findHeader, findReceipt, findTransaction, findView, readNonce, readTipWei, readWei } from './node/reads.ts'

/** What one node lacks. A call that it is too busy for, or does not answer, is not counted against it. */
async function lacksOf(context: Context, client: Client): Promise<string[]> {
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

  const head = await findHeader(client, 'latest').catch(() => null)
  if (!head) return []
  const tag = `the block tag '${confirmation}'`
  const isTagRefused = (error: unknown): boolean => error instanceof NodeRefusal && error.code !== -32603
  const confirmed = await ask(tag, findHeader(client, confirmation), isTagRefused)
  if (confirmed === null) lacks.add(tag)

  const block = confirmed?.number ?? head.number
  const filter = { address: usdc, topics: [transferTopic, null, topicOf(vault)] }
  await ask('eth_call', findView(client, usdc, ['balanceOf', vault], block))
  await ask('eth_getBalance', readWei(client, operator.address, block))
  await ask('eth_getTransactionCount', readNonce(client, operator.address, block))
  await ask('eth_getLogs', readLogs(client, filter, { fromBlock: block, toBlock: block }))
  await ask('eth_getStorageAt', client.getStorageAt({ address: usdc, slot: '0x0' }))
  await ask('eth_getTransactionByHash', findTransaction(client, zeroHash))
  await ask('eth_gasPrice', client.getGasPrice())
  await ask('eth_maxPriorityFeePerGas', readTipWei(client))
  // Empty bytes cannot be mined. A node that takes transactions answers that it cannot decode them.
  await ask(
    'eth_sendRawTransaction',
    client.sendRawTransaction({ serializedTransaction: '0x' }),
    (error) => lacksMethod(error) && !/decod|empty|rlp/i.test(String(error)),
  )

  const receipt = await ask('eth_getTransactionReceipt', findReceipt(client, head.transactions.at(-1) ?? zeroHash))
  const isDeposit = receipt?.type === '0x7e'
  if (receipt?.l1Fee === null && !isDeposit && !(await context.isAnvil())) lacks.add("Base's l1Fee in its receipts")
  return [...lacks]
}

export async function missingFeatures(context: Context): Promise<string[]> {
  const lacks = await Promise.all(context.endpoints.map((client) => lacksOf(context, client)))
  return lacks.flatMap((needs, index) =>
    needs.length > 0 ? `RPC URL ${index + 1} does not serve ${needs.join(', ')}. Give a node or a plan that does.` : [],
  )
}
