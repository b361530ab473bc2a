import { type SQL, sql } from 'drizzle-orm'
import { bigint, date, integer, numeric, primaryKey, timestamp } from 'drizzle-orm/pg-core'
import type { Database } from '../../platform/database.ts'
import { eventLog, isPastWatermark, transferLog } from '../history/logs.ts'
import { gateway } from '../schema.ts'
import { transferStatus } from './schema.ts'
import type { Status } from './transfer.ts'

/** These statuses are final, so a transfer that reaches one can be counted by that one event. */
export const unpaidStatuses: readonly Status[] = ['rejected', 'compensated', 'returned']

/** The transfers that were accepted in a minute. `usdc` leaves out those that ended unpaid. */
export const minuteTotals = gateway.table('minute_total', {
  minute: timestamp({ withTimezone: true }).primaryKey(),
  accepted: bigint({ mode: 'number' }).notNull(),
  rejected: bigint({ mode: 'number' }).notNull(),
  refunded: bigint({ mode: 'number' }).notNull(),
  usdc: numeric({ mode: 'bigint' }).notNull(),
})

/** What an account sent on a day, in UTC, less what was rejected or compensated. Days that nothing can ask for are deleted. */
export const accountDays = gateway.table(
  'account_day',
  { day: date().notNull(), account: integer().notNull(), sent: numeric({ mode: 'bigint' }).notNull() },
  (table) => [primaryKey({ columns: [table.day, table.account] })],
)

/** Finds an account's few unpaid transfers among its many, and among everyone else's. */
export const unpaidTransfers = gateway.table(
  'unpaid_transfer',
  { account: integer().notNull(), status: transferStatus().notNull(), sequence: bigint({ mode: 'number' }).notNull() },
  (table) => [primaryKey({ columns: [table.account, table.status, table.sequence] })],
)

const endingsAmong = (events: SQL): SQL => sql`
  select t.*, status from (
    select unnest(earlier || sequence) as sequence, status from gateway.event where ${events} and status in ${unpaidStatuses}
  ) e, lateral (select sequence, account, created_at, send, usdc from gateway.transfer where sequence = e.sequence limit 1) t`

/** A row for each of these transfers, with no `status`, and one for each of these events that ended a transfer unpaid. */
const changesAmong = (transfers: SQL, events: SQL): SQL => sql`
  select sequence, account, created_at, send, usdc, null::gateway.transfer_status as status
  from gateway.transfer where ${transfers}
  union all ${endingsAmong(events)}`

const byMinute = (changes: SQL): SQL => sql`
  select date_bin('1 minute', created_at, 'epoch') as minute, count(*) filter (where status is null) as accepted,
    count(*) filter (where status = 'rejected') as rejected, count(*) filter (where status <> 'rejected') as refunded,
    sum(case when status is null then usdc else -usdc end) as usdc
  from (${changes}) change group by 1`

export const createdOn = sql`(created_at at time zone 'UTC')::date`

const byAccountDay = (changes: SQL): SQL => sql`
  select ${createdOn} as day, account, sum(case when status is null then send else -send end) as sent
  from (${changes}) change where status is distinct from 'returned' group by 1, 2`

export async function addSums(tx: Database, transfers: SQL, events: SQL): Promise<void> {
  const changes = sql`select * from changes`
  await tx.execute(sql`
    with changes as materialized (${changesAmong(transfers, events)}), minutes as (
      insert into gateway.minute_total as kept (minute, accepted, rejected, refunded, usdc) ${byMinute(changes)}
      on conflict (minute) do update set accepted = kept.accepted + excluded.accepted, usdc = kept.usdc + excluded.usdc,
        rejected = kept.rejected + excluded.rejected, refunded = kept.refunded + excluded.refunded
    ), days as (
      insert into gateway.account_day as kept (day, account, sent) ${byAccountDay(changes)}
      on conflict (day, account) do update set sent = kept.sent + excluded.sent
    )
    insert into gateway.unpaid_transfer (account, status, sequence)
    select account, status, sequence from changes where status is not null`)
}

const unsummed = changesAmong(isPastWatermark(transferLog), isPastWatermark(eventLog))

// Each of these is a table above, brought up to this moment. A key may have two rows, which add up.
export const minuteTotalsNow = sql`(
  select minute, accepted, rejected, refunded, usdc from gateway.minute_total union all ${byMinute(unsummed)})`
export const accountDaysNow = sql`(
  select day, account, sent from gateway.account_day union all ${byAccountDay(unsummed)})`
export const unsummedEndings = sql`(${endingsAmong(isPastWatermark(eventLog))})`

/** Keeps every day from that of the oldest open transfer, because screening it again would need its day's total. */
export async function deleteAccountDays(db: Database, before: Date): Promise<void> {
  await db.execute(sql`
    delete from gateway.account_day where day < least(${before.toISOString()}::text::date, (
      select min((select ${createdOn} from gateway.transfer t where t.sequence = p.sequence))
      from gateway.progress p where status <> 'completed' and status in ('processing', 'in_review')))`)
}
