import type { Address } from 'viem'
import type { Movement, SettledEvent } from '../chain.ts'
import type { UsdcTransfer } from '../events.ts'
import { Unproven } from '../node/errors.ts'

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
    return { asset: 'USDC', amount: claimed - amount, counterparty: to, txHash, blockNumber }
  })

  if ([...unclaimed.values()].some((due) => due > 0n)) {
    throw new Unproven("The node's logs lack the USDC transfer of a settlement.")
  }
  return movements.filter(({ amount }) => amount !== 0n)
}
