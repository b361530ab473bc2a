import { sql } from 'drizzle-orm'
import type { AccountId } from './accounts.ts'
import { balanceAt } from './checkpoints.ts'
import { type Currency, type Money, money } from './money.ts'
import type { Database } from './schema.ts'
import { anyOf } from './sets.ts'

/** Debits are positive. */
export interface TrialBalanceLine {
  id: AccountId
  account: string
  balance: Money
}

type Row = { id: number; name: string; currency: Currency; balance: string }

/** Debits are positive. Its cost does not grow with history. */
export async function balanceOf(db: Database, account: AccountId): Promise<bigint> {
  const [row] = await db.execute<Row>(sql`select balance from ledger.balance where account = ${account}`)
  return BigInt(row?.balance ?? 0)
}

/** Every account that has been posted to, now or as it stood at `asOf`. */
export async function trialBalance(
  db: Database,
  asOf?: Date,
  { withCustomers = true, among }: { withCustomers?: boolean; among?: AccountId[] } = {},
): Promise<TrialBalanceLine[]> {
  const isOfKind = withCustomers ? sql`true` : sql`kind <> 'customer'`
  const isWanted = among ? sql`${sql.raw(asOf ? 'id' : 'account')} = ${anyOf(among, 'int')}` : isOfKind
  const rows = await db.execute<Row>(
    asOf
      ? sql`
        select * from (
          select id, name, currency, ${balanceAt(sql`account.id`, asOf)} as balance from ledger.account
          where ${isWanted} offset 0
        ) past where balance is not null
        order by name collate "C", currency`
      : sql`
        select account as id, name, currency, balance from ledger.balance
        where ${isWanted} and (
          select true from ledger.movement where movement.account = balance.account order by first_journal limit 1)
        order by name collate "C", currency`,
  )
  return rows.map((row) => ({ id: row.id, account: row.name, balance: money(BigInt(row.balance), row.currency) }))
}
