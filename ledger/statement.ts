import { sql } from 'drizzle-orm'
import type { AccountId } from './accounts.ts'
import { type Database, journalsPerStatementMax } from './schema.ts'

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

/** The journals from `first` up to `before`, that were posted from `from` up to `until`. */
export interface StatementPage {
  first?: number
  before?: number
  from?: Date
  until?: Date
  limit: number
}

/** An account's lines, newest first. */
export async function statement(
  db: Database,
  account: AccountId,
  { first = 0, before = Number.MAX_SAFE_INTEGER, from, until, limit }: StatementPage,
): Promise<StatementLine[]> {
  const [start, end] = [from?.toISOString() ?? '-infinity', until?.toISOString() ?? 'infinity']
  // Balances are counted back from today's. A page may begin inside a movement, so that one is read whole.
  const rows = await db.execute<Row>(sql`
    with shown as materialized (
      select first_journal, last_journal from ledger.movement
      where account = ${account} and first_journal >= ${first - (first % journalsPerStatementMax)} and first_journal < ${before}
        and posted_at >= ${start}::text::timestamptz and posted_at < ${end}::text::timestamptz
      order by first_journal desc limit ${limit}
    ), later as (
      select first_journal, sum(amount) over (order by first_journal desc) - amount as moved from ledger.movement
      where account = ${account} and first_journal >= (select min(first_journal) from shown)
    )
    select * from (
      select line.*, (select balance from ledger.balance where account = ${account}) - moved + amount
        - sum(amount) over (partition by first_journal order by id desc) as balance_after
      from shown join later using (first_journal), lateral (
        select id, kind, subject, memo, posted_at,
          (select sum(amounts[position]) from unnest(array_positions(accounts, ${account}::int)) position) as amount
        from ledger.journal where id between first_journal and last_journal and ${account}::int = any(accounts)
        order by id desc limit ${limit} + greatest(last_journal - ${before} + 1, 0)
      ) line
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
