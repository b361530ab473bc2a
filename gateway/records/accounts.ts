import { and, desc, eq, gt, lt, sql } from 'drizzle-orm'
import { bigint, date, index, integer, jsonb, text, timestamp } from 'drizzle-orm/pg-core'
import { LRUCache } from 'lru-cache'
import { anyOf, type Balance, readBalances } from '../../ledger/index.ts'
import type { HolderDetails } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import { idColumn, idDigits, idFromUuid, isId } from '../platform/ids.ts'
import type { SendCurrency } from '../pricing/price.ts'
import { gateway } from './schema.ts'

export type PartyType = 'person' | 'organization'
export type Metadata = Record<string, string | number | boolean | null>

/** Who a sender is. Their money is in the ledger account `number`. */
export const accounts = gateway.table(
  'account',
  {
    number: integer().primaryKey(),
    id: idColumn('acct')().notNull().unique(),
    name: text().notNull(),
    country: text().notNull(),
    currency: text().$type<SendCurrency>().notNull(),
    type: text().$type<PartyType>(),
    birthDate: date('birth_date'),
    /** Its document's number is sealed. */
    details: jsonb().$type<HolderDetails>().notNull().default({}),
    /** Goes up when anything that travels with a payment changes. See sender-details.ts. */
    revision: integer().notNull().default(0),
    externalId: text('external_id'),
    metadata: jsonb().$type<Metadata>(),
    /** A transfer past either limit goes to review. */
    perTransferMax: bigint('per_transfer_max', { mode: 'bigint' }),
    perDayMax: bigint('per_day_max', { mode: 'bigint' }),
    createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
    erasedAt: timestamp('erased_at', { withTimezone: true }),
  },
  (table) => [index().on(table.externalId).where(sql`${table.externalId} is not null`)],
)

export type Account = typeof accounts.$inferSelect
export type AccountWithBalance = Account & { balance: Balance }
export type NewAccount = Omit<typeof accounts.$inferInsert, 'number' | 'id' | 'createdAt' | 'details' | 'revision'>
export type AccountChange = Partial<Omit<NewAccount, 'currency'>>

export async function findAccount(db: Database, id: string): Promise<Account | undefined> {
  return isId('acct', id) ? (await db.select().from(accounts).where(eq(accounts.id, id)))[0] : undefined
}

export function listAccounts(
  db: Database,
  filter: { id?: string; externalId?: string },
  page: { before?: number; limit: number },
): Promise<Account[]> {
  const conditions = and(
    filter.id === undefined ? undefined : eq(accounts.id, filter.id),
    filter.externalId === undefined ? undefined : eq(accounts.externalId, filter.externalId),
    page.before === undefined ? undefined : lt(accounts.number, Math.min(page.before, 2 ** 31 - 1)),
  )
  return db.select().from(accounts).where(conditions).orderBy(desc(accounts.number)).limit(page.limit)
}

export const accountsAfter = (db: Database, number: number, limit: number): Promise<Account[]> =>
  db.select().from(accounts).where(gt(accounts.number, number)).orderBy(accounts.number).limit(limit)

export async function withBalances(db: Database, some: Account[]): Promise<AccountWithBalance[]> {
  const balances = await readBalances(
    db,
    some.map((account) => account.number),
  )
  return some.map((account) => ({ ...account, balance: balances.get(account.number) as Balance }))
}

/** What never changes about an account. */
export type Sender = Pick<Account, 'id' | 'number' | 'currency'>

/** Looks senders up once, and spares every later transfer that query. */
export function rememberSenders(db: Database): (id: string) => Promise<Sender | undefined> {
  const known = new LRUCache<string, Sender>({
    max: 100_000,
    ignoreFetchAbort: true,
    fetchMethod: (id) => findAccount(db, id),
  })
  return (id) => known.fetch(id)
}

export async function insertAccount(tx: Database, account: typeof accounts.$inferInsert): Promise<void> {
  await tx.insert(accounts).values(account)
}

export const lockAccountDetails = async (tx: Database, id: string): Promise<Account> =>
  (await tx.select().from(accounts).where(eq(accounts.id, id)).for('no key update'))[0] as Account

export async function changeAccount(tx: Database, id: string, change: Partial<Account>): Promise<void> {
  await tx.update(accounts).set(change).where(eq(accounts.id, id))
}

/** What the saga needs to know of a sender. */
export type Holder = Pick<
  Account,
  | 'number'
  | 'id'
  | 'name'
  | 'country'
  | 'currency'
  | 'type'
  | 'birthDate'
  | 'details'
  | 'revision'
  | 'perTransferMax'
  | 'perDayMax'
>

type HolderRow = Pick<Holder, 'number' | 'id' | 'name' | 'country' | 'currency' | 'type' | 'details' | 'revision'> &
  Record<'born' | 'per_transfer_max' | 'per_day_max', string | null>

const limitOf = (stored: string | null): bigint | null => (stored === null ? null : BigInt(stored))

const holderFromRow = (row: HolderRow): Holder => ({
  number: row.number,
  id: idFromUuid('acct', row.id),
  name: row.name,
  country: row.country,
  currency: row.currency,
  type: row.type,
  birthDate: row.born,
  details: row.details,
  revision: row.revision,
  perTransferMax: limitOf(row.per_transfer_max),
  perDayMax: limitOf(row.per_day_max),
})

/**
 * The cohort's senders, by account number. A cohort may have hundreds, and Drizzle's row mapping would cost more than
 * the query.
 */
export async function sendersOf(db: Database, cohort: { account: number }[]): Promise<Map<number, Holder>> {
  const rows = await db.execute<HolderRow>(sql`
    select number, id, name, country, currency, type, birth_date::text as born, details, revision, per_transfer_max, per_day_max
    from gateway.account where number = ${anyOf([...new Set(cohort.map(({ account }) => account))], 'int')}`)
  return new Map(rows.map((row) => [row.number, holderFromRow(row)]))
}

export const accountsByNumber = (db: Database, numbers: number[]): Promise<Account[]> =>
  db
    .select()
    .from(accounts)
    .where(sql`${accounts.number} = ${anyOf(numbers, 'int')}`)

export async function accountsById(db: Database, ids: string[]): Promise<Map<string, Account>> {
  const which = sql`${accounts.id} = ${anyOf(ids.map(idDigits), 'uuid')}`
  return new Map((await db.select().from(accounts).where(which)).map((account) => [account.id, account]))
}

/** Accounts whose ids depend on those before them are opened one at a time. */
export async function lockOpening(tx: Database): Promise<void> {
  await tx.execute(sql`select pg_advisory_xact_lock('gateway.account'::regclass::int, 0)`)
}
