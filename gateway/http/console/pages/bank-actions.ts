import type { BankServices } from '../../../operations/bank/bank-lock.ts'
import { bookEntry, bookProposals } from '../../../operations/bank/book.ts'
import { importStatements } from '../../../operations/bank/import.ts'
import { unbookEntry, withdrawStatement } from '../../../operations/bank/unbook.ts'
import type { Caller } from '../../../operations/callers.ts'
import { fieldProblem } from '../../../platform/problem.ts'
import { type BankEntry, findEntry } from '../../../records/bank/entries.ts'
import { findFunding } from '../../../records/bank/fundings.ts'
import { keepUpload, readUpload } from '../../../records/bank/uploads.ts'
import { validate } from '../../read-request.ts'
import { bookingBody } from '../../schemas/bank.ts'
import { reasonBody } from '../../schemas/common.ts'
import type { ConsoleContext } from '../context.ts'
import { pickCustomer } from '../pick-account.ts'
import type { Form } from '../read-input.ts'
import { readUploadForm } from '../read-upload.ts'
import { answer, type Flash, submit } from '../submit.ts'
import { preview } from '../ui/bank-cards.tsx'
import { booksPage } from '../ui/books.tsx'
import { counted, grouped, sentences, sizeOf } from '../ui/html.ts'
import { bankPage, heading } from './bank.tsx'

type Action = (form: Form, services: BankServices, actor: Caller) => Promise<Omit<Flash, 'to'>>

const to = '/console/bank'

const onBank =
  (act: Action) =>
  (context: ConsoleContext, services: BankServices): Promise<Response> =>
    submit(
      context,
      async (form) => ({ to, ...(await act(form, services, context.var.caller)) }),
      (form, problem) => bankPage(context, services, form, problem),
    )

export function submitStatement(context: ConsoleContext, services: BankServices): Promise<Response> {
  const shown = readUploadForm(context).then(async ({ content }) => {
    const statements = await importStatements(services, content, { actor: context.var.caller, dryRun: true })
    const upload = await keepUpload(services.db, content, services.now())
    return booksPage(context, heading, await preview(services.db, statements, upload))
  })
  return answer(context, shown, (problem) => bankPage(context, services, {}, problem))
}

export const submitImport = onBank(async ({ upload = '' }, services, actor) => {
  const content = await readUpload(services.db, upload)
  if (!content) throw fieldProblem('invalid_request', 'file', 'A file is kept for an hour. Choose it again.')
  const all = await importStatements(services, content, { actor })
  const fresh = all.filter(({ isRepeat }) => !isRepeat)
  if (fresh.length === 0) return { title: 'Nothing was imported: the file had been imported already.', fellShort: true }
  const entries = fresh.reduce((count, { newEntries }) => count + newEntries, 0)
  return {
    title: `Imported: ${counted(fresh.length, 'statement')}. New entries: ${grouped(entries)}.`,
    detail: sentences(
      fresh.length < all.length && `Imported before: ${counted(all.length - fresh.length, 'statement')}.`,
      entries > 0 && 'An import books nothing, so book below what it did not match.',
      ...[...new Set(fresh.flatMap(({ warnings }) => warnings))].slice(0, warningsSaidMax),
    ),
  }
})

const warningsSaidMax = 3

export const submitProposals = onBank(async (_, services, actor) => {
  const { booked, frozen } = await bookProposals(services, actor)
  const detail = frozen > 0 ? `Still proposed, because the account is frozen: ${grouped(frozen)}.` : undefined
  if (booked > 0) return { title: `Booked: ${counted(booked, 'deposit')}.`, detail, fellShort: frozen > 0 }
  return { title: 'Nothing was booked.', detail: detail ?? 'No entry is proposed.', fellShort: true }
})

const nameOf = (entry: BankEntry): string => `No. ${entry.number}, of ${sizeOf(entry)},`

export const submitBooking = onBank(async (form, services, actor) => {
  const { entry: id = '', as, entry_id, journal_id, account_id: customer } = form
  const before = await findEntry(services.db, id)
  const wanted = { field: 'account_id', currency: before?.currency }
  const isDeposit = (as ?? 'deposit') === 'deposit'
  const account = customer && isDeposit ? await pickCustomer(services.db, customer, wanted) : undefined
  const body = { as, entry_id, journal_id, account_id: account?.id, allow_duplicate: Boolean(form.allow_duplicate) }
  const entry = await bookEntry(services, id, validate(bookingBody, body), actor)
  const links = entry.accountId ? [{ path: `/console/accounts/${entry.accountId}/money`, text: 'See the account' }] : []
  if (before?.status === 'matched' && before.kind === entry.kind)
    return { title: `${nameOf(entry)} had been booked so already.`, links, fellShort: true }
  const funding = await findFunding(services.db, entry.subject ?? '')
  if (as === 'match' || (funding && funding.source !== 'statement'))
    return {
      title: `${nameOf(entry)} is matched with the ${entry.kind} that had booked it.`,
      detail: 'Nothing more was booked.',
      links,
    }
  return {
    title: `${nameOf(entry)} is booked as ${entry.kind === 'unidentified' ? entry.kind : `a ${entry.kind}`}.`,
    links,
  }
})

export const submitUnbooking = onBank(async ({ booked: id = '', reason, confirm }, services, actor) => {
  const before = await findEntry(services.db, id)
  if (before && before.status !== 'matched')
    return { title: `Nothing was changed: ${nameOf(before)} is not booked.`, fellShort: true }
  if (!confirm) {
    const entry = await unbookEntry(services, { id, ...validate(reasonBody, { reason }), actor })
    const detail = entry.status === 'matched' ? `It now matches another ${entry.kind}.` : 'It is back in the list.'
    return { title: `${nameOf(entry)} is unbooked.`, detail }
  }
  if (!before?.isGuess || !before.journal)
    return { title: 'Nothing was changed: that entry was not matched by its amount alone.', fellShort: true }
  return {
    title: `${nameOf(await bookEntry(services, id, { as: 'match', journal: before.journal }, actor))} is confirmed.`,
  }
})

export const submitWithdrawal = onBank(async ({ statement: id = '', reason, with_later: later }, services, actor) => {
  const withLater = Boolean(later)
  const { lastDay } = await withdrawStatement(services, { id, ...validate(reasonBody, { reason }), withLater, actor })
  return {
    title: `The statement of ${lastDay} is withdrawn${withLater ? ', with any that were imported after it' : ''}.`,
    detail: 'What its entries had booked is reversed.',
  }
})
