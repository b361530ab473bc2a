import { type SQL, sql } from 'drizzle-orm'
import { type Currency, type Money, money } from './money.ts'
import type { Database } from './schema.ts'

export interface Journal {
  id: number
  kind: string
  subject: number | null
  reverses: number | null
  memo: string | null
  postedAt: Date
  entries: { account: string; direction: 'debit' | 'credit'; amount: Money }[]
}

type JournalRow = Pick<Journal, 'kind' | 'memo'> & {
  id: string
  subject: string | null
  reverses: string | null
  posted_at: string
  accounts: { name: string; currency: Currency }[]
  amounts: string[]
}

/** The journals about `subject`, together with those in `ids`, in posting order. */
export const journalsOf = (
  db: Database,
  { subject, ids = [] }: { subject?: number; ids?: number[] },
): Promise<Journal[]> =>
  select(db, sql`where subject = ${subject ?? null} or id = any(${sql.param(ids)}::bigint[]) order by id`)

/** One page of all journals, in posting order. */
export const journalsAfter = (db: Database, afterId: number, limit: number): Promise<Journal[]> =>
  select(db, sql`where id > ${afterId} order by id limit ${limit}`)

async function select(db: Database, which: SQL): Promise<Journal[]> {
  const rows = await db.execute<JournalRow>(sql`
    select id, kind, subject, reverses, memo, posted_at, amounts::text[],
      to_json(array(
        select (select json_build_object('name', name, 'currency', currency) from ledger.account where id = line)
        from unnest(accounts) line
      )) as accounts
    from ledger.journal ${which}`)
  return rows.map((row) => ({
    id: Number(row.id),
    kind: row.kind,
    subject: row.subject === null ? null : Number(row.subject),
    reverses: row.reverses === null ? null : Number(row.reverses),
    memo: row.memo,
    postedAt: new Date(row.posted_at),
    entries: row.accounts.map(({ name, currency }, line) => {
      const amount = BigInt(row.amounts[line] as string)
      return {
        account: name,
        direction: amount > 0n ? 'debit' : 'credit',
        amount: money(amount > 0n ? amount : -amount, currency),
      }
    }),
  }))
}
