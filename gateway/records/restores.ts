import { sql } from 'drizzle-orm'
import { boolean, check, jsonb, timestamp } from 'drizzle-orm/pg-core'
import type { Database } from '../platform/database.ts'
import { idFromUuid } from '../platform/ids.ts'
import { gateway } from './schema.ts'

/**
 * What distinguishes one copy of a database from another, as `gateway.marks()` gives it. The first two are null on a
 * server that withholds them.
 */
export type Identity = Record<'system_identifier' | 'timeline' | 'database_oid' | 'table_oid', string | null>

/**
 * One row. In a copy of the database, the identity that is stored here is the original's, and differs from the copy's
 * own.
 */
export const origin = gateway.table(
  'origin',
  {
    singleton: boolean().primaryKey().default(true),
    identity: jsonb('marks').$type<Identity>().notNull(),
    /** When a real gateway last ran on it, by the server's clock. Null in a sandbox. */
    seenAt: timestamp('seen_at', { withTimezone: true }),
    /** When the latest restore was noticed. */
    noticedAt: timestamp('noticed_at', { withTimezone: true }),
    intactUntil: timestamp('intact_until', { withTimezone: true }),
  },
  (table) => [check('origin_is_one_row', sql`${table.singleton}`)],
)

export const heartbeatEveryMs = 60_000

/**
 * A restore at the storage layer, as on Aurora or from a snapshot of the disk, leaves the identity as it was. It looks
 * like a server that has started long after it last saw a gateway. So does a long stop, and only an operator can tell
 * the two apart.
 */
const hasGap = sql.raw(
  `(pg_postmaster_start_time() > seen_at + interval '${3 * heartbeatEveryMs} milliseconds') is true`,
)

/** True from the first statement after a restore or a failover until `recordRestore`. */
export const isCopySql = sql<boolean>`exists (select from gateway.origin where marks <> gateway.marks() or ${hasGap})`

export async function recordHeartbeat(db: Database): Promise<void> {
  await db.execute(sql`update gateway.origin set seen_at = now() where not ${hasGap}`)
}

export type Sign = keyof Identity | 'gap'

export interface Restore {
  noticedAt: Date
  /** The time of the last thing in the backup. Whatever was done after it may be lost. */
  intactUntil: Date | null
}

export async function lastRestore(db: Database): Promise<Restore | undefined> {
  const [row] = await db.select().from(origin)
  return row?.noticedAt ? { noticedAt: row.noticedAt, intactUntil: row.intactUntil } : undefined
}

/** The parts of the identity that have changed, or else any gap. The first call on a database stores its identity. */
export async function signsOfRestore(db: Database): Promise<Sign[]> {
  const [row] = await db.execute<{ stored: Identity | null; present: Identity; gap: boolean | null }>(sql`
    select (select marks from gateway.origin) as stored, gateway.marks() as present,
      (select ${hasGap} from gateway.origin) as gap`)
  const { stored, present, gap } = row as NonNullable<typeof row>
  if (!stored) await db.insert(origin).values({ identity: present }).onConflictDoNothing()
  const changed = (Object.keys(present) as (keyof Identity)[]).filter(
    (name) => stored && stored[name] !== present[name],
  )
  return gap && changed.length === 0 ? ['gap'] : changed
}

/** If several processes notice one restore, this makes them look again one at a time, so that only the first records it. */
export async function lockOrigin(tx: Database): Promise<void> {
  await tx.select().from(origin).for('update')
}

/** Makes this copy the original. */
export async function recordRestore(tx: Database, now: Date): Promise<Restore> {
  await tx.update(origin).set({
    identity: sql`gateway.marks()`,
    seenAt: sql`case when seen_at is not null then now() end`,
    noticedAt: now,
    intactUntil: sql`greatest(
      (select at from gateway.event order by position desc limit 1),
      (select at from gateway.audit_log order by id desc limit 1))`,
  })
  return (await lastRestore(tx)) as Restore
}

/** The transfers that no provider has, which may have been cancelled since the backup. Oldest first. */
export async function stillCancellable(db: Database, limit: number): Promise<{ count: number; ids: string[] }> {
  const rows = await db.execute<{ id: string; count: string }>(sql`
    select id, count(*) over () from gateway.progress p join gateway.transfer t using (sequence)
    where p.status in ('processing', 'in_review') and p.payout in ('unsent', 'failed') order by sequence limit ${limit}`)
  return { count: Number(rows[0]?.count ?? 0), ids: rows.map(({ id }) => idFromUuid('tr', id)) }
}
