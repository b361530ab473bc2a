import assert from 'node:assert/strict'
import { is, type SQL, sql } from 'drizzle-orm'
import { PgTransaction } from 'drizzle-orm/pg-core'
import { type AccountId, type Chart, readChart } from './accounts.ts'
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

/** Posts journals in order, all or none, and gives their ids. Entries of zero are left out. */
export async function post(tx: Database, chart: Chart, journals: NewJournal[], at: Date): Promise<number[]> {
  if (journals.length === 0) return []
  if (journals.length > journalsPerStatementMax) {
    // The parts need one transaction. On the pool, each would run on its own connection and commit by itself.
    if (!is(tx, PgTransaction)) return tx.transaction((whole) => post(whole, chart, journals, at))
    const parts = [journals.slice(0, journalsPerStatementMax), journals.slice(journalsPerStatementMax)]
    return (await Promise.all(parts.map((part) => post(tx, chart, part, at)))).flat()
  }
  // A process with a newer configuration may have opened an account since the chart was read.
  const current = journals.every((journal) => isCharted(journal, chart)) ? chart : await readChart(tx)
  const rows = journals.map((journal, position) => rowOf(journal, position, current))

  const [block] = await tx.execute<{ first: string }>(sql`
    with block as materialized (
      select nextval('ledger.journal_ids') as first where ${haveTheirCurrencies(journals)}
    ), posted as (
      insert into ledger.journal (id, posted_at, kind, subject, memo, accounts, amounts)
      select first + position, ${at.toISOString()}, kind, subject, memo, accounts::int[], amounts::numeric[]
      from block, ${unnest('journal', rows, {
        position: ['int', (row) => row.position],
        kind: ['text', (row) => row.kind],
        subject: ['bigint', (row) => row.subject],
        memo: ['text', (row) => row.memo],
        accounts: ['text', (row) => row.accounts],
        amounts: ['text', (row) => row.amounts],
      })}
    )
    select first from block`)
  assert(block, 'An entry must be in the currency of a known account.')
  const first = Number(block.first)
  return journals.map((_, index) => first + index)
}

type JournalRow = Record<'kind' | 'accounts' | 'amounts', string> & {
  position: number
  subject: number | null
  memo: string | null
}

const isCharted = ({ entries }: NewJournal, chart: Chart): boolean =>
  entries.every(({ account, currency }) => typeof account === 'number' || chart.has(account, currency))

function rowOf({ kind, subject, memo, entries }: NewJournal, position: number, chart: Chart): JournalRow {
  let [accounts, amounts] = ['', '']
  for (const { account, amount, currency } of entries) {
    if (amount === 0n) continue
    const comma = accounts && ','
    accounts += `${comma}${typeof account === 'number' ? account : chart(account, currency)}`
    amounts += `${comma}${amount}`
  }
  return {
    position,
    kind,
    subject: subject ?? null,
    memo: memo ?? null,
    accounts: `{${accounts}}`,
    amounts: `{${amounts}}`,
  }
}

/**
 * A condition that each account given by id is in its entry's currency. The chart ensures that for accounts given by
 * name.
 */
function haveTheirCurrencies(journals: NewJournal[]): SQL {
  const idsByCurrency = new Map<Currency, Set<AccountId>>()
  for (const { entries } of journals) {
    for (const { account, currency } of entries) {
      if (typeof account === 'number')
        idsByCurrency.set(currency, (idsByCurrency.get(currency) ?? new Set()).add(account))
    }
  }
  const claims = [...idsByCurrency].flatMap(([currency, ids]) => [...ids].map((id) => ({ id, currency })))
  if (claims.length === 0) return sql`true`
  return sql`not exists (
    select from ${unnest('claim', claims, { id: ['int', ({ id }) => id], currency: ['text', ({ currency }) => currency] })}
    where claim.currency is distinct from (select currency from ledger.account where id = claim.id))`
}

/** Posts these stored journals with every direction flipped, and gives each one's reversal. Postgres allows that once. */
async function postFlipped(tx: Database, which: SQL, kind: string, memo: SQL, at: Date): Promise<Map<number, number>> {
  const rows = await tx.execute<{ id: string; reverses: string }>(sql`
    with block as materialized (select nextval('ledger.journal_ids') as first)
    insert into ledger.journal (id, posted_at, kind, subject, reverses, memo, accounts, amounts)
    select first + row_number() over (order by id) - 1, ${at.toISOString()}, ${kind}, subject, id, ${memo}, accounts,
      array(select -amount from unnest(amounts) amount)
    from block, ledger.journal where ${which}
    returning id, reverses`)
  return new Map(rows.map(({ id, reverses }) => [Number(reverses), Number(id)]))
}

/** Reverses journals by their ids, as journals of `kind`, and gives each one's reversal. */
export async function reverseJournals(
  tx: Database,
  ids: number[],
  kind: string,
  at: Date,
): Promise<Map<number, number>> {
  assert(ids.length <= journalsPerStatementMax)
  const reversals = await postFlipped(tx, sql`id = ${anyOf(ids, 'bigint')}`, kind, sql`memo`, at)
  assert.equal(reversals.size, ids.length, 'Only a posted journal can be reversed.')
  return reversals
}

/** For each subject, reverses its stored journal of this kind. It computes nothing. */
export async function reverse(tx: Database, kind: string, subjects: number[], at: Date): Promise<void> {
  if (subjects.length === 0) return
  assert(subjects.length <= journalsPerStatementMax)
  const which = sql`subject = ${anyOf(subjects, 'bigint')} and kind = ${kind}`
  const reversals = await postFlipped(tx, which, 'reversal', sql`'undo ' || kind`, at)
  assert.equal(reversals.size, subjects.length, `Only a posted ${kind} journal can be reversed.`)
}
