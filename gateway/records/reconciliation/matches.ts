import { type SQL, sql } from 'drizzle-orm'
import { anyOf, type Currency, unnest } from '../../../ledger/index.ts'
import type { Span } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import { idDigits } from '../../platform/ids.ts'
import { eventsAfterSql } from '../events.ts'
import { transferLog } from '../history/logs.ts'
import { firstKeyFrom, lastKeyUntil } from '../history/time-blocks.ts'
import { isAt, type ProviderId } from '../providers.ts'
import { attemptsSql } from '../transfers/attempts.ts'
import type { Attempt, PayoutState } from '../transfers/payout.ts'
import type { Status } from '../transfers/transfer.ts'
import { type LineKind, passSeenSql } from './seen-lines.ts'

/** What the books say of a transfer's payout. */
export type BookedPayout = {
  sequence: string
  receive: string
  currency: Currency
  status: Status
  payout: PayoutState['kind']
  receipt: string | null
  /** Null unless there was more than one. */
  attempts: Attempt[] | null
  /** An operator gave the receipt, so the provider's statement may show another. */
  by_verdict: boolean
  partner: string
  /** The returns that an operator has booked: each amount, by its receipt. */
  returns: Record<string, string> | null
}

const transfers = sql`gateway.transfer t join gateway.progress p using (sequence)`
const bookedPayout = sql`
  sequence, t.receive, t.receive_currency as currency, p.status, p.payout, p.receipt,
  (p.details ? 'verdict') is true as by_verdict, t.partner, p.details #> '{returned,parts}' as returns,
  case when exists (select from gateway.attempt where sequence = p.sequence and number > 1) then ${sql.raw(attemptsSql)} end as attempts`

/** For each id, its transfer if that is this provider's. */
export async function payoutsByIds(
  db: Database,
  provider: ProviderId,
  ids: string[],
): Promise<(BookedPayout | undefined)[]> {
  if (ids.length === 0) return []
  const rows = await db.execute<BookedPayout & { index: number }>(sql`
    select line.index, found.* from ${unnest('line', [...ids.entries()], {
      index: ['int', ([index]) => index],
      id: ['uuid', ([, id]) => idDigits(id)],
    })}, lateral (select ${bookedPayout} from ${transfers} where t.id = line.id and ${isAt(provider)} limit 1) found`)
  const matches = new Map(rows.map((row) => [row.index, row]))
  return ids.map((_, index) => matches.get(index))
}

/** A payout, with the pass in which each of its lines was last seen, and when each was booked, in epoch milliseconds. */
export type UnseenPayout = BookedPayout & { id: string } & Record<LineKind, number> &
  Record<`${LineKind}_at`, number | null>

const postedAt = (kind: string): SQL =>
  sql`(select date_part('epoch', min(posted_at)) * 1000 from ledger.journal where subject = sequence and kind = ${kind})`

/** Those of these transfers that are booked as paid or returned by this provider, and lack a line since `pass`. */
export function unseenAmong(
  db: Database,
  provider: ProviderId,
  sequences: number[],
  pass: number,
): Promise<UnseenPayout[]> {
  return db.execute<UnseenPayout>(sql`
    select found.* from (select unnest(${`{${sequences.join()}}`}::bigint[]) as wanted) given, lateral (
      select ${bookedPayout}, t.id, ${passSeenSql('paid')} as paid, ${passSeenSql('returned')} as returned,
        ${postedAt('payout')} as paid_at, ${postedAt('return')} as returned_at
      from ${transfers}
      where sequence = wanted and ${isAt(provider)} and p.status in ('completed', 'returned')
        and (${passSeenSql('paid')} < ${pass} or p.payout = 'returned' and ${passSeenSql('returned')} < ${pass})
      limit 1
    ) found`)
}

/** Those of these transfers that this provider was asked to pay, and that have ended. */
export async function endedAmong(db: Database, provider: ProviderId, sequences: number[]): Promise<number[]> {
  const rows = await db.execute<{ sequence: string }>(sql`
    select sequence from ${transfers}
    where sequence = ${anyOf(sequences, 'bigint')} and ${isAt(provider)} and p.payout <> 'unsent'
      and p.status in ('completed', 'returned', 'compensated') order by sequence`)
  return rows.map(({ sequence }) => Number(sequence))
}

/**
 * The transfers that ended in the next events after `position`, and the last of those events.
 * It stops at the first event that is later than `until`, and gives undefined if that leaves none.
 */
export async function endedAfter(
  db: Database,
  { position, until, limit }: { position: number; until: Date; limit: number },
): Promise<{ position: number; sequences: number[] } | undefined> {
  const [page] = await db.execute<{ position: string | null; sequences: number[] | null }>(sql`
    with next as materialized (${eventsAfterSql(position)} limit ${limit})
    select max(position) as position,
      json_agg(sequence) filter (where status in ('completed', 'returned', 'compensated')) as sequences
    from next where (position >= (select min(position) from next where at > ${until.toISOString()})) is not true`)
  return page?.position ? { position: Number(page.position), sequences: [...new Set(page.sequences)] } : undefined
}

/** A transfer that a line without a key could be paying: one that was submitted, and is refunded or still open. */
export type Unpaid = { id: string; receive: string; currency: Currency; partner: string; attempt: number } & {
  created_ms: number
  is_open: boolean
}

/** Those of these amounts that were accepted in a span, newest first. */
export function unpaidOfAmounts(
  db: Database,
  provider: ProviderId,
  amounts: string[],
  span: Required<Span>,
): Promise<Unpaid[]> {
  return db.execute<Unpaid>(sql`
    select t.id, t.receive, t.receive_currency as currency, t.partner, p.status in ('processing', 'in_review') as is_open,
      round(date_part('epoch', t.created_at) * 1000) as created_ms,
      (select max(number) from gateway.attempt where sequence = p.sequence) as attempt
    from gateway.progress p, lateral (select * from gateway.transfer where sequence = p.sequence limit 1) t
    where p.status <> 'completed' and p.status in ('processing', 'in_review', 'compensating', 'compensation_failed', 'compensated', 'rejected')
      and p.sequence between ${firstKeyFrom(transferLog, span.from)} and ${lastKeyUntil(transferLog, span.until)}
      and p.payout not in ('unsent', 'paid', 'returned') and t.receive = ${anyOf(amounts, 'bigint')} and ${isAt(provider)}
    order by p.sequence desc`)
}
