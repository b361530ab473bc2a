import { sql } from 'drizzle-orm'
import type { AccountId } from './accounts.ts'
import type { Database } from './schema.ts'

/** What one journal did to one account, in minor units, debits positive. */
export interface StatementLine {
  journal: number
  kind: string
  subject: number | null
  memo: string | null
  postedAt: Date
  amount: bigint
  balanceAfter: bigint
}

type Row = Pick<StatementLine, 'kind' | 'memo'> & {
  id: string
  subject: string | null
  posted_at: string
  amount: string
  balance_after: string
}

/** An account's lines, newest first, from before the journal `before`. */
export async function statement(
  db: Database,
  account: AccountId,
  { before = Number.MAX_SAFE_INTEGER, limit }: { before?: number; limit: number },
): Promise<StatementLine[]> {
  // Balances are counted back from today's. A page may begin inside a movement, so that one is read whole.
  const rows = await db.execute<Row>(sql`
    with closing as (
      select balance - coalesce((
        select sum(amount) from ledger.movement where account = ${account} and first_journal >= ${before}
      ), 0) as balance
      from ledger.balance where account = ${account}
    ), line as (
      select journal.* from (
        select first_journal, last_journal from ledger.movement
        where account = ${account} and first_journal < ${before} order by first_journal desc limit ${limit}
      ) movement, lateral (
        select id, kind, subject, memo, posted_at,
          (select sum(amounts[position]) from unnest(array_positions(accounts, ${account}::int)) position) as amount
        from ledger.journal where id between first_journal and last_journal and ${account}::int = any(accounts)
        order by id desc limit ${limit} + greatest(last_journal - ${before} + 1, 0)
      ) journal
    )
    select * from (
      select line.*, closing.balance + amount - sum(amount) over (order by id desc) as balance_after from line, closing
    ) counted
    where id < ${before} order by id desc limit ${limit}`)
  return rows.map((row) => ({
    journal: Number(row.id),
    kind: row.kind,
    subject: row.subject === null ? null : Number(row.subject),
    memo: row.memo,
    postedAt: new Date(row.posted_at),
    amount: BigInt(row.amount),
    balanceAfter: BigInt(row.balance_after),
  }))
}
