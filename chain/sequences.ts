import { desc } from 'drizzle-orm'
import type { Context } from './context.ts'
import { readView } from './node/reads.ts'
import { transactions } from './schema.ts'
import { wordOf } from './send/gas.ts'

/** The vault's ceiling is honestly ahead of ours by less than this, since no restore loses so many transfers. */
const honestLeadMax = 2 ** 32

/** The search ends after this many empty words of the bitmap, which is 16,384 unpaid sequences in a row. */
const emptyWordsAtEnd = 64

/**
 * A vault of the first release takes any sequence, so a stolen key can raise its ceiling until no number is left above.
 * The numbers below are still good: this then reads the bitmap on from our last settlement, to where it is empty.
 */
export async function firstFreeSequence({ db, client, vault }: Context): Promise<number> {
  const ceiling = Number(await readView(client, vault, ['sequenceCeiling'], 'latest'))
  const [last] = await db
    .select({ ceiling: transactions.sequenceCeiling })
    .from(transactions)
    .orderBy(desc(transactions.id))
    .limit(1)
  let free = last?.ceiling ?? 0
  if (ceiling - free <= honestLeadMax) return ceiling

  for (let index = wordOf(free); index <= wordOf(free) + emptyWordsAtEnd; index++) {
    const word = await readView(client, vault, ['settledWord', BigInt(index)], 'latest')
    if (word > 0n) free = Math.max(free, index * 256 + word.toString(2).length)
  }
  return free
}
