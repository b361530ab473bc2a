import { and, desc, eq, lt } from 'drizzle-orm'
import { LRUCache } from 'lru-cache'
import { openAccount, readStandings, type Standing, setFrozen } from '../../ledger/index.ts'
import { type Actor, audit } from '../access/audit.ts'
import { customerAccount } from '../chart.ts'
import type { Database } from '../database/connect.ts'
import type { Gateway } from '../gateway.ts'
import { type Created, createOnce, type Idempotency } from '../idempotency.ts'
import { isId } from '../ids.ts'
import { accounts } from './schema.ts'

export type Account = typeof accounts.$inferSelect
export type AccountWithStanding = Account & { standing: Standing }
export type NewAccount = Omit<typeof accounts.$inferInsert, 'number' | 'id' | 'createdAt'>
export type AccountChange = Partial<Omit<NewAccount, 'currency'>>

export function createAccount(
  { db, now }: Gateway,
  account: NewAccount,
  actor: Actor,
  idempotency?: Idempotency,
): Promise<Created> {
  return createOnce(db, { prefix: 'acct', idempotency }, async (tx, id) => {
    const number = await openAccount(tx, { name: customerAccount(id), currency: account.currency, kind: 'customer' })
    await tx.insert(accounts).values({ ...account, number, id, createdAt: now() })
    await audit(tx, [{ actor, action: 'account.create', subject: id }], now())
  })
}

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

export async function withStandings(db: Database, some: Account[]): Promise<AccountWithStanding[]> {
  const standings = await readStandings(
    db,
    some.map((account) => account.number),
  )
  return some.map((account) => ({ ...account, standing: standings.get(account.number) as Standing }))
}

export async function updateAccount(
  { db, now }: Gateway,
  { id }: Account,
  change: AccountChange,
  actor: Actor,
  reason?: string,
): Promise<void> {
  const changed = Object.entries(change).filter(([, value]) => value !== undefined)
  if (changed.length === 0) return
  await db.transaction(async (tx) => {
    await tx.update(accounts).set(change).where(eq(accounts.id, id))
    const detail = Object.fromEntries(
      changed.map(([field, value]) => [field, typeof value === 'bigint' ? String(value) : value]),
    )
    await audit(tx, [{ actor, action: 'account.update', subject: id, reason, detail }], now())
  })
}

export function freezeAccount(
  { db, now }: Gateway,
  account: Account,
  frozen: boolean,
  actor: Actor,
  reason: string,
): Promise<void> {
  return db.transaction(async (tx) => {
    await setFrozen(tx, account.number, frozen)
    await audit(
      tx,
      [{ actor, action: frozen ? 'account.freeze' : 'account.unfreeze', subject: account.id, reason }],
      now(),
    )
  })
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
