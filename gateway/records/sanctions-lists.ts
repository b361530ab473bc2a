import assert from 'node:assert/strict'
import { desc, eq, getTableColumns, sql } from 'drizzle-orm'
import { integer, jsonb, text, timestamp } from 'drizzle-orm/pg-core'
import { LRUCache } from 'lru-cache'
import type { Database } from '../platform/database.ts'
import type { ListEntry } from '../screening/matching/entry.ts'
import { buildIndex, type Match, type NameIndex } from '../screening/matching/index.ts'
import { gateway } from './schema.ts'

/** Every list that was ever in force. The highest version is the current one. */
export const sanctionsLists = gateway.table('sanctions_list', {
  version: integer().primaryKey().generatedAlwaysAsIdentity(),
  source: text().$type<'sample' | 'ofac'>().notNull(),
  digest: text().notNull(),
  entryCount: integer('entry_count').notNull(),
  nameCount: integer('name_count').notNull(),
  entries: jsonb().$type<ListEntry[]>().notNull(),
  importedAt: timestamp('imported_at', { withTimezone: true }).notNull(),
})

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

export async function lockLists(tx: Database): Promise<void> {
  await tx.execute(sql`lock table gateway.sanctions_list in exclusive mode`)
}

export async function insertList(tx: Database, list: typeof sanctionsLists.$inferInsert): Promise<void> {
  await tx.insert(sanctionsLists).values(list)
}
