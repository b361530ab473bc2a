import type { Balances } from '../../../chain/index.ts'
import { balanceOf } from '../../../ledger/index.ts'
import { gas, vault } from '../../chart.ts'
import type { Gateway } from '../../gateway.ts'
import { askNode, type NodeAnswer } from './ask-node.ts'

export interface Treasury {
  booked: Balances
  /** The block that the books have reached. */
  bookedBlock: number | null
  /** `block` is null where the node could not give `bookedBlock`, and the figures are its newest. */
  onChain: NodeAnswer<Balances & { block: number | null }>
}

/** The chain is read at the block that the books have reached, so a settlement on its way is not a mismatch. */
export async function readTreasury({ db, chain, chart }: Gateway): Promise<Treasury> {
  const books = await db.transaction(
    async (tx) => ({
      bookedBlock: await chain.observedBlock(tx),
      booked: { vaultUsdc: await balanceOf(tx, chart(vault, 'USDC')), gasWei: await balanceOf(tx, chart(gas, 'ETH')) },
    }),
    { isolationLevel: 'repeatable read', accessMode: 'read only' },
  )
  const at = async (block: number | null): Promise<Balances & { block: number | null }> => ({
    ...(await chain.balances(block ?? undefined)),
    block,
  })
  return { ...books, onChain: await askNode(at(books.bookedBlock).catch(() => at(null))) }
}
