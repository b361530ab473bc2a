import type { Address } from 'viem'
import type { Movement, SettledEvent } from '../chain.ts'
import type { Context } from '../context.ts'
import { topicOf, transferTopic, type UsdcTransfer, usdcTransfersIn } from '../events.ts'
import { Unproven } from '../node/errors.ts'
import { type BlockRange, logPages } from '../node/log-pages.ts'
import type { LogFilter } from '../node/methods.ts'

/** USDC's transfers from and to the vault, in chain order. */
export async function readVaultTransfers({ rpc, usdc, vault }: Context, range: BlockRange): Promise<UsdcTransfer[]> {
  async function read(topics: LogFilter['topics']): Promise<UsdcTransfer[]> {
    const pages: UsdcTransfer[][] = []
    for await (const logs of logPages(rpc, { address: usdc, topics }, range)) pages.push(usdcTransfersIn(logs, usdc))
    return pages.flat()
  }
  const [outgoing, incoming] = await Promise.all([
    read([transferTopic, topicOf(vault)]),
    read([transferTopic, null, topicOf(vault)]),
  ])
  return [...outgoing, ...incoming.filter(({ from }) => from !== vault)].sort(
    (a, b) => a.blockNumber - b.blockNumber || a.logIndex - b.logIndex,
  )
}

/** What is left of the vault's transfers once each settlement has claimed its own. */
export function usdcMovements(vault: Address, transfers: UsdcTransfer[], settled: SettledEvent[][]): Movement[] {
  const unclaimed = new Map<string, bigint>()
  for (const events of settled) {
    const totals = new Map<Address, bigint>()
    for (const { partner, amount } of events) totals.set(partner, (totals.get(partner) ?? 0n) + amount)
    for (const [partner, total] of totals) unclaimed.set(`${events[0]?.txHash} ${partner}`, total)
  }

  const movements = transfers.map(({ from, to, amount, txHash, blockNumber }): Movement => {
    if (from !== vault) return { asset: 'USDC', amount, counterparty: from, txHash, blockNumber }
    const due = unclaimed.get(`${txHash} ${to}`) ?? 0n
    const claimed = due < amount ? due : amount
    unclaimed.set(`${txHash} ${to}`, due - claimed)
    const change = to === vault ? 0n : -amount
    return { asset: 'USDC', amount: change + claimed, counterparty: to, txHash, blockNumber }
  })

  if ([...unclaimed.values()].some((due) => due > 0n)) {
    throw new Unproven("The node's logs lack the USDC transfer of a settlement.")
  }
  return movements.filter(({ amount }) => amount !== 0n)
}
