import { sql } from 'drizzle-orm'
import type { Database } from '../../platform/database.ts'
import { idFromUuid } from '../../platform/ids.ts'
import type { SendCurrency } from '../../pricing/price.ts'
import { bank } from '../chart.ts'
import type { EntryKind, Sum } from './entries.ts'

/** Something booked to `assets:bank` that no statement has shown yet. Its amount is above zero for money that came in. */
export interface Posting extends Sum {
  kind: EntryKind
  subject: string
  journal: number
  accountId: string | null
  bankReference: string | null
  postedOn: string
}

type Row = Record<'subject' | 'journal' | 'amount' | 'posted_on', string> & {
  kind: EntryKind
  currency: SendCurrency
  account_id: string | null
  bank_reference: string | null
}

/**
 * The postings that still wait for a bank entry, oldest first. It leaves out those that were reversed. It also leaves
 * out an adjustment that answers a break at the bank, which only brings the books into line with the statements.
 */
export async function openPostings(db: Database, firstDay: string, sum?: Sum): Promise<Posting[]> {
  const rows = await db.execute<Row>(sql`
    select *, (posted_at at time zone 'UTC')::date::text as posted_on from (
      select case when amount > 0 then 'deposit' else 'withdrawal' end as kind, funding.id as subject, journal, currency,
        amount, account.id as account_id, bank_reference, funding.created_at as posted_at
      from gateway.funding join gateway.account on account.number = funding.account
      where entry_id is null and reversal is null
      union all
      select made.kind, subject, made.journal, account.currency, movement.amount, null, bank_reference, posted_at
      from (
        select kind, 'trade_' || replace(id::text, '-', '') as subject, journal, bank_reference from gateway.trade
        where reversal is null
        union all
        select 'adjustment', 'adj_' || replace(id::text, '-', ''), journal, null from gateway.adjustment
        where (select starts_with(evidence ->> 'kind', 'bank_') from gateway."case" where id = substr(case_id, 6)::bigint) is not true
      ) made
      join ledger.account on account.name = ${bank}
      join ledger.movement on movement.account = account.id and first_journal = made.journal
      where movement.amount <> 0 and not exists (
        select from gateway.bank_entry where journal = made.journal and currency = account.currency
      )
    ) posting
    where posted_at >= ${`${firstDay}T00:00:00Z`}::text::timestamptz
      ${sum ? sql`and currency = ${sum.currency} and amount = ${String(sum.amount)}::text::numeric` : sql``}
    order by journal`)
  return rows.map((row) => ({
    kind: row.kind,
    subject: row.subject,
    journal: Number(row.journal),
    currency: row.currency,
    amount: BigInt(row.amount),
    accountId: row.account_id && idFromUuid('acct', row.account_id),
    bankReference: row.bank_reference,
    postedOn: row.posted_on,
  }))
}

/** The currencies in which `assets:bank` has a posting that was not reversed, and when the first was. */
export async function bankedCurrencies(db: Database): Promise<{ currency: SendCurrency; since: Date }[]> {
  const rows = await db.execute<{ currency: SendCurrency; since: string }>(sql`
    select currency, to_json(posted_at) as since from ledger.account, lateral (
      select posted_at from ledger.movement where account = account.id and exists (
        select from ledger.journal where id between first_journal and last_journal and account.id = any(accounts)
          and reverses is null and not exists (select from ledger.journal later where later.reverses = journal.id)
      ) order by first_journal limit 1
    ) first where name = ${bank} order by currency`)
  return rows.map(({ currency, since }) => ({ currency, since: new Date(since) }))
}
