import { type SQL, sql } from 'drizzle-orm'
import type { Database } from '../../platform/database.ts'

const sequencesPerPage = 32_768

/** A set of transfers' sequence numbers, at one bit each: a million fit in 125 kB. */
export interface Seen {
  /** False if it was there already. */
  add(sequence: number): boolean
  has(sequence: number): boolean
}

export function createSeen(): Seen {
  const pages = new Map<number, Uint8Array>()
  const pageOf = (sequence: number): number => Math.floor(sequence / sequencesPerPage)
  const byteOf = (sequence: number): number => (sequence % sequencesPerPage) >> 3
  const bitOf = (sequence: number): number => 1 << (sequence % 8)
  const has = (sequence: number): boolean =>
    ((pages.get(pageOf(sequence))?.[byteOf(sequence)] ?? 0) & bitOf(sequence)) > 0

  function add(sequence: number): boolean {
    if (has(sequence)) return false
    const page = pages.get(pageOf(sequence)) ?? new Uint8Array(sequencesPerPage / 8)
    page[byteOf(sequence)] = (page[byteOf(sequence)] ?? 0) | bitOf(sequence)
    pages.set(pageOf(sequence), page)
    return true
  }
  return { add, has }
}

/** In pages, the transfers that meet `condition` and are not in `seen`. `t` is the transfer and `p` its progress. */
export async function* unseenTransfers(
  { db, closing }: { db: Database; closing: AbortSignal },
  condition: SQL,
  seen: Seen,
): AsyncGenerator<number[]> {
  const [range] = await db.execute<{ first: string | null; last: string | null }>(
    sql`select min(sequence) as first, max(sequence) as last from gateway.transfer`,
  )
  for (let from = range?.first; from && Number(from) <= Number(range?.last); ) {
    closing.throwIfAborted()
    const to = Number(from) + sequencesPerPage
    const [page] = await db.execute<{ sequences: string[]; next: string | null }>(sql`
      select (select min(sequence) from gateway.transfer where sequence >= ${to}) as next, array(
        select sequence from gateway.transfer t join gateway.progress p using (sequence)
        where t.sequence >= ${from} and t.sequence < ${to} and p.sequence >= ${from} and p.sequence < ${to}
          and ${condition}
      ) as sequences`)
    const unseen = (page?.sequences ?? []).map(Number).filter((sequence) => !seen.has(sequence))
    if (unseen.length > 0) yield unseen
    from = page?.next
  }
}
