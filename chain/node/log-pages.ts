import { toHex } from 'viem'
import { NodeRefusal, Pruned } from './errors.ts'
import type { LogFilter, Rpc, RpcLog } from './methods.ts'

const blocksPerPageMax = 10_000
const logsPerPage = 10_000

export interface BlockRange {
  fromBlock: number
  toBlock: number
}

/** Logs in chain order. Providers cap the range, each with its own error, so any refusal halves it. */
export async function* logPages(
  rpc: Rpc,
  filter: LogFilter,
  { fromBlock, toBlock }: BlockRange,
  blocksFirst: number = blocksPerPageMax,
): AsyncGenerator<RpcLog[]> {
  let blocks = blocksFirst
  let blocksMax = blocksPerPageMax
  for (let from = fromBlock; from <= toBlock; ) {
    const to = Math.min(from + blocks - 1, toBlock)
    const half = Math.ceil((to - from + 1) / 2)
    let logs: RpcLog[]
    try {
      logs = await rpc('eth_getLogs', { ...filter, fromBlock: toHex(from), toBlock: toHex(to) })
    } catch (error) {
      if (!(error instanceof NodeRefusal) || error instanceof Pruned || to === from) throw error
      blocksMax = half
      blocks = half
      continue
    }
    if (logs.length > 0) yield logs
    blocks = logs.length > logsPerPage ? half : Math.min(blocks * 2, blocksMax)
    from = to + 1
  }
}
