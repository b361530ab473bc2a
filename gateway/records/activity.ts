// What the watch for suspicious activity keeps of recent transfers. A task fills it afterwards, so it costs a transfer nothing.
import { crc32 } from 'node:zlib'
import { and, eq, gte, lt, or, sql } from 'drizzle-orm'
import { bigint, boolean, index, integer, smallint, timestamp } from 'drizzle-orm/pg-core'
import { anyOf, unnest } from '../../ledger/index.ts'
import type { RailName } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import { idFromUuid } from '../platform/ids.ts'
import { type DayTotal, type NearLimitSums, transfersInFindingMax } from '../screening/activity.ts'
import { type Case, cases } from './cases.ts'
import { lastKeyOf, transferLog } from './history/logs.ts'
import { firstKeyFrom } from './history/time-blocks.ts'
import { gateway } from './schema.ts'
import { accountDaysNow } from './transfers/sums.ts'
import type { Recipient } from './transfers/transfer.ts'

/** One row, with the last transfer that has been watched. */
export const watchMark = gateway.table('watch_mark', {
  only: boolean().primaryKey().default(true),
  sequence: bigint({ mode: 'number' }).notNull(),
})

/** Rows are deleted once they are older than the window. */
export const watchedTransfers = gateway.table(
  'watched_transfer',
  {
    sequence: bigint({ mode: 'number' }).primaryKey(),
    createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
    /** Zero for a retry, whose money has been counted once. */
    sent: bigint({ mode: 'bigint' }).notNull(),
    account: integer().notNull(),
    bucket: integer().notNull(),
    nameHash: smallint('name_hash').notNull(),
    isNearLimit: boolean('is_near_limit').notNull(),
  },
  (table) => [index().on(table.account, table.sequence), index().on(table.bucket, table.sequence)],
)

export type Watched = typeof watchedTransfers.$inferSelect

/** Twenty bits find an account's few transfers, and are too few to say whose account it is, so no erasure needs them. */
export const bucketOf = (payee: string): number => crc32(payee) >>> 12

/** Ten bits tell nearly every name from the one before it, and are as far from saying whose it is. */
export const nameHashOf = (name: string): number => crc32(name) & 1023

export async function hasUnwatched(db: Database): Promise<boolean> {
  return (await db.execute(sql`select from gateway.watch_mark where sequence < ${lastKeyOf(transferLog)}`)).length > 0
}

export interface Payment {
  sequence: number
  id: string
  account: number
  rail: RailName
  recipient: Recipient
  createdAt: Date
  send: bigint
  receive: bigint
  batchId: string | null
  isRetry: boolean
}

type PaymentRow = Pick<Payment, 'id' | 'account' | 'rail' | 'recipient' | 'batchId' | 'isRetry'> &
  Record<'sequence' | 'at' | 'send' | 'receive', string>

const paymentColumns = sql.raw(`
  t.sequence, t.id, t.account, t.rail, t.recipient, to_json(t.created_at) as at, t.send, t.receive,
  t.batch_id as "batchId", (select true from gateway.retry where transfer_id = t.id) is not null as "isRetry"`)

const paymentFromRow = ({ at, ...row }: PaymentRow): Payment => ({
  ...row,
  sequence: Number(row.sequence),
  id: idFromUuid('tr', row.id),
  createdAt: new Date(at),
  send: BigInt(row.send),
  receive: BigInt(row.receive),
})

/**
 * Moves the watermark over the next transfers, and gives them. Transfers commit in order, so none can appear behind it.
 * It skips those that are surely older than `since`, and nobody else moves it until `tx` ends.
 */
export async function takeUnwatched(tx: Database, since: Date, limit: number): Promise<Payment[]> {
  const [mark] = await tx.select().from(watchMark).for('update')
  const first = sql`greatest(${(mark?.sequence ?? 0) + 1}, least(${firstKeyFrom(transferLog, since)}, ${lastKeyOf(transferLog)}))`
  const rows = await tx.execute<PaymentRow>(sql`
    select ${paymentColumns} from gateway.transfer t where sequence >= (select ${first}) order by sequence limit ${limit}`)
  // The first few rows of a payroll say little of the rest, so a batch that would be cut short begins the next pass.
  const cut = rows.length === limit ? rows.at(-1)?.batchId : null
  const taken = cut && cut !== rows[0]?.batchId ? rows.filter(({ batchId }) => batchId !== cut) : rows
  const last = taken.at(-1)
  if (last) await tx.update(watchMark).set({ sequence: Number(last.sequence) })
  return taken.map(paymentFromRow)
}

export async function keepWatched(tx: Database, rows: Watched[], since: Date): Promise<void> {
  await tx
    .delete(watchedTransfers)
    .where(lt(watchedTransfers.sequence, sql`(select ${firstKeyFrom(transferLog, since)})`))
  await tx.execute(sql`
    insert into gateway.watched_transfer (sequence, created_at, sent, account, bucket, name_hash, is_near_limit)
    select sequence, at::timestamptz, sent, account, bucket, name_hash, near = 1 from ${unnest('given', rows, {
      sequence: ['bigint', (row) => row.sequence],
      at: ['text', (row) => row.createdAt.toISOString()],
      sent: ['bigint', (row) => row.sent],
      account: ['int', (row) => row.account],
      bucket: ['int', (row) => row.bucket],
      name_hash: ['int', (row) => row.nameHash],
      near: ['int', (row) => Number(row.isNearLimit)],
    })}`)
}

/** However busy an account or a sender is, only this many of its latest transfers are read. */
const [toAccountMax, fromSenderMax] = [200, 20_000]

/**
 * The latest transfers in the buckets that have at least `countMin`, newest first. Only a bucket in which a transfer
 * from the sequence `first` on has another name than the one before it is read, so a regular payee costs one look.
 */
export async function paymentsInBuckets(
  db: Database,
  first: number,
  since: Date,
  countMin: number,
): Promise<Payment[]> {
  const rows = await db.execute<PaymentRow>(sql`
    select ${paymentColumns} from (
      select distinct bucket as wanted from gateway.watched_transfer fresh where sequence >= ${first} and name_hash <> (
        select name_hash from gateway.watched_transfer where bucket = any(array[fresh.bucket]) and sequence < fresh.sequence
        order by bucket desc, sequence desc limit 1)
    ) renamed, lateral (
      select sequence, count(*) over () from (
        select sequence, created_at from gateway.watched_transfer where bucket = any(array[wanted])
        order by bucket desc, sequence desc limit ${toAccountMax}
      ) latest where created_at >= ${since.toISOString()}
    ) w, lateral (select * from gateway.transfer where sequence = w.sequence and w.count >= ${countMin} limit 1) t
    order by t.sequence desc`)
  return rows.map(paymentFromRow)
}

/** What each sender has sent just under a limit since the sequence `after`, with the newest of those transfers. */
export async function nearLimitSums(
  db: Database,
  senders: { account: number; after: number }[],
  since: Date,
): Promise<(NearLimitSums & { account: number; ids: string[] })[]> {
  if (senders.length === 0) return []
  const rows = await db.execute<{ account: number; count: number; sent: string; total: string; ids: string[] }>(sql`
    select sender as account, count, sent, total, to_json(array(
      select (select id from gateway.transfer where sequence = near) from unnest(sequences[:${transfersInFindingMax}::int]) near
    )) as ids
    from ${unnest('given', senders, { sender: ['int', (each) => each.account], after: ['bigint', (each) => each.after] })}, lateral (
      select count(*) filter (where is_near_limit)::int, coalesce(sum(sent) filter (where is_near_limit), 0) as sent,
        coalesce(sum(sent), 0) as total, array_agg(sequence order by sequence desc) filter (where is_near_limit) as sequences
      from (
        select * from gateway.watched_transfer where account = any(array[sender]) and sequence > after
        order by account desc, sequence desc limit ${fromSenderMax}
      ) latest where created_at >= ${since.toISOString()}
    ) sums`)
  return rows.map((row) => ({
    ...row,
    sent: BigInt(row.sent),
    total: BigInt(row.total),
    ids: row.ids.map((id) => idFromUuid('tr', id)),
  }))
}

/** What these senders sent on each of these days, oldest first, by account. */
export async function readDayTotals(
  db: Database,
  accounts: number[],
  days: string[],
): Promise<Map<number, DayTotal[]>> {
  const totals = new Map<number, DayTotal[]>()
  if (accounts.length === 0) return totals
  const rows = await db.execute<{ account: number; day: string; sent: string }>(sql`
    select account, day::text, sum(sent) as sent from ${accountDaysNow} totals
    where account = ${anyOf(accounts, 'int')} and day = any(${`{${days}}`}::text::date[]) group by 1, 2 order by 2`)
  for (const { account, day, sent } of rows)
    totals.set(account, [...(totals.get(account) ?? []), { day, sent: BigInt(sent) }])
  return totals
}

/** The ids of a sender's newest transfers of these days. */
export async function latestOnDays(db: Database, account: number, days: string[]): Promise<string[]> {
  const rows = await db.execute<{ id: string }>(sql`
    select (select id from gateway.transfer where sequence = latest.sequence) from (
      select * from gateway.watched_transfer where account = any(array[${account}::int])
      order by account desc, sequence desc limit ${fromSenderMax}
    ) latest where (created_at at time zone 'UTC')::date = any(${`{${days}}`}::text::date[])
    order by sequence desc limit ${transfersInFindingMax}`)
  return rows.map(({ id }) => idFromUuid('tr', id))
}

/** These senders' open cases, and those decided since then. A decision that races with this waits, or is seen. */
export const lockActivityCases = (tx: Database, accountIds: string[], since: Date): Promise<Case[]> =>
  tx
    .select()
    .from(cases)
    .where(
      and(
        sql`${cases.subject} = ${anyOf(accountIds, 'text')}`,
        eq(cases.kind, 'suspicious_activity'),
        or(eq(cases.status, 'open'), gte(cases.resolvedAt, since)),
      ),
    )
    .orderBy(cases.id)
    .for('update')
