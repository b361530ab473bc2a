import { and, desc, eq, inArray, isNull, lt, type SQL, sql } from 'drizzle-orm'
import { bigint, index, integer, jsonb, timestamp, uuid } from 'drizzle-orm/pg-core'
import { type Money, money, unnest } from '../../ledger/index.ts'
import type { Database } from '../platform/database.ts'
import { idColumn, idFromUuid, isId } from '../platform/ids.ts'
import { accounts } from './accounts.ts'
import { drafts } from './drafts.ts'
import { apiKeys, type Creator } from './keys.ts'
import { narrowedBy } from './narrowed.ts'
import { gateway } from './schema.ts'
import { type Status, statuses } from './transfers/transfer.ts'

export type Counts = Record<Status, number>

/** A batch's transfers have consecutive sequence numbers, in row order. */
export const batches = gateway.table(
  'batch',
  {
    id: idColumn('batch')().primaryKey(),
    fingerprint: uuid().notNull(),
    account: integer().notNull(),
    firstSequence: bigint('first_sequence', { mode: 'number' }).notNull(),
    size: integer().notNull(),
    /** A key's number. */
    createdBy: integer('created_by'),
    totalSend: bigint('total_send', { mode: 'bigint' }).notNull(),
    createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
    finishedAt: timestamp('finished_at', { withTimezone: true }),
    /** As they were at `finishedAt`, for its event. A return can change them later. */
    finishedCounts: jsonb('finished_counts').$type<Counts>(),
  },
  (table) => [
    index().on(table.firstSequence),
    index().on(table.account, table.firstSequence),
    index('batch_unfinished').on(table.firstSequence).where(sql`finished_at is null`),
  ],
)

export interface Batch {
  id: string
  account: number
  accountId: string
  accountName: string
  firstSequence: number
  size: number
  totalSend: Money
  /** The draft that it was approved from, and that draft's name. */
  draftId: string | null
  name: string | null
  createdBy: Creator | null
  createdAt: Date
  finishedAt: Date | null
  finishedCounts: Counts | null
}

export type CountedBatch = Batch & { counts: Counts }

type BatchRange = Pick<Batch, 'firstSequence' | 'size'>

/** Newest first. */
async function selectBatches(db: Database, which: SQL | undefined, limit: number, order: SQL[] = []): Promise<Batch[]> {
  const rows = await db
    .select({
      batch: batches,
      account: { id: accounts.id, name: accounts.name, currency: accounts.currency },
      key: { id: apiKeys.id, name: apiKeys.name },
      draft: { id: drafts.id, name: drafts.name },
    })
    .from(batches)
    .innerJoin(accounts, eq(accounts.number, batches.account))
    .leftJoin(apiKeys, eq(apiKeys.number, batches.createdBy))
    .leftJoin(drafts, eq(drafts.batchId, batches.id))
    .where(which)
    .orderBy(...order, desc(batches.firstSequence))
    .limit(limit)
  return rows.map(({ batch, account, key, draft }) => ({
    ...batch,
    accountId: account.id,
    accountName: account.name,
    totalSend: money(batch.totalSend, account.currency),
    draftId: draft?.id ?? null,
    name: draft?.name ?? null,
    createdBy: key,
  }))
}

export async function findBatch(db: Database, id: string): Promise<Batch | undefined> {
  return isId('batch', id) ? (await selectBatches(db, eq(batches.id, id), 1))[0] : undefined
}

export const batchesStartingAt = async (db: Database, sequences: number[]): Promise<Batch[]> =>
  sequences.length === 0 ? [] : selectBatches(db, inArray(batches.firstSequence, sequences), sequences.length)

export async function listBatches(
  db: Database,
  { account }: { account?: number },
  { before, limit }: { before?: number; limit: number },
): Promise<CountedBatch[]> {
  const { where, order } = narrowedBy([batches.account, account])
  const which = and(where, before === undefined ? undefined : lt(batches.firstSequence, before))
  const found = await selectBatches(db, which, limit, order)
  const counts = await countBatches(db, found)
  return found.map((batch, index) => ({ ...batch, counts: counts[index] as Counts }))
}

export const sequencesOfBatch = ({ firstSequence, size }: Batch): number[] =>
  Array.from({ length: size }, (_, row) => firstSequence + row)

export const countsOf = (some: Partial<Counts>): Counts =>
  Object.fromEntries(statuses.map((status) => [status, some[status] ?? 0])) as Counts

/** A transfer that waits for a person has not ended. */
const openStatuses = ['processing', 'in_review', 'compensating', 'compensation_failed'] as const satisfies Status[]

export const countOpen = (counts: Counts): number => openStatuses.reduce((sum, status) => sum + counts[status], 0)

/** For a row `b` with a batch's range: those of its transfers that have one of these statuses, by their index. */
const transfersOfRange = (some: readonly Status[]): SQL =>
  sql.raw(`
    from gateway.progress where status <> 'completed' and status in ('${some.join("', '")}')
      and sequence >= b.first_sequence and sequence < b.first_sequence + b.size`)

/** Counts the transfers that are not completed, which are few in an old batch. The rest of a batch is completed. */
async function countBatches(db: Database, ranges: BatchRange[]): Promise<Counts[]> {
  const others = statuses.filter((status) => status !== 'completed')
  const rows = await db.execute<{ first: string; status: Status; count: number }>(sql`
    select first_sequence as first, status, count from ${unnest('b', ranges, {
      first_sequence: ['bigint', (range) => range.firstSequence],
      size: ['int', (range) => range.size],
    })}, lateral (select status, count(*)::int ${transfersOfRange(others)} group by status) counted`)
  const byFirst = new Map(ranges.map(({ firstSequence, size }) => [firstSequence, countsOf({ completed: size })]))
  for (const { first, status, count } of rows) {
    const counts = byFirst.get(Number(first)) as Counts
    counts[status] = count
    counts.completed -= count
  }
  return [...byFirst.values()]
}

export const countBatch = async (db: Database, batch: BatchRange): Promise<Counts> =>
  (await countBatches(db, [batch]))[0] as Counts

/** In row order. */
export async function sequencesWithStatus(
  db: Database,
  { firstSequence, size }: BatchRange,
  some: Status[],
  { after = -1, limit }: { after?: number; limit: number },
): Promise<number[]> {
  const rows = await db.execute<{ sequence: string }>(sql`
    select sequence from gateway.progress
    where status in ${some} and sequence > ${Math.max(after, firstSequence - 1)} and sequence < ${firstSequence + size}
    order by sequence limit ${limit}`)
  return rows.map((row) => Number(row.sequence))
}

/** Those whose every transfer has ended, and that are not yet marked so. */
export async function batchesToFinish(db: Database): Promise<BatchRange[]> {
  const rows = await db.execute<{ first: string; size: number }>(sql`
    select first_sequence as first, size from gateway.batch b
    where finished_at is null and (select 1 ${transfersOfRange(openStatuses)} limit 1) is null
    order by first_sequence limit 500`)
  return rows.map(({ first, size }) => ({ firstSequence: Number(first), size }))
}

/** False if another process has marked it, or a return has set one of its transfers moving again. */
export async function markFinished(tx: Database, batch: BatchRange, finishedAt: Date): Promise<boolean> {
  const finishedCounts = await countBatch(tx, batch)
  if (countOpen(finishedCounts) > 0) return false
  const { count } = await tx
    .update(batches)
    .set({ finishedAt, finishedCounts })
    .where(and(eq(batches.firstSequence, batch.firstSequence), isNull(batches.finishedAt)))
  return count > 0
}

export async function transferIdsOfBatch(db: Database, { firstSequence, size }: Batch): Promise<string[]> {
  const [row] = await db.execute<{ ids: string[] }>(sql`
    select array(
      select id from gateway.transfer where sequence >= ${firstSequence} and sequence < ${firstSequence + size} order by sequence
    ) as ids`)
  return row?.ids.map((uuid) => idFromUuid('tr', uuid)) ?? []
}

export async function insertBatches(tx: Database, rows: (typeof batches.$inferInsert)[]): Promise<void> {
  if (rows.length > 0) await tx.insert(batches).values(rows)
}
