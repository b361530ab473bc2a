import type { Address } from 'viem'
import type { Client } from './client.ts'
import { Unproven } from './errors.ts'
import type { BlockRange } from './log-pages.ts'
import { readNonce, readTransactions, sameAddress, type Transaction } from './reads.ts'

/** The transaction that used a nonce, given that it was used within the range. */
export async function findByNonce(
  client: Client,
  sender: Address,
  nonce: number,
  { fromBlock, toBlock }: BlockRange,
): Promise<Transaction> {
  let unusedAt = fromBlock - 1
  let usedAt = toBlock
  // Steps back from the newest block before it bisects, because most nodes keep only recent state.
  for (let step = 1; usedAt - unusedAt > 1; step *= 2) {
    const block = Math.max(usedAt - step, Math.floor((unusedAt + usedAt) / 2))
    if ((await readNonce(client, sender, block)) > nonce) usedAt = block
    else unusedAt = block
  }
  const transactions = await readTransactions(client, usedAt)
  const found = transactions.find((each) => sameAddress(each.from, sender) && each.nonce === nonce)
  if (!found) throw new Unproven(`The node shows nonce ${nonce} used in block ${usedAt}, but no transaction using it.`)
  return found
}
