// A draft's transfers get their ids from what they pay, so the same file gives the same ids after a database is
// restored.
import { formatMoney } from '../../../ledger/index.ts'
import { keyOfAccount } from '../../../rails/index.ts'
import type { Payment } from '../../payroll/warnings.ts'
import { derivedId, nextPlaces, type Series } from '../../platform/ids.ts'
import type { Sender } from '../../records/accounts.ts'
import { lostTransferIds } from '../../records/settlements.ts'
import type { Lineage } from '../../records/transfers/lineage.ts'
import { findByIds } from '../../records/transfers/store.ts'
import type { Services } from '../services.ts'
import type { Lineages } from './rows.ts'

type Row = Payment & { reference: string | null }

export interface RowId {
  id: string
  /** The chain has settled it, and the database has lost it. Accepting it again pays nobody. */
  isLost: boolean
  /** For a retry: the sequence of its payment's first transfer. */
  first?: number
}

/**
 * A restore may lose a transfer that was never settled, which leaves a gap in its series. So lost ids are looked for
 * this far ahead.
 */
const lookAhead = [0, 1, 2, 3]

/** Equal payments take successive ids of one series, so two real payrolls with equal rows are both paid. */
export async function transferIdsFor(
  { db, settings }: Pick<Services, 'db' | 'settings'>,
  sender: Sender,
  rows: Row[],
  lineages: Lineages,
): Promise<RowId[]> {
  const vault = settings.chain.vault.toLowerCase()
  const lost = await lostTransferIds(db)
  const firstOf = ({ retryOf }: Row): Lineage['first'] | undefined => lineages.get(retryOf ?? -1)?.first
  const copies = new Map<string, number>()
  const series: Series[] = []
  for (const row of rows) {
    const first = firstOf(row)
    const likeness = derivedId('tr', vault, sender.id, ...likenessOf(row))
    const copy = first ? 0 : (copies.get(likeness) ?? 0) + 1
    if (!first) copies.set(likeness, copy)
    series.push(first ? retriesOf(first.id) : (place) => derivedId('tr', likeness, copy, place))
  }
  const places = await nextPlaces(series, (ids) => findByIds(db, ids))

  const ids: RowId[] = []
  for (const [index, row] of rows.entries()) {
    const [idAt, place, first] = [series[index] as Series, places[index] as number, firstOf(row)]
    const next = lost.size > 0 ? lookAhead.map((ahead) => idAt(place + ahead)) : []
    const found = next.flatMap((id) => (first ? id : [id, ...lookAhead.map(retriesOf(id))])).find((id) => lost.has(id))
    ids.push({ id: found ?? idAt(place), isLost: found !== undefined, first: first?.sequence })
  }
  return ids
}

/**
 * For a payroll that was sent before a restore, gives the lines that were never settled on the chain. They may have been
 * cancelled or rejected, and paid in another way since. A line that equals a settled one is not among them, because
 * their ids cannot be told apart.
 */
export function unsentLines(rows: Row[], ids: RowId[]): number[] {
  const keyOf = (row: Row): string => JSON.stringify(likenessOf(row))
  const sent = new Set(rows.filter((_, index) => ids[index]?.isLost).map(keyOf))
  if (sent.size === 0) return []
  const kept = new Set(rows.filter((row) => sent.has(keyOf(row))).map(({ line }) => line))
  return [...new Set(rows.map(({ line }) => line))].filter((line) => !kept.has(line))
}

const retriesOf =
  (firstId: string): Series =>
  (place) =>
    derivedId('tr', 'retry', firstId, place)

/**
 * What makes two payments equal. It has the name, so that nobody can recover an erased account number by hashing every
 * number.
 */
const likenessOf = ({ recipient, side, reference, externalId, ...amounts }: Row): string[] => [
  recipient.name.normalize('NFKC').toLowerCase(),
  keyOfAccount(recipient.account),
  formatMoney(amounts[side]),
  reference ?? '',
  externalId ?? '',
]
