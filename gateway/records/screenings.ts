import { eq, sql } from 'drizzle-orm'
import { bigint, integer, jsonb, primaryKey, text, timestamp } from 'drizzle-orm/pg-core'
import { anyOf, unnest } from '../../ledger/index.ts'
import { dayMs } from '../platform/calendar.ts'
import type { Database } from '../platform/database.ts'
import type { PartyMatch, Screening, ScreeningDecision, ScreeningReason } from '../screening/decide.ts'
import { gateway } from './schema.ts'
import type { Transfer } from './transfers/transfer.ts'

/** Append-only, by a trigger. `version` is the transfer's when the decision was taken. */
export const screenings = gateway.table(
  'screening',
  {
    sequence: bigint({ mode: 'number' }).notNull(),
    at: timestamp({ withTimezone: true }).notNull(),
    version: integer().notNull(),
    listVersion: integer('list_version'),
    decision: text().$type<ScreeningDecision>().notNull(),
    reason: text().$type<ScreeningReason>().notNull(),
    matches: jsonb().$type<PartyMatch[]>(),
  },
  (table) => [primaryKey({ columns: [table.sequence, table.version] })],
)

export type ScreeningRecord = typeof screenings.$inferSelect

export async function recordScreenings(
  tx: Database,
  decided: { transfer: Transfer; screening: Screening }[],
  at: Date,
): Promise<void> {
  if (decided.length === 0) return
  await tx.execute(sql`
    insert into gateway.screening (at, sequence, version, list_version, decision, reason, matches)
    select ${at.toISOString()}, sequence, version, list_version, decision, reason, matches::jsonb
    from ${unnest('decided', decided, {
      sequence: ['bigint', ({ transfer }) => transfer.sequence],
      version: ['int', ({ transfer }) => transfer.progress.version],
      list_version: ['int', ({ screening }) => screening.listVersion],
      decision: ['text', ({ screening }) => screening.decision],
      reason: ['text', ({ screening }) => screening.reason],
      matches: ['text', ({ screening }) => (screening.matches.length > 0 ? JSON.stringify(screening.matches) : null)],
    })}`)
}

/** Every decision on a transfer, oldest first. */
export const screeningsOf = (db: Database, sequence: number): Promise<ScreeningRecord[]> =>
  db.select().from(screenings).where(eq(screenings.sequence, sequence)).orderBy(screenings.version)

/**
 * What each transfer's account had sent that day, in UTC, up to and including that transfer. Refunded ones do not count.
 * Transfers are numbered as they are accepted, so cohorts that are screened at the same time agree without a lock.
 */
export async function sentThatDay(db: Database, cohort: Transfer[]): Promise<Map<number, bigint>> {
  if (cohort.length === 0) return new Map()
  const sequences = cohort.map((transfer) => transfer.sequence)
  const accounts = [...new Set(cohort.map((transfer) => transfer.account))]
  const firstDay = new Date(
    Math.floor(Math.min(...cohort.map((transfer) => transfer.createdAt.getTime())) / dayMs) * dayMs,
  )
  const rows = await db.execute<{ sequence: string; sent: string }>(sql`
    select * from (
      select sequence, sum(send) over (partition by account, (created_at at time zone 'UTC')::date order by sequence) as sent
      from gateway.transfer join gateway.progress using (sequence)
      where account = ${anyOf(accounts, 'int')} and created_at >= ${firstDay.toISOString()}
        and status not in ('rejected', 'compensating', 'compensated')
    ) running where sequence = ${anyOf(sequences, 'bigint')}`)
  return new Map(rows.map((row) => [Number(row.sequence), BigInt(row.sent)]))
}

/** The transfers that are on their way, and that no provider has. */
export async function unsentTransfers(db: Database): Promise<number[]> {
  const rows = await db.execute<{ sequence: string }>(sql`
    select sequence from gateway.progress where status = 'processing' and payout in ('unsent', 'failed') order by sequence`)
  return rows.map(({ sequence }) => Number(sequence))
}
