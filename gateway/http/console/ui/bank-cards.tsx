/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import { money } from '../../../../ledger/index.ts'
import type { Comparison, Item } from '../../../operations/bank/compare.ts'
import type { Imported } from '../../../operations/bank/import.ts'
import type { Database } from '../../../platform/database.ts'
import { type Account, accountsById } from '../../../records/accounts.ts'
import type { BankEntry, NewBankEntry } from '../../../records/bank/entries.ts'
import type { Statement } from '../../../records/bank/statements.ts'
import { journalId } from '../../schemas/journals.ts'
import { Badge, Card, Facts, Notice } from './blocks.tsx'
import { counted, grouped, type Html, inWords } from './html.ts'
import { type Column, Table } from './table.tsx'
import { Amount, Customer, Link, Text } from './values.tsx'

const tones = { matched: 'good', proposed: 'busy', unmatched: 'warn' } as const
const itemsShown = 50

/** Customers by their ids. */
export type Customers = Map<string, Account>

export const customersIn = (db: Database, rows: ({ accountId: string | null } | undefined)[]): Promise<Customers> =>
  accountsById(db, [...new Set(rows.flatMap((row) => row?.accountId ?? []))])

function customerOf(customers: Customers, accountId: string | null | undefined): Child {
  const account = customers.get(accountId ?? '')
  return account && <Customer id={account.id} name={account.name} />
}

const referenceOf = (row: { bankReference: string | null } | undefined): Child =>
  row?.bankReference && (
    <span class="id whole">
      <Text of={row.bankReference} />
    </span>
  )

const wordingOf = ({ counterparty, remittance }: NewBankEntry): string =>
  [counterparty, remittance].filter(Boolean).join(': ')

const entryColumns = (customers: Customers): Column<NewBankEntry>[] => [
  ['Day', ({ bookedOn }) => <time>{bookedOn}</time>],
  [
    'Text',
    (entry) => (
      <p class="prose">
        <Text of={wordingOf(entry)} />
      </p>
    ),
  ],
  ['Bank’s reference', referenceOf],
  ['Account', ({ accountId }) => customerOf(customers, accountId)],
  ['Amount', (entry) => <Amount of={entry} />, 'number'],
]

const Status = ({ status, kind, isGuess }: BankEntry): Html =>
  isGuess ? (
    <Badge tone="warn">{inWords(kind ?? status)}, by amount alone</Badge>
  ) : (
    <Badge tone={tones[status]}>{inWords(kind ?? status)}</Badge>
  )

function bookingOf({ kind, subject, journal }: BankEntry): Child {
  if (kind === 'payout' && subject) return <Link to="transfer" id={subject} />
  return journal !== null && <Link to="journal" id={journalId(journal)} />
}

export const Entries = ({ rows, customers }: { rows: BankEntry[]; customers: Customers }): Html => (
  <Table<BankEntry>
    label="Table of bank entries"
    rows={rows}
    empty="There are none."
    columns={[
      ['No.', ({ number }) => number],
      ['Status', (entry) => [<Status {...entry} />, <div>{bookingOf(entry)}</div>]],
      ...entryColumns(customers),
    ]}
  />
)

export const Statements = ({ label, rows }: { label: string; rows: Statement[] }): Html => (
  <Table
    label={label}
    rows={rows}
    empty="None has been imported."
    columns={[
      ['Bank account', ({ bankAccount }) => <Text of={bankAccount} />],
      ['Days', ({ firstDay, lastDay }) => `${firstDay} to ${lastDay}`],
      ['Warnings', ({ warnings }) => <p class="prose">{warnings.join(' ')}</p>],
      ['Entries', ({ entryCount }) => grouped(entryCount), 'number'],
      [
        'Opening',
        ({ closing, credits, debits, currency }) => <Amount of={money(closing - credits + debits, currency)} />,
        'number',
      ],
      ['Closing', ({ closing, currency }) => <Amount of={money(closing, currency)} />, 'number'],
    ]}
  />
)

/** What a file would import. */
export async function preview(db: Database, statements: Imported[], upload: string): Promise<Child> {
  const strangers = statements.filter(({ isNewAccount }) => isNewAccount).slice(0, itemsShown)
  const count = statements.reduce((sum, { newEntries }) => sum + newEntries, 0)
  const sample = statements.flatMap((each) => each.sample).slice(0, itemsShown)
  return (
    <>
      {strangers.map(({ bankAccount, currency }) => (
        <Notice tone="warn" title={['This is the first statement of ', <Text of={bankAccount} />, ` in ${currency}.`]}>
          Import it only if customers’ money is kept in that account.
        </Notice>
      ))}
      <Card title="The file" aside={`${counted(statements.length, 'statement')}. Nothing has been imported yet.`}>
        <Statements label="The file’s statements" rows={statements.slice(0, itemsShown)} />
        <form class="form" method="post" action="/console/bank/import">
          <input type="hidden" name="upload" value={upload} />
          <div class="filters">
            <button type="submit">Import it</button>
            <a class="button quiet" href="/console/bank">
              Leave it
            </a>
          </div>
        </form>
      </Card>
      <Card title="New entries" aside={count > sample.length ? `${sample.length} of ${grouped(count)}` : undefined}>
        <Table
          label="The file’s new entries"
          rows={sample}
          empty="There are none."
          columns={entryColumns(await customersIn(db, sample))}
        />
      </Card>
    </>
  )
}

export async function comparedCards(db: Database, comparisons: Comparison[]): Promise<Child[]> {
  const shown = comparisons.flatMap(({ items }) => items.slice(0, itemsShown))
  const customers = await customersIn(
    db,
    shown.map(({ entry, posting }) => entry ?? posting),
  )
  return comparisons.map((comparison) => <Compared of={comparison} customers={customers} />)
}

function subjectOf({ entry, posting }: Item): Child {
  if (posting) return [inWords(posting.kind), ' ', <Link to="journal" id={journalId(posting.journal)} />]
  return (
    entry && (
      <p class="prose">
        <a href={`/console/bank?cursor=${entry.number + 1}`}>No. {entry.number}</a> <Text of={wordingOf(entry)} />
      </p>
    )
  )
}

function Compared({ of, customers }: { of: Comparison; customers: Customers }): Html {
  const { currency, lastDay, statements, books, items } = of
  const shown = (amount: bigint): Child => <Amount of={money(amount, currency)} />
  const aside = items.length > itemsShown && `The first ${itemsShown} of ${grouped(items.length)} items`
  return (
    <Card title={`The bank in ${currency}`} aside={aside}>
      <Facts
        facts={{
          [`Statements to ${lastDay}`]: shown(statements),
          Books: shown(books),
          Difference: shown(statements - books),
        }}
      />
      <Table
        label={`What explains the difference in ${currency}`}
        rows={items.slice(0, itemsShown)}
        empty="The books agree with the statements."
        columns={[
          ['Item', ({ kind, overdue }) => [inWords(kind), ' ', overdue && <Badge tone="bad">Overdue</Badge>]],
          ['What', subjectOf],
          ['Account', ({ entry, posting }) => customerOf(customers, (entry ?? posting)?.accountId)],
          ['Bank’s reference', ({ entry, posting }) => referenceOf(entry ?? posting)],
          ['Day', ({ day }) => day],
          ['Amount', ({ amount }) => shown(amount), 'number'],
        ]}
      />
    </Card>
  )
}
