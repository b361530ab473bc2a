/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { formatMoney } from '../../../../ledger/index.ts'
import { bankFileBytesMax } from '../../../../rails/index.ts'
import { bookEntry, bookProposals, isOpen } from '../../../operations/bank/book.ts'
import { compareBank } from '../../../operations/bank/compare.ts'
import type { BankServices } from '../../../operations/bank/desk.ts'
import { importStatements } from '../../../operations/bank/import.ts'
import { unbookEntry, withdrawStatement } from '../../../operations/bank/unbook.ts'
import { fieldProblem, type Problem } from '../../../platform/problem.ts'
import { type Entry, entryStatuses, findEntry, listEntries } from '../../../records/bank/entries.ts'
import { openPostings, type Posting } from '../../../records/bank/postings.ts'
import { listStatements, type Statement } from '../../../records/bank/statements.ts'
import { keepUpload, readUpload } from '../../../records/bank/uploads.ts'
import { type Access, mayChange } from '../../access.ts'
import { validate } from '../../read-request.ts'
import { bookingBody, entryQuery } from '../../shapes/bank.ts'
import { reasonBody } from '../../shapes/common.ts'
import { journalId } from '../../shapes/journals.ts'
import { type Form, readForm, readQuery, refusal } from '../read-input.ts'
import { withUpload } from '../read-upload.ts'
import { Compared, Entries, Preview, Statements } from '../ui/bank-cards.tsx'
import { Card, Tabs } from '../ui/blocks.tsx'
import { booksPage } from '../ui/books.tsx'
import { Choice, FileInput, type Filled, filledIn, Input, Tick } from '../ui/fields.tsx'
import { grouped, type Html, inWords } from '../ui/html.ts'
import { paged } from '../ui/table.tsx'
import type { Visit } from '../visit.ts'

export const bookers: Access = ['treasury', 'funding']

const heading = { title: 'Bank', note: 'The bank’s statements, against the books' } as const
const postingsOfferedMax = 100
const [statementsShown, statementsOfferedMax] = [20, 1_000]

export async function bankPage(
  visit: Visit,
  services: BankServices,
  form: Form = {},
  problem?: Problem,
): Promise<Response> {
  const { db } = services
  const mayBook = mayChange(visit.var.caller, bookers)
  const { status, kind, is_guess: isGuess } = readQuery(visit, entryQuery.omit({ cursor: true, limit: true }).shape)
  const { rows, pager } = await paged(
    visit,
    (page) => listEntries(db, { status, kind, isGuess }, page),
    ({ number }) => number,
  )
  const hasProposals = (await listEntries(db, { status: 'proposed' }, { limit: 1 })).length > 0
  const [open, booked] = [rows.filter(isOpen), rows.filter((entry) => entry.status === 'matched')]
  const postings = (open.length > 0 ? await openPostings(db, '1970-01-01') : []).filter((posting) =>
    open.some(({ amount, currency }) => amount === posting.amount && currency === posting.currency),
  )
  const statements = await listStatements(db, { limit: statementsOfferedMax })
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
    visit,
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
      <Entries rows={rows} />
      {pager}
    </Card>,
    mayBook && open.length > 0 && (
      <BookingForm entries={open} postings={postings.slice(-postingsOfferedMax)} filled={filledFor(form.entry)} />
    ),
    mayBook && booked.length > 0 && <UnbookingForm entries={booked} filled={filledFor(form.booked)} />,
    ...(await compareBank(services)).map((comparison) => <Compared of={comparison} />),
    <Card title="Latest statements">
      <Statements label="Table of statements" rows={statements.slice(0, statementsShown)} />
      {mayBook && statements.length > 0 && (
        <WithdrawalForm statements={statements} filled={filledFor(form.statement)} />
      )}
    </Card>,
  )
}

const Upload = ({ filled }: { filled: Filled }): Html => (
  <Card title="Import" aside="A camt.053 file of up to 32 MiB. You see it before it is imported.">
    <form class="form" method="post" action="/console/bank" enctype="multipart/form-data">
      <FileInput label="Statement" filled={filled} />
      <button type="submit">Show the file</button>
    </form>
  </Card>
)

const choiceOf = (entry: Entry): string[] => [entry.id, `No. ${entry.number}: ${grouped(formatMoney(entry))}`]

function BookingForm({ entries, postings, filled }: { entries: Entry[]; postings: Posting[]; filled: Filled }): Html {
  const choices = entries.map(choiceOf)
  const waiting = postings.map((posting) => [
    journalId(posting.journal),
    `${inWords(posting.kind)} of ${posting.postedOn}: ${grouped(formatMoney(posting))}`,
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

const UnbookingForm = ({ entries, filled }: { entries: Entry[]; filled: Filled }): Html => (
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

export function submitStatement(visit: Visit, services: BankServices): Promise<Response> {
  return withUpload(visit, bankFileBytesMax, async ({ content }) => {
    const statements = await importStatements(services, content, { actor: visit.var.caller, dryRun: true })
    const upload = await keepUpload(services.db, content, services.now())
    return booksPage(visit, heading, <Preview statements={statements} upload={upload} />)
  }).catch((error) => bankPage(visit, services, {}, refusal(error)))
}

type Action = (form: Form, services: BankServices, actor: Visit['var']['caller']) => Promise<unknown>

const submit =
  (act: Action) =>
  async (visit: Visit, services: BankServices): Promise<Response> => {
    const form = await readForm(visit)
    return act(form, services, visit.var.caller).then(
      () => visit.redirect('/console/bank', 303),
      (error) => bankPage(visit, services, form, refusal(error)),
    )
  }

export const submitImport = submit(async ({ upload = '' }, services, actor) => {
  const content = await readUpload(services.db, upload)
  if (!content) throw fieldProblem('invalid_request', 'file', 'A file is kept for an hour. Choose it again.')
  return importStatements(services, content, { actor })
})

export const submitProposals = submit((_, services, actor) => bookProposals(services, actor))

export const submitBooking = submit(async ({ entry = '', as, entry_id, journal_id, ...form }, services, actor) => {
  const body = {
    as,
    entry_id,
    journal_id,
    account_id: form.account_id?.trim(),
    allow_duplicate: Boolean(form.allow_duplicate),
  }
  return bookEntry(services, entry, validate(bookingBody, body), actor)
})

export const submitUnbooking = submit(async ({ booked: id = '', reason, confirm }, services, actor) => {
  if (!confirm) return unbookEntry(services, { id, ...validate(reasonBody, { reason }), actor })
  const journal = (await findEntry(services.db, id))?.journal
  return journal && bookEntry(services, id, { as: 'match', journal }, actor)
})

export const submitWithdrawal = submit(async ({ statement: id = '', reason, with_later: later }, services, actor) =>
  withdrawStatement(services, { id, ...validate(reasonBody, { reason }), withLater: Boolean(later), actor }),
)
