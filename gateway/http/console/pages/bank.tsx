/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { BankServices } from '../../../operations/bank/bank-lock.ts'
import { isOpen } from '../../../operations/bank/book.ts'
import { compareBank } from '../../../operations/bank/compare.ts'
import type { Problem } from '../../../platform/problem.ts'
import { type BankEntry, entryStatuses, listEntries } from '../../../records/bank/entries.ts'
import { openPostings, type Posting } from '../../../records/bank/postings.ts'
import { listStatements, type Statement } from '../../../records/bank/statements.ts'
import { mayChange } from '../../access.ts'
import { rolesTo } from '../../permissions.ts'
import { entryQuery } from '../../schemas/bank.ts'
import { journalId } from '../../schemas/journals.ts'
import type { ConsoleContext } from '../context.ts'
import { customerSuggestions } from '../pick-account.ts'
import { type Form, readQuery } from '../read-input.ts'
import { type Customers, comparedCards, customersIn, Entries, Statements } from '../ui/bank-cards.tsx'
import { Card, Tabs } from '../ui/blocks.tsx'
import { booksPage } from '../ui/books.tsx'
import { Choice, FileInput, type Filled, filledIn, Input, NameInput, Tick } from '../ui/fields.tsx'
import { type Html, inWords, shownMoney } from '../ui/html.ts'
import { paged } from '../ui/table.tsx'

export const heading = { title: 'Bank', note: 'The bank’s statements, against the books' } as const
const postingsOfferedMax = 100
const [statementsShown, statementsOfferedMax] = [20, 1_000]

export async function bankPage(
  context: ConsoleContext,
  services: BankServices,
  form: Form = {},
  problem?: Problem,
): Promise<Response> {
  const { db } = services
  const mayBook = mayChange(context.var.caller, rolesTo.bookBank)
  const { status, kind, is_guess: isGuess } = readQuery(context, entryQuery.omit({ cursor: true, limit: true }).shape)
  const { rows, pager } = await paged(
    context,
    (page) => listEntries(db, { status, kind, isGuess }, page),
    ({ number }) => number,
  )
  const hasProposals = (await listEntries(db, { status: 'proposed' }, { limit: 1 })).length > 0
  const [open, booked] = [rows.filter(isOpen), rows.filter((entry) => entry.status === 'matched')]
  const postings = (open.length > 0 ? await openPostings(db, '1970-01-01') : []).filter((posting) =>
    open.some(({ amount, currency }) => amount === posting.amount && currency === posting.currency),
  )
  const statements = await listStatements(db, { limit: statementsOfferedMax })
  const offered = postings.slice(-postingsOfferedMax)
  const customers = await customersIn(db, [...rows, ...offered])
  const filledFor = (sent: unknown): Filled => (sent ? filledIn(form, problem) : filledIn({}))
  const views = [
    ['All', ''],
    ...entryStatuses.map((each) => [each, `?status=${each}`]),
    ['unidentified', '?kind=unidentified'],
    ['by amount alone', '?is_guess=true'],
  ]
  const filters = mayBook && hasProposals && (
    <form method="post" action="/console/bank/proposals">
      <button type="submit">Book all proposals</button>
    </form>
  )
  return booksPage(
    context,
    { ...heading, filters, problem },
    mayBook && <Upload filled={filledIn({}, problem)} />,
    <Card title="Entries">
      <Tabs
        label="Entries"
        tabs={views.map(([text = '', query]) => ({
          text: inWords(text),
          href: `/console/bank${query}`,
          isCurrent: text === (status ?? kind ?? (isGuess ? 'by amount alone' : 'All')),
        }))}
      />
      <Entries rows={rows} customers={customers} />
      {pager}
    </Card>,
    mayBook && open.length > 0 && (
      <BookingForm
        entries={open}
        postings={offered}
        customers={customers}
        suggestions={await customerSuggestions(db)}
        filled={filledFor(form.entry)}
      />
    ),
    mayBook && booked.length > 0 && <UnbookingForm entries={booked} filled={filledFor(form.booked)} />,
    ...(await comparedCards(db, await compareBank(services))),
    <Card title="Latest statements">
      <Statements label="Table of statements" rows={statements.slice(0, statementsShown)} />
      {mayBook && statements.length > 0 && (
        <WithdrawalForm statements={statements} filled={filledFor(form.statement)} />
      )}
    </Card>,
  )
}

const Upload = ({ filled }: { filled: Filled }): Html => (
  <Card title="Import" aside="A camt.053 file or a zip of them, of up to 32 MiB. You see it before it is imported.">
    <form class="form" method="post" action="/console/bank" enctype="multipart/form-data">
      <FileInput label="Statement" filled={filled} />
      <button type="submit">Show the file</button>
    </form>
  </Card>
)

const described = (start: string, ...details: (string | null | undefined)[]): string =>
  [start, ...details.filter(Boolean).map((detail) => detail?.slice(0, 40))].join(' · ')

const choiceOf = (entry: BankEntry): string[] => [
  entry.id,
  described(`No. ${entry.number}: ${shownMoney(entry)}`, entry.counterparty ?? entry.remittance, entry.bankReference),
]

interface BookingProps {
  entries: BankEntry[]
  postings: Posting[]
  customers: Customers
  suggestions: string[]
  filled: Filled
}

function BookingForm({ entries, postings, customers, suggestions, filled }: BookingProps): Html {
  const choices = entries.map(choiceOf)
  const waiting = postings.map((posting) => [
    journalId(posting.journal),
    described(
      `${inWords(posting.kind)} of ${posting.postedOn}: ${shownMoney(posting)}`,
      customers.get(posting.accountId ?? '')?.name,
      posting.bankReference,
    ),
  ])
  return (
    <Card title="Book an entry">
      <form class="form" method="post" action="/console/bank/entries">
        <section class="fields">
          <Choice label="BankEntry" name="entry" filled={filled} choices={choices} />
          <Choice
            label="As"
            name="as"
            filled={filled}
            choices={['deposit', 'charge', 'unidentified', 'refund', 'match'].map((as) => [as, inWords(as)])}
          />
          <NameInput label="For a deposit: the customer" name="account_id" filled={filled} suggestions={suggestions} />
          <Choice
            label="For a refund: the entry that it undoes"
            name="entry_id"
            filled={filled}
            choices={[['', 'None'], ...choices]}
          />
          <Choice
            label="For a match: what has booked it"
            name="journal_id"
            filled={filled}
            choices={[['', 'None'], ...waiting]}
          />
        </section>
        <Tick
          name="allow_duplicate"
          label="Credit it even if the account has a deposit of this amount that waits for its entry"
        />
        <button type="submit">Book it</button>
      </form>
    </Card>
  )
}

const UnbookingForm = ({ entries, filled }: { entries: BankEntry[]; filled: Filled }): Html => (
  <Card title="Correct an entry" aside="Unbooking reverses what the entry booked, and puts it back in the list">
    <form class="form" method="post" action="/console/bank/unbook">
      <section class="fields">
        <Choice label="Booked entry" name="booked" filled={filled} choices={entries.map(choiceOf)} />
        <Input label="Why it is wrong" name="reason" filled={filled} />
      </section>
      <div class="filters">
        <button type="submit" class="quiet">
          Unbook it
        </button>
        {entries.some(({ isGuess }) => isGuess) && (
          <button type="submit" class="quiet" name="confirm" value="1">
            Its match is right
          </button>
        )}
      </div>
    </form>
  </Card>
)

const WithdrawalForm = ({ statements, filled }: { statements: Statement[]; filled: Filled }): Html => (
  <form class="form" method="post" action="/console/bank/withdraw">
    <section class="fields">
      <Choice
        label="Imported in error"
        name="statement"
        filled={filled}
        choices={statements.map(({ id, bankAccount, lastDay }) => [id, `${lastDay}, ${bankAccount}`])}
      />
      <Input label="Reason" name="reason" filled={filled} required />
    </section>
    <Tick name="with_later" label="Also those of its bank account that were imported after it" />
    <button type="submit" class="quiet">
      Withdraw it, and reverse what it booked
    </button>
  </form>
)
