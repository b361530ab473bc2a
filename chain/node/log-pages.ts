import { type Address, type Hex, type RpcLog, toHex } from 'viem'
import type { Client } from './client.ts'
import { NodeRefusal, Pruned } from './errors.ts'
import type { Node } from './node.ts'

const logsPerPage = 10_000

export interface BlockRange {
  fromBlock: number
  toBlock: number
}

interface LogFilter {
  address: Address
  topics: (Hex | null)[]
}

interface LogPage {
  logs: RpcLog[]
  toBlock: number
}

/** The logs stay as JSON, unlike those of viem's `getLogs`, because a long scan stores them in the cursor. */
export const readLogs = (client: Client, filter: LogFilter, { fromBlock, toBlock }: BlockRange): Promise<RpcLog[]> =>
  client.request({
    method: 'eth_getLogs',
    params: [{ ...filter, fromBlock: toHex(fromBlock), toBlock: toHex(toBlock) }],
  })

/** Logs in chain order, in pages as wide as the node allows, and narrower where blocks are busy. */
export async function* logPages(
  { client, logCap }: Pick<Node, 'client' | 'logCap'>,
  filter: LogFilter,
  range: BlockRange,
  blocksFirst: number = Number.POSITIVE_INFINITY,
): AsyncGenerator<LogPage> {
  let blocksWanted = blocksFirst
  for (let fromBlock = range.fromBlock; fromBlock <= range.toBlock; ) {
    const blocks = Math.min(blocksWanted, logCap().blocks, range.toBlock - fromBlock + 1)
    const toBlock = fromBlock + blocks - 1
    let logs: RpcLog[]
    try {
      logs = await readLogs(client, filter, { fromBlock, toBlock })
    } catch (error) {
      if (!(error instanceof NodeRefusal) || error instanceof Pruned || blocks === 1) throw error
      blocksWanted = logCap().narrow(blocks, error)
      continue
    }
    yield { logs, toBlock }
    blocksWanted = logs.length > logsPerPage ? Math.ceil(blocks / 2) : blocks * (logs.length > 0 ? 2 : 8)
    fromBlock = toBlock + 1
  }
}
