import type { Balances, SettledEvent } from './chain.ts'
import type { Context } from './context.ts'
import { settledIn, settledTopic } from './events.ts'
import { logPages } from './node/log-pages.ts'
import { type At, findView, readHeader, readHeadNumber, readWei } from './node/reads.ts'
import { readCursor } from './store/cursor.ts'

/** A busy block holds thousands of events, so pages start small and grow while they stay light. */
const blocksInFirstPage = 8

/** At a given block, the gas is that of the wallet which the books follow. */
export async function balances(context: Context, blockNumber?: number): Promise<Balances> {
  const { db, client, usdc, vault, operator } = context
  const wallet = (blockNumber === undefined ? null : await readCursor(db))?.operator ?? operator.address
  async function read(at: At): Promise<Balances> {
    const [vaultUsdc, gasWei] = await Promise.all([
      findView(client, usdc, ['balanceOf', vault], at),
      readWei(client, wallet, at),
    ])
    return { vaultUsdc: vaultUsdc ?? 0n, gasWei }
  }
  if (blockNumber === undefined) return read('latest')
  const first = await read(blockNumber)
  // While Anvil is mining, it can answer for the head with the state of the block to come.
  const mayBeLater = (await context.isAnvil()) && (await readHeadNumber(client)) > blockNumber
  return mayBeLater ? read(blockNumber) : first
}

export async function* settledEvents(
  context: Context,
  range: { fromBlock?: number; toBlock: number },
): AsyncGenerator<SettledEvent[]> {
  const { db, client, vault } = context
  const { toBlock } = range
  // The opening balances already include the block at which they were read.
  const fromBlock = range.fromBlock ?? ((await readCursor(db))?.openedAtBlock ?? toBlock) + 1
  const filter = { address: vault, topics: [settledTopic] }
  // A node gives no logs, and no error, for blocks that it lacks. So it must show the last block first, and again at
  // the end in case a spare took over midway.
  await readHeader(client, toBlock)
  for await (const { logs } of logPages(context, filter, { fromBlock, toBlock }, blocksInFirstPage)) {
    if (logs.length > 0) yield settledIn(logs, vault)
  }
  await readHeader(client, toBlock)
}
