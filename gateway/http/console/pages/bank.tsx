/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import { formatMoney, money } from '../../../../ledger/index.ts'
import { bankFileBytesMax } from '../../../../rails/index.ts'
import { type BankServices, bookEntry, bookProposals, isOpen } from '../../../operations/bank/book.ts'
import { type Comparison, compareBank } from '../../../operations/bank/compare.ts'
import { importStatements } from '../../../operations/bank/import.ts'
import type { Problem } from '../../../platform/problem.ts'
import { type Entry, entryStatuses, listEntries } from '../../../records/bank/entries.ts'
import { listStatements } from '../../../records/bank/statements.ts'
import { type Access, mayChange } from '../../access.ts'
import { validate } from '../../read-request.ts'
import { bookingBody, entryQuery } from '../../shapes/bank.ts'
import { type Form, readForm, readQuery, refusal } from '../read-input.ts'
import { withUpload } from '../read-upload.ts'
import { Badge, Card, Facts, Tabs } from '../ui/blocks.tsx'
import { booksPage } from '../ui/books.tsx'
import { Choice, FileInput, type Filled, filledIn, Input } from '../ui/fields.tsx'
import { grouped, type Html, inWords } from '../ui/html.ts'
import { paged, Table } from '../ui/table.tsx'
import { Amount, Link, Text } from '../ui/values.tsx'
import type { Visit } from '../visit.ts'

export const bookers: Access = ['treasury', 'funding']

const tones = { matched: 'good', proposed: 'busy', unmatched: 'warn' } as const
const itemsShown = 50

export async function bankPage(
  visit: Visit,
  services: BankServices,
  form: Form = {},
  problem?: Problem,
): Promise<Response> {
  const { db } = services
  const mayBook = mayChange(visit.var.caller, bookers)
  const filter = readQuery(visit, { status: entryQuery.shape.status, kind: entryQuery.shape.kind })
  const { rows, pager } = await paged(
    visit,
    (page) => listEntries(db, filter, page),
    ({ number }) => number,
  )
  const hasProposals = (await listEntries(db, { status: 'proposed' }, { limit: 1 })).length > 0
  const open = rows.filter(isOpen)
  const filled = filledIn(form, problem)
  const views = [
    ['All', ''],
    ...entryStatuses.map((status) => [status, `?status=${status}`]),
    ['unidentified', '?kind=unidentified'],
  ]
  const filters = mayBook && hasProposals && (
    <form method="post" action="/console/bank/proposals">
      <button type="submit">Book all proposals</button>
    </form>
  )
  return booksPage(
    visit,
    { title: 'Bank', note: 'The bank’s statements, against the books', filters, problem },
    mayBook && <Upload filled={filled} />,
    <Card title="Entries">
      <Tabs
        label="Entries"
        tabs={views.map(([text = '', query]) => ({
          text: inWords(text),
          href: `/console/bank${query}`,
          isCurrent: text === (filter.status ?? filter.kind ?? 'All'),
        }))}
      />
      <Entries rows={rows} />
      {pager}
    </Card>,
    mayBook && open.length > 0 && <BookingForm entries={open} filled={filled} />,
    ...(await comparisonCards(services)),
    await statementsCard(services),
  )
}

const Upload = ({ filled }: { filled: Filled }): Html => (
  <Card title="Import" aside="A camt.053 file of up to 32 MiB. It books nothing.">
    <form class="form" method="post" action="/console/bank" enctype="multipart/form-data">
      <FileInput label="Statement" filled={filled} />
      <button type="submit">Import</button>
    </form>
  </Card>
)

const wordingOf = ({ counterparty, remittance }: Entry): string => [counterparty, remittance].filter(Boolean).join(': ')

const Entries = ({ rows }: { rows: Entry[] }): Html => (
  <Table
    label="Table of bank entries"
    rows={rows}
    empty="There are none."
    columns={[
      ['No.', ({ number }) => number],
      ['Day', ({ bookedOn }) => <time>{bookedOn}</time>],
      [
        'Text',
        (entry) => (
          <p class="prose">
            <Text of={wordingOf(entry)} />
          </p>
        ),
      ],
      ['Status', ({ status, kind }) => <Badge tone={tones[status]}>{inWords(kind ?? status)}</Badge>],
      ['Account', ({ accountId }) => accountId && <Link to="account" id={accountId} />],
      ['Amount', (entry) => <Amount of={entry} />, 'number'],
    ]}
  />
)

function BookingForm({ entries, filled }: { entries: Entry[]; filled: Filled }): Html {
  const choices = entries.map((entry): [string, string] => [
    entry.id,
    `No. ${entry.number}: ${grouped(formatMoney(entry))}`,
  ])
  return (
    <Card title="Book an entry">
      <form class="form" method="post" action="/console/bank/entries">
        <section class="fields">
          <Choice label="Entry" name="entry" filled={filled} choices={choices} />
          <Choice
            label="As"
            name="as"
            filled={filled}
            choices={['deposit', 'charge', 'unidentified', 'refund', 'match'].map((as) => [as, inWords(as)])}
          />
          <Input label="For a deposit: the account’s id" name="account_id" filled={filled} />
          <Choice
            label="For a refund: the entry that it undoes"
            name="entry_id"
            filled={filled}
            choices={[['', 'None'], ...choices]}
          />
          <Input label="For a match: the journal’s id" name="journal_id" filled={filled} />
        </section>
        <button type="submit">Book it</button>
      </form>
    </Card>
  )
}

export const comparisonCards = async (services: Pick<BankServices, 'db' | 'chart'>): Promise<Child[]> =>
  (await compareBank(services)).map((comparison) => <Compared of={comparison} />)

function Compared({ of: { currency, lastDay, statements, books, items } }: { of: Comparison }): Html {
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
          ['Item', ({ kind }) => inWords(kind)],
          ['Id', ({ id }) => id && <span class="id whole">{id}</span>],
          ['Day', ({ day }) => day],
          ['Amount', ({ amount }) => shown(amount), 'number'],
        ]}
      />
    </Card>
  )
}

const statementsCard = async ({ db }: BankServices): Promise<Child> => (
  <Card title="Latest statements">
    <Table
      label="Table of statements"
      rows={await listStatements(db, { limit: 10 })}
      empty="None has been imported."
      columns={[
        ['Bank account', ({ bankAccount }) => <Text of={bankAccount} />],
        ['Days', ({ firstDay, lastDay }) => `${firstDay} to ${lastDay}`],
        ['Warnings', ({ warnings }) => <p class="prose">{warnings.join(' ')}</p>],
        ['Entries', ({ entryCount }) => grouped(entryCount), 'number'],
        ['Closing', ({ closing, currency }) => <Amount of={money(closing, currency)} />, 'number'],
      ]}
    />
  </Card>
)

const thenShow = (visit: Visit, services: BankServices, work: Promise<unknown>, form?: Form): Promise<Response> =>
  work.then(
    () => visit.redirect('/console/bank', 303),
    (error) => bankPage(visit, services, form, refusal(error)),
  )

export function submitStatement(visit: Visit, services: BankServices): Promise<Response> {
  const { caller: actor } = visit.var
  const imported = withUpload(visit, bankFileBytesMax, ({ content }) => importStatements(services, content, { actor }))
  return thenShow(visit, services, imported)
}

export const submitProposals = (visit: Visit, services: BankServices): Promise<Response> =>
  thenShow(visit, services, bookProposals(services, visit.var.caller))

export async function submitBooking(visit: Visit, services: BankServices): Promise<Response> {
  const form = await readForm(visit)
  const { entry = '', as, entry_id, account_id: account, journal_id: journal } = form
  const body = { as, entry_id, account_id: account?.trim(), journal_id: journal?.trim() }
  const book = async (): Promise<Entry> => bookEntry(services, entry, validate(bookingBody, body), visit.var.caller)
  return thenShow(visit, services, book(), form)
}
