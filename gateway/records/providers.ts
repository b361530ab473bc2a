import { randomBytes } from 'node:crypto'
import { and, eq, inArray, type SQL, sql } from 'drizzle-orm'
import { bigint, doublePrecision, jsonb, primaryKey, text } from 'drizzle-orm/pg-core'
import { unnest } from '../../ledger/index.ts'
import type { RailName } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import type { Keyring } from '../platform/keyring.ts'
import { gateway } from './schema.ts'

export type OutageCause = 'unavailable' | 'unauthorized' | 'account_refused' | 'not_accepting' | 'float_low'

/** A provider's circuit breaker: closed with no `outage`, open with one, and half-open while that has a canary. */
export interface Breaker {
  failures?: FailureRun
  outage?: BreakerOutage
}

/** The failures since the provider last answered. Each list stops growing once it is long enough to decide on. */
export interface FailureRun {
  /** The transfers that have met one since the provider was last checked. */
  sequences: number[]
  /** How many payouts failed at their first submission, whose they were, and digests of the banks that they were for. */
  firstFailures: number
  senders: number[]
  banks: string[]
}

/** Times are in epoch milliseconds, and amounts in minor units. */
export interface BreakerOutage {
  cause: OutageCause
  since: number
  /** With `float_low`: smaller payouts go on. */
  amountFrom?: string
  /** With `float_low`: the largest payout that was refused. */
  refusedMax?: string
  /** The one transfer that is let through, to show whether the outage is over. */
  canary?: { sequence: number; since: number }
  canariesFailed: number
  nextCanaryAt: number
}

/** One provider on one rail. A provider that serves two rails can be down on either. */
export interface ProviderId {
  rail: RailName
  name: string
}

/** See `nameUnnamed`. */
export const unnamedProvider = ''

/** Every provider that was ever configured. */
export const providers = gateway.table(
  'provider',
  {
    rail: text().$type<RailName>().notNull(),
    name: text().notNull(),
    /** How far its statement has been read for returns and fees. */
    statementCursor: text('statement_cursor'),
    breaker: jsonb().$type<Breaker>().notNull().default({}),
    /** When it was last given a file's payouts, in epoch milliseconds on the gateway's clock. */
    filedAt: bigint('filed_at', { mode: 'number' }),
  },
  (table) => [primaryKey({ columns: [table.rail, table.name] })],
)

/** What a provider has once, however many rails it serves. */
export const providerAccounts = gateway.table('provider_account', {
  name: text().primaryKey(),
  /** Sealed by the keyring. */
  callbackSecret: text('callback_secret').notNull(),
  /** The next free slot under its rate limit, in epoch milliseconds on the database's clock. */
  nextRequestAt: doublePrecision('next_request_at').notNull().default(0),
})

/** The fees that have been booked, so that a statement may list one twice. */
export const providerFees = gateway.table(
  'provider_fee',
  { provider: text().notNull(), receipt: text().notNull() },
  (table) => [primaryKey({ columns: [table.provider, table.receipt] })],
)

/** Whether the transfer `t` is this provider's. */
export const isAt = ({ rail, name }: ProviderId): SQL => sql`t.rail = ${rail} and t.provider = ${name}`

const isProvider = ({ rail, name }: ProviderId): SQL | undefined =>
  and(eq(providers.rail, rail), eq(providers.name, name))

/** Records the providers that are new, and gives the secret of each one's callback path, by its name. */
export function registerProviders(db: Database, keyring: Keyring, given: ProviderId[]): Promise<Map<string, string>> {
  const names = [...new Set(given.map(({ name }) => name))]
  return db.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock('gateway.provider'::regclass::int, 0)`)
    for (const { rail } of await tx.select().from(providers).where(eq(providers.name, unnamedProvider))) {
      const first = given.find((each) => each.rail === rail)
      if (first) await nameUnnamed(tx, first)
    }
    await tx.insert(providers).values(given).onConflictDoNothing()
    await tx
      .insert(providerAccounts)
      .values(names.map((name) => ({ name, callbackSecret: keyring.seal(randomBytes(24).toString('hex'), name) })))
      .onConflictDoNothing()
    const accounts = await tx.select().from(providerAccounts).where(inArray(providerAccounts.name, names))
    return new Map(accounts.map(({ name, callbackSecret }) => [name, keyring.open(callbackSecret, name)]))
  })
}

/**
 * Release 0.1.0 stored no provider's name, and only the configuration knows it. So the migrations leave each of its rails
 * with an unnamed provider, and the first provider that is configured for that rail takes it over, with its transfers.
 */
async function nameUnnamed(tx: Database, { rail, name }: ProviderId): Promise<void> {
  const unnamed = { rail, name: unnamedProvider }
  await tx.update(providers).set({ name }).where(isProvider(unnamed))
  await tx.execute(sql`
    with named as (update gateway.transfer t set provider = ${name} where ${isAt(unnamed)} returning sequence)
    update gateway.attempt set provider = ${name} from named where attempt.sequence = named.sequence`)
}

export async function resealCallbackSecrets(db: Database, keyring: Keyring): Promise<void> {
  for (const { name, callbackSecret } of await db.select().from(providerAccounts)) {
    if (callbackSecret.startsWith(keyring.prefix)) continue
    const resealed = keyring.reseal(callbackSecret, name)
    await db.update(providerAccounts).set({ callbackSecret: resealed }).where(eq(providerAccounts.name, name))
  }
}

/** Reserves the provider's next slot for a request, across all processes, and gives how many milliseconds away it is. */
export async function takeRequestSlot(db: Database, name: string, intervalMs: number): Promise<number> {
  const [slot] = await db.execute<{ wait: number }>(sql`
    with clock as (select date_part('epoch', clock_timestamp()) * 1000 as now)
    update gateway.provider_account set next_request_at = greatest(next_request_at, now) + ${intervalMs}::float8
    from clock where name = ${name}
    returning next_request_at - ${intervalMs}::float8 - now as wait`)
  return slot?.wait ?? 0
}

export async function readStatementCursor(db: Database, provider: ProviderId): Promise<string | null> {
  return (await db.select().from(providers).where(isProvider(provider)))[0]?.statementCursor ?? null
}

export async function saveStatementCursor(tx: Database, provider: ProviderId, cursor: string | null): Promise<void> {
  await tx.update(providers).set({ statementCursor: cursor }).where(isProvider(provider))
}

/** Gives those of the receipts that had not been booked before. */
export async function claimFees(tx: Database, provider: string, receipts: string[]): Promise<Set<string>> {
  const claimed = await tx.execute<{ receipt: string }>(sql`
    insert into gateway.provider_fee (provider, receipt)
    select ${provider}, receipt from ${unnest('fee', receipts.toSorted(), { receipt: ['text', (receipt) => receipt] })}
    on conflict do nothing returning receipt`)
  return new Set(claimed.map(({ receipt }) => receipt))
}

export async function readBreaker(db: Database, provider: ProviderId): Promise<Breaker> {
  return (await db.select({ breaker: providers.breaker }).from(providers).where(isProvider(provider)))[0]?.breaker ?? {}
}

/** Lock it after transfers, and before accounts. */
export async function lockBreaker(tx: Database, provider: ProviderId): Promise<Breaker> {
  return (await tx.select().from(providers).where(isProvider(provider)).for('no key update'))[0]?.breaker ?? {}
}

export async function saveBreaker(tx: Database, provider: ProviderId, breaker: Breaker): Promise<void> {
  await tx.update(providers).set({ breaker }).where(isProvider(provider))
}

export async function isDownOnAnyRail(tx: Database, name: string): Promise<boolean> {
  // Without this lock, two of its rails that come up together would each see the other as still down.
  await tx.select().from(providerAccounts).where(eq(providerAccounts.name, name)).for('update')
  const isDown = sql`${providers.breaker} #>> '{outage,cause}' <> 'float_low'`
  return (await tx.$count(providers, and(eq(providers.name, name), isDown))) > 0
}

/** Takes the provider's next file, for all processes, unless the last was under `everyMs` ago. */
export async function claimFile(db: Database, provider: ProviderId, now: Date, everyMs: number): Promise<boolean> {
  const isDue = sql`coalesce(abs(${now.getTime()} - ${providers.filedAt}) >= ${Math.round(everyMs)}, true)`
  const { count } = await db
    .update(providers)
    .set({ filedAt: now.getTime() })
    .where(and(isProvider(provider), isDue))
  return count > 0
}
