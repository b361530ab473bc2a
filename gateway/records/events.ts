import { and, eq, gt, inArray, isNotNull, isNull, sql } from 'drizzle-orm'
import { bigint, integer, timestamp } from 'drizzle-orm/pg-core'
import { unnest } from '../../ledger/index.ts'
import type { Database } from '../platform/database.ts'
import { idDigits } from '../platform/ids.ts'
import { type Batch, batchesStartingAt, type CountedBatch, type Counts } from './batches.ts'
import { gateway } from './schema.ts'
import { recordsBySequence, type TransferRecord } from './transfers/read.ts'
import { stepName, transferStatus, transfers } from './transfers/schema.ts'
import type { Status, Transfer, UnsavedTimelineEntry } from './transfers/transfer.ts'

/**
 * One row for each change of status. A transfer only ever gains facts, so `version` is enough to show it as it was.
 * A row without a status says that the batch which starts at `sequence` has finished.
 */
export const events = gateway.table('event', {
  position: bigint({ mode: 'number' }).primaryKey().generatedAlwaysAsIdentity(),
  sequence: bigint({ mode: 'number' }).notNull(),
  at: timestamp({ withTimezone: true }).notNull(),
  version: integer().notNull(),
  status: transferStatus(),
  step: stepName(),
})

/** How many transfers have each status, kept with the events so that nobody has to count them. */
export const tallies = gateway.table('tally', {
  status: transferStatus().primaryKey(),
  count: bigint({ mode: 'number' }).notNull(),
})

const turn = sql.raw(`turn as materialized (select pg_advisory_xact_lock('gateway.event'::regclass::int, 0))`)

/**
 * Writes an event for each change of status, and gives the transfers that had one.
 * It must be the transaction's last statement: its lock, held to the commit, makes positions appear in order,
 * so a reader's cursor never passes an event that is still to be committed.
 */
export async function recordEvents(tx: Database, transfers: Transfer[], at: Date): Promise<number[]> {
  const changes: { sequence: number; change: NonNullable<UnsavedTimelineEntry['change']> }[] = []
  for (const { sequence, unsavedTimeline } of transfers) {
    for (const { change } of unsavedTimeline) if (change) changes.push({ sequence, change })
  }
  if (changes.length === 0) return []

  const gains = new Map<Status, number>()
  for (const { change } of changes) {
    if (change.from) gains.set(change.from, (gains.get(change.from) ?? 0) - 1)
    gains.set(change.to, (gains.get(change.to) ?? 0) + 1)
  }
  await tx.execute(sql`
    with ${turn}, tallied as (
      insert into gateway.tally (status, count)
      select status::gateway.transfer_status, count from turn, ${unnest('gain', [...gains], {
        status: ['text', ([status]) => status],
        count: ['bigint', ([, count]) => count],
      })}
      on conflict (status) do update set count = tally.count + excluded.count
    )
    insert into gateway.event (sequence, at, version, status, step)
    select sequence, ${at.toISOString()}, version, status::gateway.transfer_status, step::gateway.step_name
    from turn, ${unnest('change', changes, {
      sequence: ['bigint', (row) => row.sequence],
      version: ['int', (row) => row.change.version],
      status: ['text', (row) => row.change.to],
      step: ['text', (row) => row.change.step],
    })}`)
  return changes.map((row) => row.sequence)
}

/** It too must be the transaction's last statement. */
export async function recordBatchEvent(
  tx: Database,
  { firstSequence }: Pick<Batch, 'firstSequence'>,
  at: Date,
): Promise<void> {
  await tx.execute(sql`
    with ${turn} insert into gateway.event (sequence, at, version)
    select ${firstSequence}, ${at.toISOString()}, 0 from turn`)
}

/** Its transfer or batch is as it stood then. */
export type Event = { position: number; id: string; at: Date } & (
  | { type: `transfer.${Status}`; transfer: TransferRecord }
  | { type: 'batch.finished'; batch: CountedBatch }
)

export const eventSubjects = ['transfer', 'batch'] as const

export interface FeedQuery {
  after: number
  limit: number
  /** A ledger account: only its transfers' events. */
  account?: number
  subject?: (typeof eventSubjects)[number]
}

/** Events in the order of their commits. */
export async function readEvents(db: Database, { after, limit, account, subject }: FeedQuery): Promise<Event[]> {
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
    .where(
      and(gt(events.position, after), ofAccount, subject && (subject === 'batch' ? isNull : isNotNull)(events.status)),
    )
    .orderBy(events.position)
    .limit(limit)
  return withSubjects(db, rows)
}

/** Where a reader stands. The time tells its last event from another that took that position after a restore. */
export interface FeedCursor {
  position: number
  atMs?: number | undefined
}

const counter = sql`pg_get_serial_sequence('gateway.event', 'position')::regclass`

/** False if events that the reader has not had may be at or before its position, which only a restore can cause. */
export async function isCursorSound(db: Database, { position, atMs }: FeedCursor): Promise<boolean> {
  if (position === 0) return true
  const [last] = await db.execute<{ position: string | null; at_ms: string | null; given: string | null }>(sql`
    select last.position, round(extract(epoch from at) * 1000) as at_ms, pg_sequence_last_value(${counter}) as given
    from (select) one left join (
      select position, at from gateway.event where position <= ${position} order by position desc limit 1
    ) last on true`)
  if (position > Number(last?.given)) return false
  if (atMs === undefined) return true
  return Number(last?.position) === position ? Number(last?.at_ms) === atMs : Number(last?.at_ms) <= atMs
}

/**
 * Puts new events past every cursor that a lost copy of this database gave out. Positions follow the clock, at a rate
 * that no feed reaches, so that holds even when one backup is restored twice.
 */
export async function skipLostPositions(tx: Database): Promise<void> {
  await tx.execute(sql`
    select setval(${counter}, greatest(
      pg_sequence_last_value(${counter}) + 1,
      (extract(epoch from clock_timestamp() - timestamptz '2025-01-01Z') * 100000)::bigint))`)
}

export async function eventsAt(db: Database, positions: number[]): Promise<Event[]> {
  return withSubjects(
    db,
    await db.select().from(events).where(inArray(events.position, positions)).orderBy(events.position),
  )
}

export async function countByStatus(db: Database): Promise<Partial<Record<Status, number>>> {
  return Object.fromEntries((await db.select().from(tallies)).map(({ status, count }) => [status, count]))
}

async function withSubjects(db: Database, rows: (typeof events.$inferSelect)[]): Promise<Event[]> {
  const records = await recordsBySequence(
    db,
    rows.map((row) => row.sequence),
  )
  const bySequence = new Map(records.map((record) => [record.sequence, record]))
  const ofBatches = rows.filter(({ status }) => !status).map((row) => row.sequence)
  const finished = new Map((await batchesStartingAt(db, ofBatches)).map((batch) => [batch.firstSequence, batch]))
  return rows.map(({ position, sequence, at, version, status, step }): Event => {
    if (!status || !step) {
      const found = finished.get(sequence) as Batch
      const batch = { ...found, counts: found.finishedCounts as Counts }
      return { position, id: `evt_${idDigits(batch.id)}_${version}`, type: 'batch.finished', at, batch }
    }
    const record = bySequence.get(sequence) as TransferRecord
    const transfer = {
      ...record,
      timeline: record.timeline.slice(0, version),
      progress: { ...record.progress, version, status, step },
    }
    return { position, id: `evt_${idDigits(record.id)}_${version}`, type: `transfer.${status}`, at, transfer }
  })
}
