// A payment may take several transfers: the first, and each that tries it again after the last has failed.
import { type SQL, sql } from 'drizzle-orm'
import { bigint, index } from 'drizzle-orm/pg-core'
import { anyOf, unnest } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { idColumn, idDigits, idFromUuid } from '../../platform/ids.ts'
import { gateway } from '../schema.ts'

export const retries = gateway.table(
  'retry',
  {
    transferId: idColumn('tr')('transfer_id').primaryKey(),
    /** The sequence of the payment's first transfer. */
    first: bigint({ mode: 'number' }).notNull(),
  },
  (table) => [index().on(table.first)],
)

export async function insertRetries(tx: Database, rows: (typeof retries.$inferInsert)[]): Promise<void> {
  if (rows.length === 0) return
  await tx.execute(sql`
    insert into gateway.retry (transfer_id, first) select id, first from ${unnest('given', rows, {
      id: ['uuid', ({ transferId }) => idDigits(transferId)],
      first: ['bigint', ({ first }) => first],
    })}`)
}

/**
 * For progress `p`: the sender has the money back, and the recipient neither has it nor can get it.
 * A refund on an operator's word is not enough, because the provider may still pay. Nor is one that is blocked.
 */
export const isSurelyUnpaid = sql.raw(`(
  p.status in ('rejected', 'compensated', 'returned')
  and p.payout::text in ('unsent', 'failed', 'rejected', 'recalled', 'returned')
  and (p.details ? 'isBlocked') is not true)`)

/**
 * An external id that more transfers share, in all or from one sender after the first, is taken for a label and not for
 * one payment.
 */
export const [sharersMax, laterSharersMax] = [10_000, 100]
/** A sum is split into at most this many transfers, which follow each other. One that needs more is likely a slip. */
export const partsMax = 10

/** The sequences of a transfer and of the retries that start from it. */
export const triesOf = (first: SQL): SQL => sql`
  select ${first} as try
  union all select (select sequence from gateway.transfer where id = transfer_id) from gateway.retry where retry.first = ${first}`

/**
 * True in the middle of a large batch whose rows all have one external id. It spares each such row from reading all the
 * others.
 */
const isAmidLabel = sql`exists (
  select from gateway.transfer where sequence in (root.sequence - ${laterSharersMax}::int, root.sequence + ${laterSharersMax}::int)
    and (created_at, account, external_id) is not distinct from (root.created_at, root.account, root.external_id))`
const sharers = sql`(
  select * from (select * from gateway.transfer where external_id = root.external_id limit ${sharersMax}) sharer
  where account = root.account and sequence > root.sequence and not ${isAmidLabel} limit ${laterSharersMax})`
const isRootsRecipient = (recipient: SQL): SQL =>
  sql`${recipient} -> 'account' = root.recipient -> 'account' or lower(${recipient} ->> 'name') = lower(root.recipient ->> 'name')
    or ${recipient} ->> 'savedId' = root.recipient ->> 'savedId'`
const hasFailed = (tries: SQL): SQL =>
  sql`not exists (select from gateway.progress p where p.sequence = any(array(${tries})) and not ${isSurelyUnpaid})`

/**
 * The transfers that repeat the payment of `root` without being its retries. They were sent later by the same sender,
 * with its external id, its amount, its recipient's name, account or id, and no other reference. The parts of a split sum
 * look alike in all of that, so their own retries are left out, and each earlier part that is unpaid is paired with one
 * of the rest.
 */
const sentAgain = sql`
  select later.sequence from ${sharers} later left join lateral (
    select created_at, recipient from gateway.transfer
    where sequence = (select first from gateway.retry where transfer_id = later.id) limit 1
  ) origin on true
  where rail = root.rail and (send = root.send or receive = root.receive) and (reference <> root.reference) is not true
    and later.created_at <> root.created_at and origin.created_at is distinct from root.created_at
    and (${isRootsRecipient(sql`later.recipient`)} or ${isRootsRecipient(sql`origin.recipient`)})
  order by ${hasFailed(triesOf(sql`later.sequence`))}, sequence
  offset (
    select count(*) from gateway.transfer part
    where root.external_id is not null and sequence > root.sequence - ${partsMax}::int and sequence < root.sequence
      and (created_at, recipient, receive, external_id) = (root.created_at, root.recipient, root.receive, root.external_id)
      and ${hasFailed(triesOf(sql`part.sequence`))})`

/** For each `given.sequence`: its payment's first transfer `root`, and the progress `latest` that says how it stands. */
const lineageOf = (given: SQL): SQL => sql`
  (${given}) given(sequence), lateral (
    select * from gateway.transfer where sequence = coalesce((
      select first from gateway.retry where transfer_id = (select id from gateway.transfer where sequence = given.sequence)
    ), given.sequence) limit 1
  ) root, lateral (
    select sequence, status, details, case when payout = 'paid' then true when ${isSurelyUnpaid} then false end as is_paid
    from gateway.progress p where sequence = any(array(
      select try from (select root.sequence union all (${sentAgain})) sent, lateral (${triesOf(sql`sent.sequence`)}) tries))
    order by ${isSurelyUnpaid}, payout <> 'paid', sequence <> given.sequence and not ${isSurelyUnpaid},
      case when ${isSurelyUnpaid} then -sequence else sequence end
    limit 1
  ) latest`

export const stopKinds = ['cancelled', 'rejected'] as const
export type StoppedBy = (typeof stopKinds)[number]

export interface Lineage {
  first: { sequence: number; id: string }
  /**
   * The transfer from which the id of a further try is derived: the first, or its newest retry. That id therefore does
   * not depend on what else was sent.
   */
  last: number
  /** The transfer that paid it, or else one that still may, or else the last that failed. */
  latest: { sequence: number; id: string }
  /** Whether the recipient has the money. Null while it is on its way, or blocked, or nobody knows. */
  isPaid: boolean | null
  /** Set if the latest was stopped on purpose: by a cancel, or by compliance. */
  stoppedBy: StoppedBy | null
  /** The latest was not paid, and its sender does not have the money back either. */
  isBlocked: boolean
}

type Row = Record<'sequence' | 'first' | 'first_id' | 'last' | 'latest' | 'latest_id', string> & {
  is_paid: boolean | null
  stopped_by: StoppedBy | null
  is_blocked: boolean | null
}

/** How the payment of each of these transfers stands. */
export async function readLineages(db: Database, sequences: number[]): Promise<Map<number, Lineage>> {
  if (sequences.length === 0) return new Map()
  const rows = await db.execute<Row>(sql`
    select given.sequence, root.sequence as first, root.id as first_id, latest.sequence as latest, is_paid,
      (select max(try) from (${triesOf(sql`root.sequence`)}) tries) as last, latest_id,
      case when status = 'rejected' or details ? 'isRejected' or status = 'compensated' and exists (
          select from gateway."case" where transfer_id = latest_id and kind = 'review'
            and (decisions @> '[{"decision": "reject"}]' or decisions @> '[{"decision": "block"}]')
        ) then 'rejected'
        when status = 'compensated' and (details ? 'cancel' or details #>> '{failure,code}' = 'cancelled') then 'cancelled'
      end as stopped_by, details ? 'blockedAmount' as is_blocked
    from ${lineageOf(sql`select sequence from gateway.transfer where sequence = ${anyOf(sequences, 'bigint')}`)},
      lateral (select id as latest_id from gateway.transfer where sequence = latest.sequence limit 1) named`)
  return new Map(
    rows.map((row) => [
      Number(row.sequence),
      {
        first: { sequence: Number(row.first), id: idFromUuid('tr', row.first_id) },
        last: Number(row.last),
        latest: { sequence: Number(row.latest), id: idFromUuid('tr', row.latest_id) },
        isPaid: row.is_paid,
        stoppedBy: row.stopped_by,
        isBlocked: row.is_blocked === true,
      },
    ]),
  )
}

/** Of a batch's transfers that failed: how many have been paid since, late or by another, and how many another may pay. */
export interface Retried {
  paid: number
  open: number
}

export async function countRetried(
  db: Database,
  { firstSequence, size }: { firstSequence: number; size: number },
): Promise<Retried> {
  const failed = sql`
    select sequence from gateway.progress where status <> 'completed' and status in ('rejected', 'compensated', 'returned')
      and sequence >= ${firstSequence} and sequence < ${firstSequence + size}`
  const [row] = await db.execute<Record<keyof Retried, number>>(sql`
    select count(*) filter (where is_paid)::int as paid, count(*) filter (where is_paid is null)::int as open
    from ${lineageOf(failed)} where is_paid or latest.sequence <> given.sequence`)
  return row as Retried
}
