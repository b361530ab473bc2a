import assert from 'node:assert/strict'
import { hash } from 'node:crypto'
import { desc, eq, getTableColumns, sql } from 'drizzle-orm'
import { LRUCache } from 'lru-cache'
import { type Actor, audit } from '../access/audit.ts'
import type { Database } from '../database/connect.ts'
import { Problem } from '../problem.ts'
import type { ListEntry } from './matching/entry.ts'
import { buildIndex, type Match, type NameIndex } from './matching/index.ts'
import { sanctionsLists } from './schema.ts'

export type Party = Parameters<NameIndex['search']>[0]
export type ListSummary = Omit<typeof sanctionsLists.$inferSelect, 'entries'>

export interface List {
  version: number
  search(party: Party): Match[]
}

export interface Lists {
  /** The list in force. Asking the database each time is how a running gateway picks up a new one. */
  current(db: Database): Promise<List | undefined>
}

export interface ListImport {
  entries: ListEntry[]
  source: ListSummary['source']
  actor: Actor
  /** An operator's reason for loading a list that is much smaller than the one in force. */
  shrinkReason?: string
}

/** A real list changes by a few percent at a time, so a fifth less is more likely a broken download. */
const shareKeptMin = 0.8
const namesRememberedMax = 200_000

export function createLists(): Lists {
  let loaded: List | undefined
  return {
    async current(db) {
      const [latest] = await db.execute<{ version: number | null }>(
        sql`select max(version) as version from gateway.sanctions_list`,
      )
      const version = latest?.version
      if (!version) return undefined
      if (loaded?.version === version) return loaded
      const [stored] = await db.select().from(sanctionsLists).where(eq(sanctionsLists.version, version))
      assert(stored)
      if (loaded?.version !== version) loaded = remembering(version, buildIndex(stored.entries))
      return loaded
    },
  }
}

/** Senders and payroll recipients come back again and again, and a list's answer for a name never changes. */
function remembering(version: number, index: NameIndex): List {
  const answers = new LRUCache<string, Match[], Party>({
    max: namesRememberedMax,
    memoMethod: (_key, _stale, { context }) => index.search(context),
  })
  return {
    version,
    search: (party) => answers.memo(`${party.type}|${party.birthDate}|${party.name}`, { context: party }),
  }
}

export async function currentListSummary(db: Database): Promise<ListSummary | undefined> {
  const { entries: _large, ...columns } = getTableColumns(sanctionsLists)
  return (await db.select(columns).from(sanctionsLists).orderBy(desc(sanctionsLists.version)).limit(1))[0]
}

/** Puts a list in force as a new version. The list that is already in force changes nothing. */
export function importList(db: Database, list: ListImport, now: Date): Promise<ListSummary & { unchanged: boolean }> {
  const { entries, source, actor, shrinkReason } = list
  const digest = hash('sha256', JSON.stringify(entries))
  const counts = { entryCount: entries.length, nameCount: entries.reduce((sum, entry) => sum + entry.names.length, 0) }

  return db.transaction(async (tx) => {
    await tx.execute(sql`lock table gateway.sanctions_list in exclusive mode`)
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
    await tx.insert(sanctionsLists).values({ source, digest, ...counts, entries, importedAt: now })
    const imported = (await currentListSummary(tx)) as ListSummary
    const action = { actor, action: 'sanctions.import', subject: `list ${imported.version}`, reason: shrinkReason }
    await audit(tx, [{ ...action, detail: { entries: counts.entryCount, digest } }], now)
    return { ...imported, unchanged: false }
  })
}
