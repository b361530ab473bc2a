import { sql } from 'drizzle-orm'
import type { Database } from '../platform/database.ts'
import { idFromUuid } from '../platform/ids.ts'

export interface Backlog {
  webhookId: string
  /** Counting stops at `pendingCountedMax`. */
  pending: number
  /** When the delivery that has waited longest was first due, or was last replayed. */
  since: Date
  error: string | null
}

export const pendingCountedMax = 10_000

/** The enabled endpoints that have deliveries pending. */
export async function readBacklogs(db: Database): Promise<Backlog[]> {
  const rows = await db.execute<{ id: string; pending: number; since: string; error: string | null }>(sql`
    select id, pending, extract(epoch from since) as since, error
    from gateway.webhook w, lateral (
      select count(*)::int as pending,
        min(least(due_at, case when failures > 0 then (attempts -> -failures ->> 'at')::timestamptz end)) as since,
        max(coalesce(attempts -> -1 ->> 'error', 'Status ' || (attempts -> -1 ->> 'statusCode'))) as error
      from (
        select due_at, failures, attempts from gateway.webhook_delivery
        where webhook_id = w.id and due_at is not null order by due_at limit ${pendingCountedMax}
      ) waiting
    ) backlog
    where disabled_reason is null and pending > 0`)
  return rows.map(({ id, pending, since, error }) => ({
    webhookId: idFromUuid('wh', id),
    pending,
    since: new Date(Number(since) * 1000),
    error: error,
  }))
}
