import { eq, sql } from 'drizzle-orm'
import { bigint, integer, timestamp, uuid } from 'drizzle-orm/pg-core'
import { type Money, money } from '../../ledger/index.ts'
import type { Database } from '../platform/database.ts'
import { idColumn, idFromUuid, isId } from '../platform/ids.ts'
import { accounts } from './accounts.ts'
import { apiKeys, type Creator } from './keys.ts'
import { gateway } from './schema.ts'
import { type Status, statuses } from './transfers/transfer.ts'

/** A batch's transfers have consecutive sequence numbers, in row order. */
export const batches = gateway.table('batch', {
  id: idColumn('batch')().primaryKey(),
  fingerprint: uuid().notNull(),
  account: integer().notNull(),
  firstSequence: bigint('first_sequence', { mode: 'number' }).notNull(),
  size: integer().notNull(),
  /** A key's number. */
  createdBy: integer('created_by'),
  totalSend: bigint('total_send', { mode: 'bigint' }).notNull(),
  createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
})

export interface Batch {
  id: string
  account: number
  accountId: string
  firstSequence: number
  size: number
  totalSend: Money
  createdBy: Creator | null
  createdAt: Date
}

export type Counts = Record<Status, number>

export async function findBatch(db: Database, id: string): Promise<Batch | undefined> {
  if (!isId('batch', id)) return undefined
  const [row] = await db
    .select()
    .from(batches)
    .innerJoin(accounts, eq(accounts.number, batches.account))
    .leftJoin(apiKeys, eq(apiKeys.number, batches.createdBy))
    .where(eq(batches.id, id))
  return (
    row && {
      ...row.batch,
      accountId: row.account.id,
      createdBy: row.api_key && { id: row.api_key.id, name: row.api_key.name },
      totalSend: money(row.batch.totalSend, row.account.currency),
    }
  )
}

export const sequencesOfBatch = ({ firstSequence, size }: Batch): number[] =>
  Array.from({ length: size }, (_, row) => firstSequence + row)

export const countsOf = (some: Partial<Counts>): Counts =>
  Object.fromEntries(statuses.map((status) => [status, some[status] ?? 0])) as Counts

export async function countBatch(db: Database, { firstSequence, size }: Batch): Promise<Counts> {
  const rows = await db.execute<{ status: Status; count: number }>(sql`
    select status, count(*)::int from gateway.progress
    where sequence >= ${firstSequence} and sequence < ${firstSequence + size} group by status`)
  return countsOf(Object.fromEntries(rows.map(({ status, count }) => [status, count])))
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
