import { sql } from 'drizzle-orm'
import type { AccountId } from './accounts.ts'
import { type Currency, type Money, money } from './money.ts'
import type { Database } from './schema.ts'

/** Debits are positive. */
export interface Balance {
  id: AccountId
  account: string
  balance: Money
}

/** A stored figure that is not the sum of what it stands for. */
export interface Drift {
  account: string
  of: 'balance' | 'held' | 'movements'
  stored: Money
  actual: Money
}

type Row = { id: number; name: string; currency: Currency; balance: string }

/** Debits are positive. Its cost does not grow with history. */
export async function balanceOf(db: Database, account: AccountId): Promise<bigint> {
  const [row] = await db.execute<Row>(sql`select balance from ledger.balance where account = ${account}`)
  return BigInt(row?.balance ?? 0)
}

/** Every account that has been posted to, now or as it stood at `asOf`. */
export async function trialBalance(db: Database, asOf?: Date): Promise<Balance[]> {
  const rows = await db.execute<Row>(
    asOf
      ? sql`
        select id, name, currency, past.balance from ledger.account
        join (
          select account as id, sum(amount) as balance from ledger.movement
          where posted_at <= ${asOf.toISOString()} group by account
        ) past using (id)
        order by name collate "C", currency`
      : sql`
        select account as id, name, currency, balance from ledger.balance
        where (select true from ledger.movement where movement.account = balance.account limit 1)
        order by name collate "C", currency`,
  )
  return rows.map((row) => ({ id: row.id, account: row.name, balance: money(BigInt(row.balance), row.currency) }))
}

/** Adds up every entry and every open hold again, and lists the stored figures that differ. It reads all history. */
export async function findDrift(db: Database): Promise<Drift[]> {
  const rows = await db.execute<Row & { of: Drift['of']; stored: string; actual: string }>(sql`
    with entered as (
      select account, sum(amount) as amount
      from (select unnest(accounts) as account, unnest(amounts) as amount from ledger.journal) line group by account
    ), moved as (
      select account, sum(amount) as amount from ledger.movement group by account
    ), on_hold as (
      select account, sum(amount) as amount from ledger.hold group by account
    )
    select name, currency, figure.*
    from ledger.balance left join entered using (account) left join moved using (account) left join on_hold using (account),
      lateral (values
        ('balance', balance, coalesce(entered.amount, 0)),
        ('movements', coalesce(moved.amount, 0), coalesce(entered.amount, 0)),
        ('held', held, coalesce(on_hold.amount, 0))
      ) as figure("of", stored, actual)
    where stored <> actual order by name, currency`)
  return rows.map((row) => ({
    account: row.name,
    of: row.of,
    stored: money(BigInt(row.stored), row.currency),
    actual: money(BigInt(row.actual), row.currency),
  }))
}
