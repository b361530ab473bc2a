import { and, between, eq, or, sql } from 'drizzle-orm'
import { bigint, integer, jsonb, primaryKey, smallint, text, timestamp } from 'drizzle-orm/pg-core'
import { anyOf, unnest } from '../../ledger/index.ts'
import { dayMs, dayOf, shifted } from '../platform/calendar.ts'
import type { Database } from '../platform/database.ts'
import type { PartyMatch, Screening, ScreeningDecision, ScreeningReason } from '../screening/decide.ts'
import { transferLog } from './history/logs.ts'
import { lastKeyUntil } from './history/time-blocks.ts'
import { runsOf } from './runs.ts'
import { gateway } from './schema.ts'
import { accountDaysNow, createdOn } from './transfers/sums.ts'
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
    /** The transfers that got the same decision, with no match, by how far each is past `sequence`. */
    others: smallint().array(),
  },
  (table) => [primaryKey({ columns: [table.sequence, table.version] })],
)

export type ScreeningRecord = Omit<typeof screenings.$inferSelect, 'sequence' | 'others'>

/** A row names transfers up to this far past its own sequence, so a reader looks this far back. */
const reachMax = 255

type Decided = { transfer: Transfer; screening: Screening }

function isAlike(first: Decided, { transfer, screening }: Decided): boolean {
  const distance = transfer.sequence - first.transfer.sequence
  return (
    distance > 0 &&
    distance <= reachMax &&
    first.screening.matches.length + screening.matches.length === 0 &&
    first.transfer.progress.version === transfer.progress.version &&
    first.screening.listVersion === screening.listVersion &&
    first.screening.decision === screening.decision &&
    first.screening.reason === screening.reason
  )
}

export async function recordScreenings(tx: Database, decided: Decided[], at: Date): Promise<void> {
  if (decided.length === 0) return
  const runs = runsOf(
    decided.toSorted((a, b) => a.transfer.sequence - b.transfer.sequence),
    ([first], next) => isAlike(first, next),
  )
  await tx.execute(sql`
    insert into gateway.screening (at, sequence, version, list_version, decision, reason, matches, others)
    select ${at.toISOString()}, sequence, version, list_version, decision, reason, matches::jsonb, others::smallint[]
    from ${unnest('decided', runs, {
      sequence: ['bigint', ([{ transfer }]) => transfer.sequence],
      version: ['int', ([{ transfer }]) => transfer.progress.version],
      list_version: ['int', ([{ screening }]) => screening.listVersion],
      decision: ['text', ([{ screening }]) => screening.decision],
      reason: ['text', ([{ screening }]) => screening.reason],
      matches: ['text', ([{ screening }]) => (screening.matches.length > 0 ? JSON.stringify(screening.matches) : null)],
      others: [
        'text',
        ([first, ...rest]) => `{${rest.map(({ transfer }) => transfer.sequence - first.transfer.sequence)}}`,
      ],
    })}`)
}

/** Every decision on a transfer, oldest first. */
export function screeningsOf(db: Database, sequence: number): Promise<ScreeningRecord[]> {
  const { at, version, listVersion, decision, reason, matches } = screenings
  const isNamed = or(eq(screenings.sequence, sequence), sql`${sequence} - sequence = any(${screenings.others})`)
  return db
    .select({ at, version, listVersion, decision, reason, matches })
    .from(screenings)
    .where(and(between(screenings.sequence, sequence - reachMax, sequence), isNamed))
    .orderBy(version)
}

/**
 * What each transfer's account had sent that day, in UTC, up to and including that transfer. Refunded ones do not count.
 * Transfers are numbered as they are accepted, so cohorts that are screened at the same time agree without a lock.
 */
export async function sentThatDay(db: Database, cohort: Transfer[]): Promise<Map<number, bigint>> {
  if (cohort.length === 0) return new Map()
  const sequences = cohort.map((transfer) => transfer.sequence)
  const accounts = anyOf([...new Set(cohort.map((transfer) => transfer.account))], 'int')
  const days = [...new Set(cohort.map((transfer) => dayOf(transfer.createdAt)))].sort()
  const end = shifted(new Date(days.at(-1) as string), dayMs)
  // The query counts back from the day's total, over the few transfers that are newer. That total still includes
  // transfers that are being refunded, so those are taken off first.
  const rows = await db.execute<{ sequence: string; sent: string }>(sql`
    select * from (
      select sequence, sum(gain) over (partition by account, day order by sequence desc nulls first) - gain as sent from (
        select null::bigint as sequence, account, day, sent as gain from ${accountDaysNow} totals
        where account = ${accounts} and day = any(${`{${days}}`}::text::date[])
        union all
        select null, account, ${createdOn}, -send from gateway.progress p,
          lateral (select account, created_at, send from gateway.transfer where sequence = p.sequence limit 1) t
        where status = 'compensating' and account = ${accounts}
        union all
        select sequence, account, ${createdOn}, -send from gateway.transfer t
        where account = ${accounts} and sequence between ${Math.min(...sequences)} and ${lastKeyUntil(transferLog, end)}
          and (select status from gateway.progress where sequence = t.sequence) not in ('rejected', 'compensating', 'compensated')
      ) change
    ) running where sequence = ${anyOf(sequences, 'bigint')}`)
  return new Map(rows.map((row) => [Number(row.sequence), BigInt(row.sent)]))
}

/** What counts towards the account's limit for this day so far. */
export async function sentOn(db: Database, account: number, day: string): Promise<bigint> {
  const [row] = await db.execute<{ sent: string | null }>(sql`
    select sum(sent) as sent from ${accountDaysNow} totals where account = ${account} and day = ${day}::text::date`)
  return BigInt(row?.sent ?? 0)
}

/** The transfers that are on their way, and that no provider has. */
export async function unsentTransfers(db: Database): Promise<number[]> {
  const rows = await db.execute<{ sequence: string }>(sql`
    select sequence from gateway.progress where status = 'processing' and payout in ('unsent', 'failed') order by sequence`)
  return rows.map(({ sequence }) => Number(sequence))
}
