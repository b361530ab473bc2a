import assert from 'node:assert/strict'
import { eq, ne, sql } from 'drizzle-orm'
import { type Currency, type Money, money } from './money.ts'
import { accounts, type Database } from './schema.ts'
import { anyOf } from './sets.ts'

export type AccountId = number

export interface NewAccount {
  name: string
  currency: Currency
  kind: 'customer' | 'treasury' | 'house'
}

/** In the account's own direction: what a customer is owed and what the treasury owns are both positive. */
export interface Balance {
  frozen: boolean
  posted: Money
  held: Money
  available: Money
}

/** The ids of the accounts that are not customers', by name and currency. */
export interface Chart {
  (name: string, currency: Currency): AccountId
  has(name: string, currency: Currency): boolean
  /** Those that any of the accounts is in, in the order that they were first opened. */
  currencies: Currency[]
}

export async function openAccount(db: Database, account: NewAccount): Promise<AccountId> {
  const [opened] = await db.insert(accounts).values(account).returning({ id: accounts.id })
  assert(opened)
  return opened.id
}

/** Opens those of `wanted` that are missing. The chart also knows the accounts that were opened before. */
export async function openChart(db: Database, wanted: NewAccount[]): Promise<Chart> {
  await db.insert(accounts).values(wanted).onConflictDoNothing()
  return readChart(db)
}

export async function readChart(db: Database): Promise<Chart> {
  const ids = new Map<string, Partial<Record<Currency, AccountId>>>()
  const rows = await db.select().from(accounts).where(ne(accounts.kind, 'customer')).orderBy(accounts.id)
  for (const { id, name, currency } of rows) ids.set(name, { ...ids.get(name), [currency]: id })
  const idOf = (name: string, currency: Currency): AccountId =>
    ids.get(name)?.[currency] ?? assert.fail(`There is no account ${name} in ${currency}.`)
  const has = (name: string, currency: Currency): boolean => ids.get(name)?.[currency] !== undefined
  return Object.assign(idOf, { has, currencies: [...new Set(rows.map(({ currency }) => currency))] })
}

export async function setFrozen(db: Database, id: AccountId, frozen: boolean): Promise<void> {
  await db.update(accounts).set({ frozen }).where(eq(accounts.id, id))
}

/**
 * Lets `work` post to these accounts even if they are frozen. They are locked first and frozen again before `tx` ends,
 * so no other transaction finds them open.
 */
export async function despiteFreeze<Result>(
  tx: Database,
  ids: AccountId[],
  work: () => Promise<Result>,
): Promise<Result> {
  const frozen = ids.length === 0 ? [] : [...(await lockAccounts(tx, ids))].filter(([, { frozen }]) => frozen)
  for (const [id] of frozen) await setFrozen(tx, id, false)
  const result = await work()
  for (const [id] of frozen) await setFrozen(tx, id, true)
  return result
}

/** The balance of customers' and treasury accounts. */
export const readBalances = (db: Database, ids: AccountId[]): Promise<Map<AccountId, Balance>> =>
  balances(db, ids, false)

/**
 * Reads the same as `readBalances`, and locks the accounts until `tx` ends. Lock all in one call, which orders them by
 * id.
 */
export const lockAccounts = (tx: Database, ids: AccountId[]): Promise<Map<AccountId, Balance>> =>
  balances(tx, ids, true)

async function balances(db: Database, ids: AccountId[], lock: boolean): Promise<Map<AccountId, Balance>> {
  const rows = await db.execute<{ id: number; currency: Currency; frozen: boolean; posted: string; held: string }>(sql`
    select id, currency, frozen, held, case kind when 'customer' then -balance else balance end as posted
    from ledger.account where id = ${anyOf([...new Set(ids)], 'int')}
    order by id ${lock ? sql`for no key update` : sql``}`)
  return new Map(
    rows.map(({ id, currency, frozen, ...row }) => {
      const [posted, held] = [money(BigInt(row.posted), currency), money(BigInt(row.held), currency)]
      return [id, { frozen, posted, held, available: money(posted.amount - held.amount, currency) }]
    }),
  )
}
