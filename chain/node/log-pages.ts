import { toHex } from 'viem'
import { NodeRefusal, Pruned } from './errors.ts'
import type { LogFilter, RpcLog } from './methods.ts'
import type { Node } from './node.ts'

const logsPerPage = 10_000

export interface BlockRange {
  fromBlock: number
  toBlock: number
}

export interface LogPage {
  logs: RpcLog[]
  toBlock: number
}

/** Logs in chain order, in pages as wide as the node allows, and narrower where blocks are busy. */
export async function* logPages(
  { rpc, logCap }: Pick<Node, 'rpc' | 'logCap'>,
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
      logs = await rpc('eth_getLogs', { ...filter, fromBlock: toHex(fromBlock), toBlock: toHex(toBlock) })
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
