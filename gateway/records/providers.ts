import { randomBytes } from 'node:crypto'
import { and, eq, gt, isNotNull, isNull, type SQL, sql } from 'drizzle-orm'
import { bigint, boolean, doublePrecision, integer, primaryKey, text, timestamp } from 'drizzle-orm/pg-core'
import { unnest } from '../../ledger/index.ts'
import type { RailName } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import type { Keyring } from '../platform/keyring.ts'
import { gateway } from './schema.ts'

export type OutageCause = 'unavailable' | 'unauthorized' | 'float_low' | 'account_refused'

/** One provider on one rail. A provider that serves two rails can be down on either. */
export interface ProviderId {
  rail: RailName
  name: string
}

/** Every provider that was ever configured. */
export const providers = gateway.table(
  'provider',
  {
    rail: text().$type<RailName>().notNull(),
    name: text().notNull(),
    /** The rail's first provider, which has the transfers that were stored without one. */
    isFirst: boolean('is_first').notNull(),
    /** How far its statement has been read for returns and fees. */
    statementCursor: text('statement_cursor'),
    /** How many payouts have met a failure since it last answered. */
    failures: integer().notNull().default(0),
    downSince: timestamp('down_since', { withTimezone: true }),
    downCause: text('down_cause').$type<OutageCause>(),
    /** The sequence of the transfer whose payout is to show whether the outage is over. */
    trial: bigint({ mode: 'number' }),
    trialSince: timestamp('trial_since', { withTimezone: true }),
  },
  (table) => [primaryKey({ columns: [table.rail, table.name] })],
)

/** What a provider has once, however many rails it serves. */
export const providerAccounts = gateway.table('provider_account', {
  name: text().primaryKey(),
  /** Sealed. */
  callbackSecret: text('callback_secret').notNull(),
  /** The next free turn under its rate limit, in epoch milliseconds on the database's clock. */
  nextRequestAt: doublePrecision('next_request_at').notNull().default(0),
})

/** The fees that have been booked, so that a statement may list one twice. */
export const providerFees = gateway.table(
  'provider_fee',
  { provider: text().notNull(), receipt: text().notNull() },
  (table) => [primaryKey({ columns: [table.provider, table.receipt] })],
)

/** The name of the provider of the transfer `t`. It is empty for an old transfer until its rail has been registered. */
export const providerOfTransferSql = `coalesce(t.provider, (select name from gateway.provider where rail = t.rail and is_first), '')`

const isProvider = ({ rail, name }: ProviderId): SQL | undefined =>
  and(eq(providers.rail, rail), eq(providers.name, name))

/** Records a provider if it is new, and gives the secret of its callback path. */
export function registerProvider(db: Database, keyring: Keyring, { rail, name }: ProviderId): Promise<string> {
  return db.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock('gateway.provider'::regclass::int, 0)`)
    // The migration that added providers left each rail's statement cursor under an empty name.
    await tx
      .update(providers)
      .set({ name })
      .where(isProvider({ rail, name: '' }))
    const isFirst = (await tx.$count(providers, eq(providers.rail, rail))) === 0
    await tx.insert(providers).values({ rail, name, isFirst }).onConflictDoNothing()
    await tx
      .insert(providerAccounts)
      .values({ name, callbackSecret: keyring.seal(randomBytes(24).toString('hex'), name) })
      .onConflictDoNothing()
    const [account] = await tx.select().from(providerAccounts).where(eq(providerAccounts.name, name))
    return keyring.open(account?.callbackSecret as string, name)
  })
}

export async function resealCallbackSecrets(db: Database, keyring: Keyring): Promise<void> {
  for (const { name, callbackSecret } of await db.select().from(providerAccounts)) {
    if (callbackSecret.startsWith(keyring.prefix)) continue
    const resealed = keyring.reseal(callbackSecret, name)
    await db.update(providerAccounts).set({ callbackSecret: resealed }).where(eq(providerAccounts.name, name))
  }
}

/** Takes the provider's next turn, for all processes, and gives how many milliseconds away it is. */
export async function takeRequestTurn(db: Database, name: string, intervalMs: number): Promise<number> {
  const [turn] = await db.execute<{ wait: number }>(sql`
    with clock as (select date_part('epoch', clock_timestamp()) * 1000 as now)
    update gateway.provider_account set next_request_at = greatest(next_request_at, now) + ${intervalMs}::float8
    from clock where name = ${name}
    returning next_request_at - ${intervalMs}::float8 - now as wait`)
  return turn?.wait ?? 0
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

export async function endRunOfFailures(tx: Database, provider: ProviderId): Promise<void> {
  await tx
    .update(providers)
    .set({ failures: 0 })
    .where(and(isProvider(provider), gt(providers.failures, 0)))
}

/** Gives the length of the run. */
export async function extendRunOfFailures(tx: Database, provider: ProviderId, count: number): Promise<number> {
  const [row] = await tx
    .update(providers)
    .set({ failures: sql`${providers.failures} + ${count}` })
    .where(isProvider(provider))
    .returning()
  return row?.failures ?? 0
}

/** False if it was down already. */
export async function markDown(tx: Database, provider: ProviderId, cause: OutageCause, now: Date): Promise<boolean> {
  const { count } = await tx
    .update(providers)
    .set({ downSince: now, downCause: cause })
    .where(and(isProvider(provider), isNull(providers.downSince)))
  return count > 0
}

/** False if the provider has come up, or another probe has begun a trial, since the outage was read. */
export async function saveTrial(
  db: Database,
  outage: ProviderId & { trial: number | null },
  trial: number,
  now: Date,
): Promise<boolean> {
  const isAsRead = sql`${providers.trial} is not distinct from ${outage.trial}`
  const { count } = await db
    .update(providers)
    .set({ trial, trialSince: now })
    .where(and(isProvider(outage), isNotNull(providers.downSince), isAsRead))
  return count > 0
}

/** Gives whether the provider is now up on all its rails. */
export async function markUp(tx: Database, provider: ProviderId): Promise<boolean> {
  // Two of its rails that come up together must not each take the other for down.
  await tx.select().from(providerAccounts).where(eq(providerAccounts.name, provider.name)).for('update')
  await tx
    .update(providers)
    .set({ downSince: null, downCause: null, failures: 0, trial: null, trialSince: null })
    .where(isProvider(provider))
  return (await tx.$count(providers, and(eq(providers.name, provider.name), isNotNull(providers.downSince)))) === 0
}
