import { and, desc, eq, lt, lte, type SQL, sql } from 'drizzle-orm'
import { unnest } from '../../ledger/index.ts'
import type { Database } from '../database/connect.ts'
import { type Event, eventsAt } from '../events/feed.ts'
import { idDigits } from '../ids.ts'
import { lockEndpoint } from './endpoints.ts'
import { isGone, type Verdict } from './judge.ts'
import { type Attempt, type Delivery, type DeliveryStatus, deliveries, type Endpoint, endpoints } from './schema.ts'

export type EventDelivery = Delivery & { event: Event }

export interface Tried extends Verdict {
  delivery: Delivery
  attempt: Attempt
}

const eventsAtOnceMax = 2_000
const attemptsKeptMax = 50

/** A condition on the `status` of an event. */
export const isWantedBy = ({ eventTypes }: Endpoint): SQL =>
  eventTypes ? sql`'transfer.' || status in ${eventTypes}` : sql`true`

/** Writes deliveries for the next events and moves the cursor past them, in one commit. Gives the endpoint, if enabled. */
export const followFeed = (db: Database, id: string, now: Date): Promise<Endpoint | undefined> =>
  db.transaction(async (tx) => {
    const endpoint = await lockEndpoint(tx, id)
    if (!endpoint || endpoint.disabledReason) return undefined
    await tx.execute(sql`
      with page as (
        select position, status from gateway.event where position > ${endpoint.cursor}
        order by position limit ${eventsAtOnceMax}
      ), written as (
        insert into gateway.webhook_delivery (webhook_id, position, due_at)
        select ${idDigits(id)}, position, ${now.toISOString()} from page where ${isWantedBy(endpoint)}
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

export const recordAttempts = (db: Database, { id, url }: Endpoint, tried: Tried[], now: Date): Promise<void> =>
  db.transaction(async (tx) => {
    const endpoint = await lockEndpoint(tx, id)
    // A replay that was asked for during the attempt still stands, so such an attempt is only logged.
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

export async function listDeliveries(
  db: Database,
  id: string,
  { status, before, limit }: { status?: DeliveryStatus; before?: number; limit: number },
): Promise<EventDelivery[]> {
  const filter = and(
    eq(deliveries.endpointId, id),
    status && eq(deliveries.status, status),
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
