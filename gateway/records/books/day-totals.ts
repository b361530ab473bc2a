import { type SQL, sql } from 'drizzle-orm'
import { bigint, date, integer, numeric, primaryKey, text } from 'drizzle-orm/pg-core'
import { type Currency, closedUntil, type Money, money } from '../../../ledger/index.ts'
import type { RailName } from '../../../rails/index.ts'
import { dayMs, dayOf, type Span, shifted, startOfDay } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import { gasSpent } from '../chart.ts'
import { journalLog } from '../history/logs.ts'
import { firstKeyFrom, lastKeyUntil } from '../history/time-blocks.ts'
import { gateway } from '../schema.ts'

// The ledger added up by day, so that a report reads days and not journals. It leaves out customers' own accounts.

/** With no `rail`, all that a day posted to an account. With one, the part of that which the rail's transfers caused. */
export const dayTotals = gateway.table(
  'day_total',
  {
    day: date().notNull(),
    account: integer().notNull(),
    rail: text().notNull(),
    amount: numeric({ mode: 'bigint' }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.day, table.account, table.rail] })],
)

/** The first and last of each day's journals that are in the totals. */
export const dayJournals = gateway.table('day_span', {
  day: date().primaryKey(),
  firstJournal: bigint('first_journal', { mode: 'number' }).notNull(),
  lastJournal: bigint('last_journal', { mode: 'number' }).notNull(),
})

const noEnd = Number.MAX_SAFE_INTEGER

const firstUncounted = sql`(${journalLog.watermark} + 1)`

/** Narrows the journals of whole days to those of a span within them, and a few others. */
const firstIn = ({ from }: Span, first: SQL): SQL =>
  from ? sql`greatest(${first}, ${firstKeyFrom(journalLog, from)})` : first
const lastIn = ({ until }: Span, last: SQL): SQL =>
  until ? sql`least(${last}, ${lastKeyUntil(journalLog, until)})` : last

const postedOn = sql`(posted_at at time zone 'UTC')::date`

/** `offset 0` makes Postgres read one range of the index for each account. It may otherwise read the whole index. */
const movementsIn = (first: SQL, end: SQL): SQL => sql`
  select posted_at, account.id as account, '' as rail, amount from ledger.account, lateral (
    select * from ledger.movement where account = account.id and first_journal >= ${first} and first_journal < ${end}
    offset 0
  ) movement where account.kind <> 'customer'`

/** A transfer's fees and losses are in its own journals. Its gas is its share of its settlement's. */
const causedByRailsIn = (first: SQL, end: SQL): SQL => sql`
  select * from (
    select posted_at, unnest(accounts) as account, rail, unnest(amounts) as amount from (
      select posted_at, accounts, amounts, (select rail::text from gateway.transfer where sequence = subject) as rail
      from ledger.journal
      where id >= ${first} and id < ${end} and subject is not null and kind not in ('swap', 'settle', 'payout') offset 0
    ) journal
  ) line
  where account = any(array(select id from ledger.account where kind = 'house' and name ~ '^(revenue|expenses):'))
  union all
  select posted_at, movement.account, share.rail::text, share.gas_share_wei
  from ledger.movement, lateral (
    select transfer.rail, gas_share_wei from ledger.journal
    join gateway.settlement on tx_hash = memo and fee_journal = journal.id
    join gateway.progress on sequence = any(sequences) and progress.settlement = settlement.id
    join gateway.transfer using (sequence)
    where journal.id between first_journal and last_journal and gas_share_wei > 0 offset 0
  ) share
  where movement.account = (select id from ledger.account where name = ${gasSpent} and currency = 'ETH')
    and first_journal >= ${first} and first_journal < ${end}`

const postingsIn = (first: SQL, end: SQL, { byRail }: { byRail: boolean }): SQL =>
  byRail ? sql`${movementsIn(first, end)} union all ${causedByRailsIn(first, end)}` : movementsIn(first, end)

/** Adds the journals from `firstId` up to `endId`, which must be the next ones past the watermark. */
export async function addDayTotals(tx: Database, firstId: number, endId: number): Promise<void> {
  const [first, end] = [sql`${firstId}::bigint`, sql`${endId}::bigint`]
  await tx.execute(sql`
    insert into gateway.day_total as kept (day, account, rail, amount)
    select ${postedOn}, account, rail, sum(amount) from (${postingsIn(first, end, { byRail: true })}) posting
    where rail is not null group by 1, 2, 3
    on conflict (day, account, rail) do update set amount = kept.amount + excluded.amount`)
  await tx.execute(sql`
    insert into gateway.day_span (day, first_journal, last_journal)
    select ${postedOn}, min(id), max(id) from ledger.journal where id >= ${first} and id < ${end} group by 1
    on conflict (day) do update set last_journal = excluded.last_journal`)
}

/** What was posted to an account, debits positive. A total with a `rail` is a part of the account's total that has none. */
export interface Total {
  account: string
  rail: RailName | null
  amount: Money
}

const boundsOf = ({ from, until }: Span): [string, string] => [
  from?.toISOString() ?? '-infinity',
  until?.toISOString() ?? 'infinity',
]

/** What was posted in a span. Whole days come from the totals, and the rest from the ledger, in one snapshot. */
export async function totalsIn(db: Database, span: Span, options = { byRail: false }): Promise<Total[]> {
  const [from, until] = boundsOf(span).map((bound) => sql`${bound}::text::timestamptz`)
  const [firstDay, endDay] = boundsOf({
    from: span.from && startOfDay(shifted(span.from, dayMs - 1)),
    until: span.until && startOfDay(span.until),
  })
  const isInSpan = sql`posted_at >= ${from} and posted_at < ${until}`
  const partDays = [span.from, span.until].flatMap((end) => (end && end > startOfDay(end) ? dayOf(end) : []))
  const parts = [...new Set(partDays)].map((day) => {
    const of = (column: SQL): SQL => sql`(select ${column} from gateway.day_span where day = ${day}::text::date)`
    const postings = postingsIn(
      of(firstIn(span, sql`first_journal`)),
      of(sql`${lastIn(span, sql`last_journal`)} + 1`),
      options,
    )
    return sql`select account, rail, amount from (${postings}) part where ${isInSpan} and ${postedOn} = ${day}::text::date`
  })
  const counted = sql`
    select account, rail, amount from gateway.day_total
    where day >= ${firstDay}::text::date and day < ${endDay}::text::date and (rail = '' or ${options.byRail})`
  const uncounted = sql`
    select account, rail, amount from (${postingsIn(firstUncounted, sql`${noEnd}::bigint`, options)}) tail
    where ${isInSpan}`

  const rows = await db.execute<{ name: string; currency: Currency; rail: RailName | ''; amount: string }>(sql`
    select name, currency, rail, total.amount from (
      select account as id, rail, sum(amount) as amount
      from (${sql.join([counted, uncounted, ...parts], sql` union all `)}) posting group by 1, 2
    ) total join ledger.account using (id)
    where total.amount <> 0 and rail is not null order by name collate "C", currency, rail`)
  return rows.map(({ name, currency, rail, amount }) => ({
    account: name,
    rail: rail || null,
    amount: money(BigInt(amount), currency),
  }))
}

export const amountsOf = (totals: Total[], ...accounts: string[]): Money[] =>
  totals.filter(({ account }) => accounts.includes(account)).map(({ amount }) => amount)

export interface JournalRange {
  first: number
  last: number
}

/** Ranges of ids, in order, that hold every journal of a span, and few others. */
export async function journalRangesOf(db: Database, span: Span): Promise<JournalRange[]> {
  const [firstDay, lastDay] = boundsOf(span)
  const rows = await db.execute<{ first: string | null; last: string | null }>(sql`
    select ${firstIn(span, sql`min(first_journal)`)} as first, ${lastIn(span, sql`max(last_journal)`)} as last
    from gateway.day_span where day between ${firstDay}::text::date and ${lastDay}::text::date having count(*) > 0
    union all select ${firstUncounted}, max(id) from ledger.journal order by first`)
  return rows.flatMap(({ first, last }) => (first && last ? { first: Number(first), last: Number(last) } : []))
}

/** The day of the first journal. */
export async function firstDayOfBooks(db: Database): Promise<Date | undefined> {
  const [row] = await db.execute<{ day: string }>(
    sql`
      select least(${postedOn}, (select min(day) from gateway.day_span))::text as day from ledger.journal order by id limit 1`,
  )
  return row && new Date(row.day)
}

/** The first day that an adjustment can be dated. */
export const openSince = async (db: Database): Promise<Date | undefined> =>
  (await closedUntil(db)) ?? firstDayOfBooks(db)
