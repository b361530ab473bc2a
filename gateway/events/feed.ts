import { and, eq, gt, inArray } from 'drizzle-orm'
import type { Database } from '../database/connect.ts'
import { idDigits } from '../ids.ts'
import { recordsBySequence, type TransferRecord } from '../transfers/records.ts'
import { transfers } from '../transfers/schema.ts'
import type { Status } from '../transfers/transfer.ts'
import { events, tallies } from './schema.ts'

export interface Event {
  position: number
  id: string
  type: `transfer.${Status}`
  at: Date
  /** The transfer as it stood then. */
  transfer: TransferRecord
}

export interface FeedQuery {
  after: number
  limit: number
  /** A ledger account: only its transfers' events. */
  account?: number
}

/** Events in the order of their commits. */
export async function readEvents(db: Database, { after, limit, account }: FeedQuery): Promise<Event[]> {
  const ofAccount =
    account === undefined
      ? undefined
      : inArray(
          events.sequence,
          db.select({ sequence: transfers.sequence }).from(transfers).where(eq(transfers.account, account)),
        )
  const rows = await db
    .select()
    .from(events)
    .where(and(gt(events.position, after), ofAccount))
    .orderBy(events.position)
    .limit(limit)
  return withTransfers(db, rows)
}

export async function eventsAt(db: Database, positions: number[]): Promise<Event[]> {
  return withTransfers(
    db,
    await db.select().from(events).where(inArray(events.position, positions)).orderBy(events.position),
  )
}

export async function countByStatus(db: Database): Promise<Partial<Record<Status, number>>> {
  return Object.fromEntries((await db.select().from(tallies)).map(({ status, count }) => [status, count]))
}

async function withTransfers(db: Database, rows: (typeof events.$inferSelect)[]): Promise<Event[]> {
  const records = await recordsBySequence(
    db,
    rows.map((row) => row.sequence),
  )
  const bySequence = new Map(records.map((record) => [record.sequence, record]))
  return rows.map(({ position, sequence, at, version, status, step }) => {
    const record = bySequence.get(sequence) as TransferRecord
    const transfer = {
      ...record,
      timeline: record.timeline.slice(0, version),
      progress: { ...record.progress, version, status, step },
    }
    return { position, id: `evt_${idDigits(record.id)}_${version}`, type: `transfer.${status}`, at, transfer }
  })
}
