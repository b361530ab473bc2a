import { desc, eq, lt, sql } from 'drizzle-orm'
import { type Actor, audit } from '../access/audit.ts'
import type { Database } from '../database/connect.ts'
import type { Gateway } from '../gateway.ts'
import { type Created, createOnce, type Idempotency } from '../idempotency.ts'
import { isId } from '../ids.ts'
import { fieldProblem, notFound } from '../problem.ts'
import { type Endpoint, endpoints } from './schema.ts'
import { newSecret, rotated } from './secrets.ts'

export type EndpointChange = Partial<Pick<Endpoint, 'url' | 'description' | 'eventTypes' | 'disabledReason'>>

/** Who asks for something to be done once. */
export interface Asker {
  actor: Actor
  idempotency: Idempotency | undefined
}

export const endpointsMax = 32

export async function findEndpoint(db: Database, id: string): Promise<Endpoint | undefined> {
  return isId('wh', id) ? (await db.select().from(endpoints).where(eq(endpoints.id, id)))[0] : undefined
}

/** Every write to an endpoint's deliveries takes this lock first, so that no two can deadlock. */
export async function lockEndpoint(tx: Database, id: string): Promise<Endpoint | undefined> {
  return isId('wh', id) ? (await tx.select().from(endpoints).where(eq(endpoints.id, id)).for('update'))[0] : undefined
}

export function existing(endpoint: Endpoint | undefined): Endpoint {
  if (endpoint) return endpoint
  throw notFound('webhook')
}

export const listEndpoints = (db: Database, page: { before?: number; limit: number }): Promise<Endpoint[]> =>
  db
    .select()
    .from(endpoints)
    .where(page.before === undefined ? undefined : lt(endpoints.number, page.before))
    .orderBy(desc(endpoints.number))
    .limit(page.limit)

/** Any part of a URL but its origin may hold a credential, and the audit log is kept for ever. */
const auditable = ({ url, description, eventTypes, disabledReason }: EndpointChange): object => ({
  origin: url && new URL(url).origin,
  description,
  events: eventTypes,
  enabled: disabledReason === undefined ? undefined : disabledReason === null,
})

/** The endpoint starts at the end of the feed. */
export const createEndpoint = (
  { db, now }: Gateway,
  fields: EndpointChange & { url: string },
  { actor, idempotency }: Asker,
): Promise<Created> =>
  createOnce(db, { prefix: 'wh', idempotency }, async (tx, id) => {
    await tx.execute(sql`select pg_advisory_xact_lock('gateway.webhook'::regclass::int, 0)`)
    if ((await tx.$count(endpoints)) >= endpointsMax) {
      throw fieldProblem('invalid_request', 'url', `A gateway takes ${endpointsMax} webhooks. Delete one first.`)
    }
    const cursor = sql`(select coalesce(max(position), 0) from gateway.event)`
    await tx.insert(endpoints).values({ ...fields, id, cursor, secret: newSecret(), createdAt: now() })
    await audit(tx, [{ actor, action: 'webhook.create', subject: id, detail: auditable(fields) }], now())
  })

export const updateEndpoint = ({ db, now }: Gateway, id: string, change: EndpointChange, actor: Actor): Promise<void> =>
  db.transaction(async (tx) => {
    existing(await lockEndpoint(tx, id))
    if (Object.values(change).every((value) => value === undefined)) return
    await tx.update(endpoints).set(change).where(eq(endpoints.id, id))
    await audit(tx, [{ actor, action: 'webhook.update', subject: id, detail: auditable(change) }], now())
  })

export const deleteEndpoint = ({ db, now }: Gateway, id: string, actor: Actor): Promise<void> =>
  db.transaction(async (tx) => {
    const { url } = existing(await lockEndpoint(tx, id))
    await tx.delete(endpoints).where(eq(endpoints.id, id))
    await audit(tx, [{ actor, action: 'webhook.delete', subject: id, detail: auditable({ url }) }], now())
  })

export const rotateSecret = (
  { db, now }: Gateway,
  id: string,
  overlapSeconds: number,
  { actor, idempotency }: Asker,
): Promise<Created> =>
  createOnce(db, { prefix: 'wh', scope: `${id} rotate`, idempotency }, async (tx) => {
    const secrets = rotated(existing(await lockEndpoint(tx, id)), overlapSeconds * 1000, now())
    await tx.update(endpoints).set(secrets).where(eq(endpoints.id, id))
    const detail = { overlap_seconds: overlapSeconds }
    await audit(tx, [{ actor, action: 'webhook.rotate', subject: id, detail }], now())
  })
