import type { Address } from 'viem'
import { Unproven } from './errors.ts'
import type { BlockRange } from './log-pages.ts'
import type { Rpc, RpcTransaction } from './methods.ts'
import { readNonce, readTransactions, sameAddress } from './reads.ts'

/** The transaction that used a nonce, given that it was used within the range. */
export async function findByNonce(
  rpc: Rpc,
  sender: Address,
  nonce: number,
  { fromBlock, toBlock }: BlockRange,
): Promise<RpcTransaction> {
  let unusedAt = fromBlock - 1
  let usedAt = toBlock
  // Steps back from the newest block before it bisects, because most nodes keep only recent state.
  for (let step = 1; usedAt - unusedAt > 1; step *= 2) {
    const block = Math.max(usedAt - step, Math.floor((unusedAt + usedAt) / 2))
    if ((await readNonce(rpc, sender, block)) > nonce) usedAt = block
    else unusedAt = block
  }
  const transactions = await readTransactions(rpc, usedAt)
  const found = transactions.find((each) => sameAddress(each.from, sender) && Number(each.nonce) === nonce)
  if (!found) throw new Unproven(`The node shows nonce ${nonce} used in block ${usedAt}, but no transaction using it.`)
  return found
}
