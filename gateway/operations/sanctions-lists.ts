import { hash } from 'node:crypto'
import type { Database } from '../platform/database.ts'
import { Problem } from '../platform/problem.ts'
import { type Actor, audit } from '../records/audit.ts'
import { currentListSummary, insertList, type ListSummary, lockLists } from '../records/sanctions-lists.ts'
import type { ListEntry } from '../screening/matching/entry.ts'

export interface ListImport {
  entries: ListEntry[]
  source: ListSummary['source']
  actor: Actor
  /** An operator's reason for loading a list that is much smaller than the one in force. */
  shrinkReason?: string
}

/** A real list changes by a few percent at a time, so a fifth less is more likely a broken download. */
const shareKeptMin = 0.8

/** Puts a list in force as a new version. The list that is already in force changes nothing. */
export function importList(db: Database, list: ListImport, now: Date): Promise<ListSummary & { unchanged: boolean }> {
  const { entries, source, actor, shrinkReason } = list
  const digest = hash('sha256', JSON.stringify(entries))
  const counts = { entryCount: entries.length, nameCount: entries.reduce((sum, entry) => sum + entry.names.length, 0) }

  return db.transaction(async (tx) => {
    await lockLists(tx)
    const current = await currentListSummary(tx)
    if (current?.digest === digest) return { ...current, unchanged: true }
    if (entries.length === 0) throw new Problem('list_rejected', 'The list is empty. The one in force stays.')

    const shrank = (count: keyof typeof counts): boolean => counts[count] < (current?.[count] ?? 0) * shareKeptMin
    if (current?.source === 'ofac' && !shrinkReason && (shrank('entryCount') || shrank('nameCount'))) {
      throw new Problem(
        'list_rejected',
        `This list has ${counts.entryCount} entries and ${counts.nameCount} names; the one in force has ` +
          `${current.entryCount} and ${current.nameCount}, and stays. Download it again, or give --allow-smaller a reason.`,
      )
    }
    await insertList(tx, { source, digest, ...counts, entries, importedAt: now })
    const imported = (await currentListSummary(tx)) as ListSummary
    const action = { actor, action: 'sanctions.import', subject: `list ${imported.version}`, reason: shrinkReason }
    await audit(tx, [{ ...action, detail: { entries: counts.entryCount, digest } }], now)
    return { ...imported, unchanged: false }
  })
}
