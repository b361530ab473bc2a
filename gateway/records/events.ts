import { and, type SQL, sql } from 'drizzle-orm'
import { bigint, index, integer, timestamp } from 'drizzle-orm/pg-core'
import { unnest } from '../../ledger/index.ts'
import type { Database } from '../platform/database.ts'
import { idDigits } from '../platform/ids.ts'
import { type Batch, batchesStartingAt, type CountedBatch, type Counts } from './batches.ts'
import { runsOf } from './runs.ts'
import { gateway } from './schema.ts'
import { recordsBySequence, type TransferRecord } from './transfers/read.ts'
import { stepName, transferStatus } from './transfers/schema.ts'
import type { StepName } from './transfers/timeline.ts'
import type { Status, Transfer, UnsavedTimelineEntry } from './transfers/transfer.ts'

/**
 * An event is a change of status. A transfer only ever gains facts, so `version` is enough to show it as it was.
 * An event without a status says that the batch which starts at `sequence` has finished.
 *
 * A row is a run of events that differ only in their transfer. `position` and `sequence` are those of its last.
 */
export const events = gateway.table(
  'event',
  {
    position: bigint({ mode: 'number' }).primaryKey().generatedAlwaysAsIdentity(),
    sequence: bigint({ mode: 'number' }).notNull(),
    at: timestamp({ withTimezone: true }).notNull(),
    version: integer().notNull(),
    status: transferStatus(),
    step: stepName(),
    /** The sender's ledger account. */
    account: integer().notNull(),
    /** The transfers of the events before the last, in order. */
    earlier: bigint({ mode: 'number' }).array(),
  },
  (table) => [
    index().on(table.account, table.position),
    index('event_of_batch').on(table.position).where(sql`${table.status} is null`),
  ],
)

/** Keeps a row under the size at which Postgres would compress it. */
const runLengthMax = 200

/** The events after a position, a row each and in order, from the view `gateway.feed`. It takes a `limit`. */
export const eventsAfterSql = (position: number, condition: SQL = sql`true`): SQL => sql`
  select position, sequence, account, at, version, status, step from gateway.feed
  where run > ${position} and position > ${position} and ${condition} order by run, position`

/** The event at a position, or else the last before it. */
const eventUpToSql = (position: SQL): SQL => sql`
  select * from gateway.feed
  where position <= ${position} and run = any(array[
    (select min(position) from gateway.event where position >= ${position}),
    (select max(position) from gateway.event where position <= ${position})])
  order by position desc limit 1`

/** How many transfers have each status, kept with the events so that nobody has to count them. */
export const tallies = gateway.table('tally', {
  status: transferStatus().primaryKey(),
  count: bigint({ mode: 'number' }).notNull(),
})

const feedLock = sql.raw(`locked as materialized (select pg_advisory_xact_lock('gateway.event'::regclass::int, 0))`)
const counter = sql.raw(`pg_get_serial_sequence('gateway.event', 'position')::regclass`)

export type StatusChange = NonNullable<UnsavedTimelineEntry['change']> & Pick<Transfer, 'sequence' | 'account'>

export function statusChangesOf(transfers: Transfer[]): StatusChange[] {
  const changes: StatusChange[] = []
  for (const { sequence, account, unsavedTimeline } of transfers) {
    for (const { change } of unsavedTimeline) {
      if (change)
        changes.push({
          sequence,
          account,
          from: change.from,
          to: change.to,
          step: change.step,
          version: change.version,
        })
    }
  }
  return changes
}

const isAlike = (a: StatusChange, b: StatusChange): boolean =>
  a.account === b.account && a.to === b.to && a.step === b.step && a.version === b.version

/**
 * This must be the transaction's last statement. It takes a lock that is held until the commit, which makes positions
 * appear in order, so a reader's cursor never passes an event that is still to be committed.
 */
export async function recordEvents(tx: Database, changes: StatusChange[], at: Date): Promise<void> {
  if (changes.length === 0) return
  const gains = new Map<Status, number>()
  for (const { from, to } of changes) {
    if (from) gains.set(from, (gains.get(from) ?? 0) - 1)
    gains.set(to, (gains.get(to) ?? 0) + 1)
  }
  let eventsLeft = changes.length
  const rows = runsOf(changes, (run, next) => run.length < runLengthMax && isAlike(run[0], next)).map((run) => {
    eventsLeft -= run.length
    return { last: run.pop() as StatusChange, earlier: run.map(({ sequence }) => sequence), eventsLeft }
  })
  await tx.execute(sql`
    with ${feedLock}, tallied as (
      insert into gateway.tally (status, count)
      select status::gateway.transfer_status, count from locked, ${unnest('gain', [...gains], {
        status: ['text', ([status]) => status],
        count: ['bigint', ([, count]) => count],
      })}
      on conflict (status) do update set count = tally.count + excluded.count
    ), taken as materialized (
      select max(nextval((select ${counter}))) as last from locked, generate_series(1, ${changes.length}::int)
    )
    insert into gateway.event (position, sequence, account, earlier, at, version, status, step) overriding system value
    select taken.last - events_left, sequence, account, earlier::bigint[], ${at.toISOString()}, version,
      status::gateway.transfer_status, step::gateway.step_name
    from taken, ${unnest('run', rows, {
      events_left: ['int', (row) => row.eventsLeft],
      sequence: ['bigint', ({ last }) => last.sequence],
      account: ['int', ({ last }) => last.account],
      earlier: ['text', ({ earlier }) => `{${earlier}}`],
      version: ['int', ({ last }) => last.version],
      status: ['text', ({ last }) => last.to],
      step: ['text', ({ last }) => last.step],
    })}`)
}

/** Like `recordEvents`, this must be the transaction's last statement. */
export async function recordBatchEvent(
  tx: Database,
  { firstSequence }: Pick<Batch, 'firstSequence'>,
  at: Date,
): Promise<void> {
  await tx.execute(sql`
    with ${feedLock} insert into gateway.event (sequence, account, at, version)
    select sequence, account, ${at.toISOString()}, 0 from locked, gateway.transfer where sequence = ${firstSequence}`)
}

/** An event, with its transfer or batch as that was at the time. */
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
  const condition = and(
    account === undefined ? undefined : sql`account = ${account}`,
    subject && (subject === 'batch' ? sql`status is null` : sql`status is not null`),
  )
  return selectEvents(db, sql`${eventsAfterSql(after, condition)} limit ${limit}`)
}

/**
 * A reader's place in the feed. The time distinguishes its last event from another that took that position after a
 * restore.
 */
export interface FeedCursor {
  position: number
  atMs?: number | undefined
}

/** False if events that the reader has not had may be at or before its position, which only a restore can cause. */
export async function isCursorSound(db: Database, { position, atMs }: FeedCursor): Promise<boolean> {
  if (position === 0) return true
  const [last] = await db.execute<{ position: string | null; at_ms: string | null; given: string | null }>(sql`
    select last.position, round(extract(epoch from at) * 1000) as at_ms, pg_sequence_last_value(${counter}) as given
    from (select) one left join (${eventUpToSql(sql`${position}::bigint`)}) last on true`)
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

export const eventsAt = (db: Database, positions: number[]): Promise<Event[]> =>
  selectEvents(
    db,
    sql`select found.* from ${unnest('wanted', [...new Set(positions)], { place: ['bigint', (position) => position] })},
      lateral (${eventUpToSql(sql`place`)}) found
    where found.position = place order by place`,
  )

export async function countByStatus(db: Database): Promise<Partial<Record<Status, number>>> {
  return Object.fromEntries((await db.select().from(tallies)).map(({ status, count }) => [status, count]))
}

type EventRow = Record<'position' | 'sequence' | 'at', string> & {
  version: number
  status: Status | null
  step: StepName | null
}

async function selectEvents(db: Database, query: SQL): Promise<Event[]> {
  const rows = (await db.execute<EventRow>(query)).map((row) => ({
    ...row,
    position: Number(row.position),
    sequence: Number(row.sequence),
    at: new Date(row.at),
  }))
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
