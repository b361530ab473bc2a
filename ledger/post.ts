import assert from 'node:assert/strict'
import { sql } from 'drizzle-orm'
import type { AccountId, Chart } from './accounts.ts'
import type { Currency, Money } from './money.ts'
import { type Database, journalsPerStatementMax } from './schema.ts'
import { anyOf, unnest } from './sets.ts'

/** One line of a journal. The account is a name on the chart or a customer's id. Debits are positive. */
export interface Entry {
  account: string | AccountId
  amount: bigint
  currency: Currency
}

export interface NewJournal {
  kind: string
  /** What the journal is about. A subject has at most one journal of each kind. */
  subject?: number
  memo?: string
  entries: Entry[]
}

export const debit = (account: Entry['account'], { amount, currency }: Money): Entry => ({ account, amount, currency })

export const credit = (account: Entry['account'], { amount, currency }: Money): Entry => ({
  account,
  amount: -amount,
  currency,
})

/** Posts journals in order and gives their ids. Entries of zero are left out. */
export async function post(tx: Database, chart: Chart, journals: NewJournal[], at: Date): Promise<number[]> {
  if (journals.length === 0) return []
  if (journals.length > journalsPerStatementMax) {
    const first = await post(tx, chart, journals.slice(0, journalsPerStatementMax), at)
    return first.concat(await post(tx, chart, journals.slice(journalsPerStatementMax), at))
  }
  const rows = journals.map(({ kind, subject, memo, entries }, index) => ({
    index,
    kind,
    subject,
    memo,
    lines: entries.filter((entry) => entry.amount !== 0n),
  }))
  const idOf = ({ account, currency }: Entry): AccountId =>
    typeof account === 'number' ? account : chart(account, currency)

  const [block] = await tx.execute<{ first: string }>(sql`
    with block as materialized (select nextval('ledger.journal_ids') as first), posted as (
      insert into ledger.journal (id, posted_at, kind, subject, memo, accounts, currencies, amounts)
      select first + position, ${at.toISOString()}, kind, subject, memo,
        accounts::int[], currencies::text[], amounts::numeric[]
      from block, ${unnest('journal', rows, {
        position: ['int', (row) => row.index],
        kind: ['text', (row) => row.kind],
        subject: ['bigint', (row) => row.subject ?? null],
        memo: ['text', (row) => row.memo ?? null],
        accounts: ['text', (row) => `{${row.lines.map(idOf)}}`],
        currencies: ['text', (row) => `{${row.lines.map((entry) => entry.currency)}}`],
        amounts: ['text', (row) => `{${row.lines.map((entry) => entry.amount)}}`],
      })}
    )
    select first from block`)
  const first = Number(block?.first)
  return journals.map((_, index) => first + index)
}

/** For each subject, posts its stored journal of this kind with every direction flipped. It computes nothing. */
export async function reverse(tx: Database, kind: string, subjects: number[], at: Date): Promise<void> {
  if (subjects.length === 0) return
  assert(subjects.length <= journalsPerStatementMax)
  const { count } = await tx.execute(sql`
    with block as materialized (select nextval('ledger.journal_ids') as first)
    insert into ledger.journal (id, posted_at, kind, subject, reverses, memo, accounts, currencies, amounts)
    select first + row_number() over (order by id) - 1, ${at.toISOString()}, 'reversal', subject, id, 'undo ' || kind,
      accounts, currencies, array(select -amount from unnest(amounts) amount)
    from block, ledger.journal
    where subject = ${anyOf(subjects, 'bigint')} and kind = ${kind}`)
  assert.equal(count, subjects.length, `Only a posted ${kind} journal can be reversed.`)
}
