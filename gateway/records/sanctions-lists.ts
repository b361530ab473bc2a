import { eq, getTableColumns, sql } from 'drizzle-orm'
import { boolean, integer, jsonb, text, timestamp, uniqueIndex } from 'drizzle-orm/pg-core'
import { anyOf } from '../../ledger/index.ts'
import type { Database } from '../platform/database.ts'
import type { ListFormat } from '../screening/lists/list-file.ts'
import type { ListEntry } from '../screening/matching/entry.ts'
import { gateway } from './schema.ts'

/**
 * Every version of every list. All lists draw their versions from one sequence, under one lock, so the highest version
 * at a moment says which version of each was then in force. A version with no entries withdraws its list.
 */
export const sanctionsLists = gateway.table(
  'sanctions_list',
  {
    version: integer().primaryKey().generatedAlwaysAsIdentity(),
    list: text().notNull().default('ofac'),
    source: text().$type<'sample' | ListFormat>().notNull(),
    digest: text().notNull(),
    entryCount: integer('entry_count').notNull(),
    nameCount: integer('name_count').notNull(),
    entries: jsonb().$type<ListEntry[]>().notNull(),
    importedAt: timestamp('imported_at', { withTimezone: true }).notNull(),
    isLatest: boolean('is_latest').notNull().default(false),
    /** When the list was last imported or fetched, changed or not. Its age counts from here. */
    checkedAt: timestamp('checked_at', { withTimezone: true }).notNull().defaultNow(),
    /** Why the last fetch failed, if it did. */
    failure: text(),
    /** The first few things that were wrong with its entries. */
    warnings: text().array().notNull().default([]),
    /** Account holders up to this number have been screened against this version. Null once all have. */
    holdersScreenedTo: integer('holders_screened_to'),
    /** The transfers that wait have yet to be searched for names that this version lists. */
    transfersAreDue: boolean('transfers_are_due').notNull().default(false),
  },
  (table) => [uniqueIndex('sanctions_list_latest').on(table.list).where(sql`${table.isLatest}`)],
)

export type ListSummary = Omit<typeof sanctionsLists.$inferSelect, 'entries'>

const { entries: _large, ...summaryColumns } = getTableColumns(sanctionsLists)

/** The latest version of each list, withdrawn ones included, oldest first. */
export const latestLists = (db: Database): Promise<ListSummary[]> =>
  db.select(summaryColumns).from(sanctionsLists).where(sql`${sanctionsLists.isLatest}`).orderBy(sanctionsLists.version)

export const listVersionSql = sql`(select max(version) from gateway.sanctions_list where is_latest)`

export const isInForce = (list: ListSummary): boolean => list.entryCount > 0

export const listsInForce = async (db: Database): Promise<ListSummary[]> => (await latestLists(db)).filter(isInForce)

/** The version of each list that was in force when `version` was the highest. */
export async function versionsAt(db: Database, version: number | null): Promise<Record<string, number>> {
  const rows = await db.execute<{ list: string; version: number }>(sql`
    select list, version from (
      select distinct on (list) list, version, entry_count from gateway.sanctions_list
      where version <= ${version} order by list, version desc
    ) latest where entry_count > 0`)
  return Object.fromEntries(rows.map((row) => [row.list, row.version]))
}

/** The entries as JSON. Undefined for a list of over `bytesMax`, which is then never brought into memory. */
export async function readEntriesJson(db: Database, version: number, bytesMax: number): Promise<string | undefined> {
  const [row] = await db
    .select({ json: sql<string>`entries::text` })
    .from(sanctionsLists)
    .where(sql`version = ${version} and octet_length(entries::text) <= ${bytesMax}`)
  return row?.json
}

export async function findEntries(db: Database, version: number, ids: string[]): Promise<ListEntry[]> {
  const rows = await db.execute<{ entry: ListEntry }>(sql`
    select entry from gateway.sanctions_list, jsonb_array_elements(entries) entry
    where version = ${version} and entry ->> 'id' = ${anyOf(ids, 'text')}`)
  return rows.map(({ entry }) => entry)
}

export async function lockLists(tx: Database): Promise<void> {
  await tx.execute(sql`lock table gateway.sanctions_list in exclusive mode`)
}

type NewList = Omit<typeof sanctionsLists.$inferInsert, 'entries' | 'isLatest' | 'checkedAt'> & {
  list: string
  json: string
}

export async function insertList(tx: Database, { json, ...list }: NewList): Promise<ListSummary> {
  await tx.update(sanctionsLists).set({ isLatest: false }).where(sql`is_latest and list = ${list.list}`)
  const row = { ...list, entries: sql`${json}::jsonb`, isLatest: true, checkedAt: list.importedAt }
  return (await tx.insert(sanctionsLists).values(row).returning(summaryColumns))[0] as ListSummary
}

export async function changeList(
  db: Database,
  version: number,
  change: Partial<Pick<ListSummary, 'checkedAt' | 'failure' | 'warnings' | 'holdersScreenedTo' | 'transfersAreDue'>>,
): Promise<void> {
  await db.update(sanctionsLists).set(change).where(eq(sanctionsLists.version, version))
}
