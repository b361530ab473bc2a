import { setTimeout as sleep } from 'node:timers/promises'
import { type Balances, NodeError } from '../../../chain/index.ts'
import { balanceOf } from '../../../ledger/index.ts'
import { gas, vault } from '../../records/chart.ts'
import type { Services } from '../services.ts'

export type NodeAnswer<Value> = { kind: 'answered'; value: Value } | { kind: 'silent'; reason: string }

const waitMaxMs = 10_000

/** A page must still show the books while the node is down, so a node's error is returned, and not thrown. */
export async function askNode<Value>(question: Promise<Value>): Promise<NodeAnswer<Value>> {
  const answered = new AbortController()
  const timeout = sleep(waitMaxMs, undefined, { signal: answered.signal }).then(() => {
    throw new NodeError(`It gave no answer in ${waitMaxMs / 1000} seconds.`)
  })
  try {
    return { kind: 'answered', value: await Promise.race([question, timeout]) }
  } catch (error) {
    if (error instanceof NodeError) return { kind: 'silent', reason: error.message }
    throw error
  } finally {
    answered.abort()
  }
}

export interface Treasury {
  booked: Balances
  /** The block that the books have reached. */
  bookedBlock: number | null
  /** `block` is null where the node could not give `bookedBlock`, and the figures are its newest. */
  onChain: NodeAnswer<Balances & { block: number | null }>
}

/** The chain is read at the block that the books have reached, so a settlement on its way is not a mismatch. */
export async function readTreasury({ db, chain, chart }: Pick<Services, 'db' | 'chain' | 'chart'>): Promise<Treasury> {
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
