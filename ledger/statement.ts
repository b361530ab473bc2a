import { type SQL, sql } from 'drizzle-orm'
import type { AccountId } from './accounts.ts'
import { balanceOf, trialBalance } from './balances.ts'
import { balanceInPeriodBefore, checkpointBefore, firstAfter, lastCheckpoint } from './checkpoints.ts'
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

/** The journals before `before`, that were posted from `from` up to `until`. */
export interface StatementPage {
  before?: number
  from?: Date
  until?: Date
  limit: number
}

/** Where a statement from `from` up to `until` opens and closes, debits positive. */
export async function statementBalances(
  db: Database,
  account: AccountId,
  { from, until }: Pick<StatementPage, 'from' | 'until'>,
): Promise<{ opening: bigint; closing: bigint }> {
  async function before(time: Date): Promise<bigint> {
    const [row] = await trialBalance(db, new Date(time.getTime() - 1), { among: [account] })
    return row?.balance.amount ?? 0n
  }
  return { opening: from ? await before(from) : 0n, closing: await (until ? before(until) : balanceOf(db, account)) }
}

/** An account's lines, newest first. */
export async function statement(
  db: Database,
  account: AccountId,
  { before = Number.MAX_SAFE_INTEGER, from, until, limit }: StatementPage,
): Promise<StatementLine[]> {
  const own = sql`${account}::int`
  const start = sql`${from?.toISOString() ?? '-infinity'}::text::timestamptz`
  const end = sql`${until?.toISOString() ?? 'infinity'}::text::timestamptz`
  const movementsIn = (first: SQL, stop: SQL): SQL => sql`
    select first_journal, last_journal from ledger.movement
    where account = any(array[${own}]) and first_journal >= ${first} and first_journal < ${stop}
      and posted_at >= ${start} and posted_at < ${end}
    order by account desc, first_journal desc limit (select ${limit}::int)`
  const last = lastCheckpoint(own)
  const older = movementsIn(
    sql`coalesce((select journal from (${checkpointBefore(own, start)}) base), 0)`,
    sql`least(${before}, ${until ? firstAfter(own, end) : last})`,
  )
  const opening = balanceInPeriodBefore(own, sql`(select min(first_journal) from page)`, start, end)
  // A line's balance is counted back from the end of its movement, so one in which the page begins is read whole.
  const rows = await db.execute<Row>(sql`
    with page as materialized (
      select first_journal, line.* from (
        select * from ((${movementsIn(last, sql`${before}`)}) union all (${older})) found order by first_journal desc offset 0
      ) shown, lateral (
        select *, sum(amount) over (order by id desc) - amount as later from (
          select id, kind, subject, memo, posted_at,
            (select sum(amounts[position]) from unnest(array_positions(accounts, ${own})) position) as amount
          from ledger.journal where id between first_journal and last_journal and ${own} = any(accounts)
          order by id desc limit ${limit} + greatest(last_journal - ${before} + 1, 0)
        ) posted
      ) line
      where id < ${before} order by first_journal desc, id desc limit (select ${limit}::int)
    ), moved as (
      select first_journal, sum(amount) over (order by first_journal) as amount from ledger.movement
      where account = ${own} and posted_at >= ${start} and posted_at < ${end}
        and first_journal between (select min(first_journal) from page) and (select max(first_journal) from page)
    )
    select page.*, (select ${opening}) + moved.amount - later as balance_after
    from page join moved using (first_journal) order by id desc`)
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
