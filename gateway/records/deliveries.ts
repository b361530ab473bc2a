import { and, desc, eq, isNull, lt, lte, type SQL, sql } from 'drizzle-orm'
import { bigint, index, integer, jsonb, primaryKey, text, timestamp } from 'drizzle-orm/pg-core'
import { unnest } from '../../ledger/index.ts'
import { shifted } from '../platform/calendar.ts'
import type { Database } from '../platform/database.ts'
import { idColumn, idDigits, idFromUuid } from '../platform/ids.ts'
import { findBatch } from './batches.ts'
import { type Event, eventsAfterSql, eventsAt } from './events.ts'
import { eventLog, lastKeyOf } from './history/logs.ts'
import { firstKeyFrom, lastKeyUntil } from './history/time-blocks.ts'
import { gateway } from './schema.ts'
import { findTransfer } from './transfers/read.ts'
import { disableIfKeyEnded, type Endpoint, endpoints, lockEndpoint } from './webhooks.ts'

export const deliveryStatuses = ['pending', 'delivered', 'failed'] as const
export type DeliveryStatus = (typeof deliveryStatuses)[number]

export interface Attempt {
  at: string
  durationMs: number
  statusCode: number | null
  error: string | null
}

/** One row for each endpoint and event. The body is not kept: the feed can always show the event again. */
export const deliveries = gateway.table(
  'webhook_delivery',
  {
    endpointId: idColumn('wh')('webhook_id')
      .notNull()
      .references(() => endpoints.id, { onDelete: 'cascade' }),
    position: bigint({ mode: 'number' }).notNull(),
    status: text({ enum: deliveryStatuses }).notNull().default('pending'),
    attempts: jsonb().$type<Attempt[]>().notNull().default([]),
    /** The failures since the last replay. Their number sets the next delay. */
    failures: integer().notNull().default(0),
    replays: integer().notNull().default(0),
    /** Set while the delivery is pending. After that, `endedAt` is set instead. */
    dueAt: timestamp('due_at', { withTimezone: true }),
    endedAt: timestamp('ended_at', { withTimezone: true }),
  },
  (table) => [
    primaryKey({ columns: [table.endpointId, table.position] }),
    index('webhook_delivery_due').on(table.endpointId, table.dueAt, table.position).where(sql`due_at is not null`),
    index('webhook_delivery_failed').on(table.endpointId, table.position).where(sql`status = 'failed'`),
    index('webhook_delivery_ended').on(table.endedAt).where(sql`ended_at is not null`),
  ],
)

export type Delivery = typeof deliveries.$inferSelect

export type EventDelivery = Delivery & { event: Event }

export interface AttemptedDelivery extends DeliveryOutcome {
  delivery: Delivery
  attempt: Attempt
}

const eventsAtOnceMax = 2_000
const attemptsKeptMax = 50

/** A condition on the `status` of an event. */
export const isWantedBy = ({ eventTypes }: Endpoint): SQL =>
  eventTypes ? sql`coalesce('transfer.' || status, 'batch.finished') in ${eventTypes}` : sql`true`

/** A condition on the `account` of an event. */
const isVisibleTo = ({ accountId }: Endpoint): SQL =>
  accountId ? sql`account = (select number from gateway.account where id = ${idDigits(accountId)})` : sql`true`

/** Writes deliveries for the next events and moves the cursor past them, in one commit. Gives the endpoint, if enabled. */
export const followFeed = (db: Database, id: string, now: Date): Promise<Endpoint | undefined> =>
  db.transaction(async (tx) => {
    const endpoint = await lockEndpoint(tx, id)
    if (!endpoint || endpoint.disabledReason || (await disableIfKeyEnded(tx, endpoint, now))) return undefined
    await tx.execute(sql`
      with page as (${eventsAfterSql(endpoint.cursor)} limit ${eventsAtOnceMax}), written as (
        insert into gateway.webhook_delivery (webhook_id, position, due_at)
        select ${idDigits(id)}, position, ${now.toISOString()} from page
        where ${isWantedBy(endpoint)} and ${isVisibleTo(endpoint)}
        on conflict do nothing
      )
      update gateway.webhook set cursor = (select max(position) from page)
      where id = ${idDigits(id)} and exists (select from page)`)
    return endpoint
  })

export async function dueDeliveries(db: Database, id: string, now: Date, limit: number): Promise<EventDelivery[]> {
  const isDue = and(eq(deliveries.endpointId, id), lte(deliveries.dueAt, now))
  const rows = await db
    .select()
    .from(deliveries)
    .where(isDue)
    .orderBy(deliveries.dueAt, deliveries.position)
    .limit(limit)
  return withEvents(db, rows)
}

export const recordAttempts = (
  db: Database,
  { id, url }: Endpoint,
  tried: AttemptedDelivery[],
  now: Date,
): Promise<void> =>
  db.transaction(async (tx) => {
    const endpoint = await lockEndpoint(tx, id)
    // If a replay was asked for during the attempt, the replay stays due, and the attempt is only logged.
    const unlessReplayed = (column: string, value: SQL): SQL =>
      sql`${sql.raw(column)} = case when d.replays = tried.replays then ${value} else d.${sql.raw(column)} end`
    await tx.execute(sql`
      update gateway.webhook_delivery d set
        attempts = case when jsonb_array_length(attempts) < ${attemptsKeptMax} then attempts else attempts - 0 end
          || tried.attempt::jsonb,
        ${unlessReplayed('status', sql`tried.status`)},
        ${unlessReplayed('failures', sql`d.failures + (tried.status <> 'delivered')::int`)},
        ${unlessReplayed('due_at', sql`tried.due_at::timestamptz`)},
        ${unlessReplayed('ended_at', sql`case when tried.due_at is null then ${now.toISOString()}::timestamptz end`)}
      from ${unnest('tried', tried, {
        position: ['bigint', (row) => row.delivery.position],
        replays: ['int', (row) => row.delivery.replays],
        status: ['text', (row) => row.status],
        due_at: ['text', (row) => row.dueAt?.toISOString() ?? null],
        attempt: ['text', (row) => JSON.stringify(row.attempt)],
      })}
      where d.webhook_id = ${idDigits(id)} and d.position = tried.position`)
    // A 410 from a URL that has since been replaced says nothing of the new one.
    if (endpoint?.url === url && tried.some(({ attempt }) => isGone(attempt))) {
      await tx.update(endpoints).set({ disabledReason: 'gone' }).where(eq(endpoints.id, id))
    }
  })

/** Each condition is written exactly as in the partial index that serves it, so that Postgres uses that index. */
const hasStatus: Record<DeliveryStatus, SQL> = {
  pending: sql`due_at is not null`,
  failed: sql`status = 'failed'`,
  delivered: sql`status = 'delivered'`,
}

export async function listDeliveries(
  db: Database,
  id: string,
  { status, before, limit }: { status?: DeliveryStatus; before?: number; limit: number },
): Promise<EventDelivery[]> {
  const filter = and(
    eq(deliveries.endpointId, id),
    status && hasStatus[status],
    before === undefined ? undefined : lt(deliveries.position, before),
  )
  return withEvents(
    db,
    await db.select().from(deliveries).where(filter).orderBy(desc(deliveries.position)).limit(limit),
  )
}

async function withEvents(db: Database, rows: Delivery[]): Promise<EventDelivery[]> {
  if (rows.length === 0) return []
  const positions = rows.map((row) => row.position)
  const events = new Map((await eventsAt(db, positions)).map((event) => [event.position, event]))
  return rows.map((row) => ({ ...row, event: events.get(row.position) as Event }))
}

export interface DeliveryOutcome {
  status: DeliveryStatus
  dueAt: Date | null
}

export const isGone = ({ statusCode }: Pick<Attempt, 'statusCode'>): boolean => statusCode === 410

/** One event, or a range of time, or with neither whatever has failed. */
export interface Replay {
  event_id?: string
  since?: Date
  until?: Date
}

export const eventIdPattern = /^evt_([0-9a-f]{32})_(\d{1,9})$/
/** The most time that can lie between a change of status and its event. They share a commit, so this is ample. */
const recordedWithinMs = 10 * 60_000

export const rangeSizeMax = 100_000

/** The runs of the feed that hold every event of a span, and few others. */
const isRunIn = (from: Date, until: Date | undefined): SQL =>
  sql`run between ${firstKeyFrom(eventLog, from)} and ${until ? lastKeyUntil(eventLog, until) : lastKeyOf(eventLog)}`

/** No index finds an event by its id, but its transfer or batch says when it happened. */
async function positionOf(db: Database, endpoint: Endpoint, eventId: string): Promise<SQL> {
  const [, digits, version] = eventIdPattern.exec(eventId) ?? []
  const transfer = await findTransfer(db, `tr_${digits}`)
  const batch = transfer ? undefined : await findBatch(db, `batch_${digits}`)
  const at = transfer?.timeline[Number(version) - 1]?.at ?? batch?.finishedAt
  if (!at) return sql`select position from gateway.event where false`
  return sql`
    select position from gateway.feed
    where ${isRunIn(at, shifted(at, recordedWithinMs))} and account = ${(transfer ?? batch)?.account}
      and sequence = ${transfer?.sequence ?? batch?.firstSequence} and version = ${version} and ${isVisibleTo(endpoint)}
    order by run limit 1`
}

function positionsOf(endpoint: Endpoint, { since, until }: Replay): SQL {
  if (since) {
    return sql`
      select position from gateway.feed
      where ${isRunIn(since, until)} and at >= ${since.toISOString()} and at < ${until?.toISOString() ?? 'infinity'}
        and ${isWantedBy(endpoint)} and ${isVisibleTo(endpoint)}
      limit ${rangeSizeMax + 1}`
  }
  return sql`
    select position from gateway.webhook_delivery
    where webhook_id = ${idDigits(endpoint.id)} and (${hasStatus.failed} or ${hasStatus.pending}) and failures > 0`
}

export async function countUntried(db: Database, now: Date): Promise<number> {
  const unread = sql`(select coalesce(max(position), 0) from gateway.event) - cursor`
  const due = sql`(
    select count(*) from gateway.webhook_delivery where webhook_id = webhook.id and due_at <= ${now.toISOString()})`
  const [row] = await db
    .select({ count: sql`coalesce(sum(${unread} + ${due}), 0)`.mapWith(Number) })
    .from(endpoints)
    .where(isNull(endpoints.disabledReason))
  return row?.count ?? 0
}

/** Makes these deliveries due now, with their retries afresh, and gives how many. */
export async function requeueDeliveries(tx: Database, endpoint: Endpoint, wanted: Replay, now: Date): Promise<number> {
  const positions = wanted.event_id ? await positionOf(tx, endpoint, wanted.event_id) : positionsOf(endpoint, wanted)
  const { count } = await tx.execute(sql`
    insert into gateway.webhook_delivery as d (webhook_id, position, due_at)
    select ${idDigits(endpoint.id)}, position, ${now.toISOString()} from (${positions}) as wanted
    on conflict (webhook_id, position) do update
    set status = 'pending', failures = 0, replays = d.replays + 1, due_at = excluded.due_at, ended_at = null`)
  return count
}

/** An endpoint that is further behind than this catches up by its own job. */
const skippedEventsMax = 20_000

/** Moves an account's endpoint past events that are all other accounts', so that a quiet account costs no job. */
export async function skipOthersEvents(db: Database): Promise<void> {
  await db.execute(sql`
    with head as (select max(position) as position from gateway.event), behind as (
      select w.id, w.cursor, a.number from head, gateway.webhook w join gateway.account a on a.id = w.account_id
      where disabled_reason is null and w.cursor < head.position and w.cursor >= head.position - ${skippedEventsMax}
      for update of w skip locked
    ), latest as (
      select account, max(position) as position from gateway.event
      where position > (select min(cursor) from behind) group by account
    )
    update gateway.webhook w set cursor = head.position
    from head, behind left join latest on latest.account = behind.number
    where w.id = behind.id and coalesce(latest.position, 0) <= behind.cursor`)
}

/** The endpoints that are behind the feed, or have a delivery due. */
export async function endpointsWithWork(db: Database, now: Date): Promise<{ id: string; accountId: string | null }[]> {
  const behind = await db.execute<{ id: string; account_id: string | null }>(sql`
    select id, account_id from gateway.webhook w
    where disabled_reason is null and (
      cursor < (select max(position) from gateway.event)
      or exists (select from gateway.webhook_delivery where webhook_id = w.id and due_at <= ${now.toISOString()}))`)
  return behind.map(({ id, account_id }) => ({ id: idFromUuid('wh', id), accountId: account_id }))
}

export async function deleteEndedDeliveries(db: Database, endedBefore: Date): Promise<void> {
  await db.delete(deliveries).where(lt(deliveries.endedAt, endedBefore))
}
