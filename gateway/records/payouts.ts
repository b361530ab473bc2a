import { inArray, type SQL, sql } from 'drizzle-orm'
import { bigint, doublePrecision, uuid } from 'drizzle-orm/pg-core'
import { anyOf, unnest } from '../../ledger/index.ts'
import type { Span } from '../platform/calendar.ts'
import type { Database } from '../platform/database.ts'
import { idDigits } from '../platform/ids.ts'
import { transferLog } from './history/logs.ts'
import { firstKeyFrom, lastKeyUntil } from './history/time-blocks.ts'
import { type BreakerOutage, isAt, type ProviderId } from './providers.ts'
import { gateway } from './schema.ts'
import type { Transfer, WaitCause } from './transfers/transfer.ts'

/** Who is calling a provider about a payout. Any number of jobs may name a transfer, and only the lease's holder asks. */
export const payoutLeases = gateway.table('payout_lease', {
  sequence: bigint({ mode: 'number' }).primaryKey(),
  /** In epoch seconds on the database's clock. */
  expiresAt: doublePrecision('expires_at').notNull(),
  owner: uuid('holder').notNull(),
})

/** Payouts that were refunded on an operator's word. Their providers are still asked, in case they pay after all. */
export const abandonedPayouts = gateway.table('abandoned_payout', {
  sequence: bigint({ mode: 'number' }).primaryKey(),
  /** In epoch milliseconds on the gateway's clock, as is `askAt`. */
  since: bigint({ mode: 'number' }).notNull(),
  askAt: bigint('ask_at', { mode: 'number' }).notNull(),
})

/** A lease that its holder has not renewed for this long is free. */
export const leaseSeconds = 8

const leaseEnd = sql.raw(`date_part('epoch', now()) + ${leaseSeconds}`)

/** Leases those that are still as they were read, and that nobody else holds. */
export async function takeLeases(db: Database, owner: string, cohort: Transfer[]): Promise<Set<number>> {
  const sorted = cohort.toSorted((a, b) => a.sequence - b.sequence)
  const [row] = await db.execute<{ taken: number[] | null }>(sql`
    with taken as (
      insert into gateway.payout_lease as lease (sequence, expires_at, holder)
      select wanted.sequence, ${leaseEnd}, ${owner} from ${unnest('wanted', sorted, {
        sequence: ['bigint', (transfer) => transfer.sequence],
        revision: ['int', (transfer) => transfer.progress.revision],
      })}
      where revision = (select revision from gateway.progress where sequence = wanted.sequence)
        -- A conflict locks its row even if it changes nothing, and its owner's renewal would then pass that row over.
        -- Postgres hashes this list. It may run a "not exists" as a scan for each row, planned while there were no leases.
        and sequence not in (select sequence from gateway.payout_lease where expires_at >= date_part('epoch', now()))
      on conflict (sequence) do update set expires_at = excluded.expires_at, holder = excluded.holder
        where lease.expires_at < date_part('epoch', now())
      returning sequence
    )
    select json_agg(sequence) as taken from taken`)
  return new Set(row?.taken)
}

const heldBy = (owner: string, sequences: number[]): SQL =>
  sql`holder = ${owner} and sequence = ${anyOf(sequences, 'bigint')}`

/** A row that is locked is being released. */
export async function renewLeases(db: Database, owner: string, sequences: number[]): Promise<void> {
  await db.execute(sql`
    update gateway.payout_lease set expires_at = ${leaseEnd}
    where sequence = any(array(select sequence from gateway.payout_lease where ${heldBy(owner, sequences)} for update skip locked))`)
}

export async function releaseLeases(db: Database, owner: string, sequences: number[]): Promise<void> {
  if (sequences.length > 0) await db.execute(sql`delete from gateway.payout_lease where ${heldBy(owner, sequences)}`)
}

/** Has the provider asked about each of these at `askAt`. */
export async function watchAbandoned(tx: Database, sequences: number[], now: Date, askAt: number): Promise<void> {
  if (sequences.length === 0) return
  await tx
    .insert(abandonedPayouts)
    .values(sequences.map((sequence) => ({ sequence, since: now.getTime(), askAt })))
    .onConflictDoUpdate({ target: abandonedPayouts.sequence, set: { askAt } })
}

export async function forgetAbandoned(tx: Database, sequences: number[]): Promise<void> {
  if (sequences.length > 0) await tx.delete(abandonedPayouts).where(inArray(abandonedPayouts.sequence, sequences))
}

/** Gives those that are due, and puts each off by half its age. One that is older than `watchedForMs` is forgotten. */
export async function takeAbandonedDue(
  db: Database,
  now: Date,
  watchedForMs: number,
  limit: number,
): Promise<number[]> {
  const rows = await db.execute<{ sequence: string; since: string }>(sql`
    update gateway.abandoned_payout set ask_at = ${now.getTime()} + (${now.getTime()} - since) / 2
    where sequence in (select sequence from gateway.abandoned_payout where ask_at <= ${now.getTime()} order by ask_at limit ${limit})
    returning sequence, since`)
  await forgetAbandoned(
    db,
    rows.filter(({ since }) => now.getTime() - Number(since) > watchedForMs).map(({ sequence }) => Number(sequence)),
  )
  return rows.map(({ sequence }) => Number(sequence))
}

const sequencesIn = (rows: { sequence: string }[]): number[] => rows.map(({ sequence }) => Number(sequence))

/** The open transfers that wait for one of these causes, oldest first. */
export async function waitingFor(db: Database, causes: readonly WaitCause[]): Promise<number[]> {
  return sequencesIn(
    await db.execute<{ sequence: string }>(sql`
    select sequence from gateway.progress
    where status in ('processing', 'in_review') and details #>> '{retry,cause}' = ${anyOf([...causes], 'text')}
    order by sequence`),
  )
}

const waitCause = sql`coalesce(p.details #>> '{retry,cause}', '')`

export interface Candidate {
  sequence: number
  /** Nothing but the outage holds it back. Any other is still waiting out a back-off, or is on its way. */
  isReady: boolean
}

/**
 * The transfers that an outage keeps from their provider, the best canary first. One that was refused for something other
 * than float may be for a dead bank, and comes last. For a float the smallest is best, and a settled one costs nothing.
 */
export async function canaryCandidates(
  db: Database,
  outage: ProviderId & BreakerOutage,
  limit: number,
): Promise<Candidate[]> {
  const rows = await db.execute<{ sequence: string; is_ready: boolean }>(sql`
    select sequence, ${waitCause} in ('rail_down', 'float_low') as is_ready
    from gateway.progress p join gateway.transfer t using (sequence)
    where p.status = 'processing' and p.payout in ('unsent', 'failed', 'sending') and ${isAt(outage)}
      and t.receive >= ${outage.amountFrom ?? 0}::bigint and ${waitCause} not in ('frozen', 'paused', 'screening')
      and (p.details ?| array['cancel', 'verdict']) is not true
    order by is_ready desc,
      (select code is distinct from 'float_low' from gateway.attempt where sequence = p.sequence order by number desc limit 1) is true,
      ${outage.amountFrom ? sql`t.receive,` : sql``} p.step <> 'payout', random()
    limit ${limit}`)
  return rows.map((row) => ({ sequence: Number(row.sequence), isReady: row.is_ready }))
}

/** The payouts that wait for this provider's next file, oldest first. */
export async function waitingForFile(db: Database, provider: ProviderId, limit: number): Promise<number[]> {
  return sequencesIn(
    await db.execute<{ sequence: string }>(sql`
    select sequence from gateway.progress p join gateway.transfer t using (sequence)
    where p.status = 'processing' and ${waitCause} = 'next_file' and ${isAt(provider)} order by sequence limit ${limit}`),
  )
}

/** Those of these keys that name a transfer of this provider, and an attempt that has no receipt yet. */
export async function notKnownAsPaid<Key extends { transferId: string; attempt: number }>(
  db: Database,
  provider: ProviderId,
  keys: Key[],
): Promise<Key[]> {
  if (keys.length === 0) return []
  const rows = await db.execute<{ index: number }>(sql`
    select named.index from ${unnest('named', [...keys.entries()], {
      index: ['int', ([index]) => index],
      id: ['uuid', ([, key]) => idDigits(key.transferId)],
      number: ['int', ([, key]) => key.attempt],
    })}, lateral (select sequence from gateway.transfer t where t.id = named.id and ${isAt(provider)} limit 1) found
    where (select receipt from gateway.attempt a where a.sequence = found.sequence and a.number = named.number) is null`)
  return rows.map(({ index }) => keys[index] as Key)
}

/** The transfers of this provider that have these receipts. Receipts have no index, so it looks only at what was accepted since. */
export async function paidWithReceipts(
  db: Database,
  provider: ProviderId,
  receipts: string[],
  { from, until }: Required<Span>,
): Promise<number[]> {
  if (receipts.length === 0) return []
  return sequencesIn(
    await db.execute<{ sequence: string }>(sql`
    select sequence from gateway.progress p join gateway.transfer t using (sequence)
    where p.sequence between ${firstKeyFrom(transferLog, from)} and ${lastKeyUntil(transferLog, until)}
      and t.created_at >= ${from.toISOString()}
      and p.receipt = ${anyOf(receipts, 'text')}
      and ${isAt(provider)}`),
  )
}

export async function countStuckPayouts(db: Database, provider: string): Promise<number> {
  const [row] = await db.execute<{ count: number }>(sql`
    select count(*)::int from gateway."case"
    where kind = 'payout_stuck' and status = 'open' and evidence ->> 'provider' = ${provider}`)
  return row?.count ?? 0
}
