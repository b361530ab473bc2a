import { stringify } from 'csv-stringify/sync'
import type { ExportedJournal, JournalPages } from '../../records/journals.ts'
import { journalJson } from '../schemas/journals.ts'

const header =
  'journal_id,posted_at,kind,reverses,account,direction,amount,currency,transfer_id,recipient_name,reference,memo\n'

/** A spreadsheet runs a cell that starts like this, and some trim it first. An apostrophe makes it text. */
const formula = /^[\t\r\n]|^\s*[=+\-@＝＋－＠]/
export const asText = (text: string | null | undefined): string =>
  text && formula.test(text) ? `'${text}` : (text ?? '')

/** One row for each entry. */
export async function* csv(pages: JournalPages): AsyncGenerator<string> {
  yield header
  for await (const page of pages) yield stringify(page.flatMap(rowsOf), { quoted_match: /[\r\t;]/ })
}

function rowsOf(journal: ExportedJournal): string[][] {
  const { id, posted_at, kind, reverses, memo, entries } = journalJson(journal)
  const { transfer } = journal
  const about = [transfer?.id, transfer?.recipientName, transfer?.reference, memo].map(asText)
  return entries.map(({ account, direction, amount, currency }) => [
    id,
    posted_at,
    kind,
    reverses ?? '',
    account,
    direction,
    amount,
    currency,
    ...about,
  ])
}
