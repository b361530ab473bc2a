import { type Currency, decimalsOf, formatMoney, type TrialBalanceLine } from '../../../ledger/index.ts'
import { dayOf } from '../../platform/calendar.ts'
import type { DayRate } from '../../records/books/day-rates.ts'
import type { ExportedJournal, JournalPages } from '../../records/journals.ts'
import { journalJson } from '../schemas/journals.ts'

/**
 * A line break would start a new directive, a semicolon a comment with tags, and a pipe the note. The format has no
 * escapes.
 */
const asText = (text: string): string =>
  text
    .replace(/[\p{Control}\p{Separator}]+/gu, ' ')
    .replaceAll(';', ',')
    .replaceAll('|', '/')
    .trim()

interface Preamble {
  currencies: Currency[]
  accountNames: AsyncIterable<string[]>
  rates: DayRate[]
  /** The opening balances, for an export that does not start at the first journal. */
  opening?: { at: Date; balances: TrialBalanceLine[] }
}

/** Declares every commodity and account, so that `hledger check --strict` passes. */
export async function* hledger(
  pages: JournalPages,
  { currencies, accountNames, rates, opening }: Preamble,
): AsyncGenerator<string> {
  const commodities = currencies.map((currency) => `commodity 1000.${'0'.repeat(decimalsOf(currency))} ${currency}\n`)
  yield `; Causeway's ledger. Debits are positive, and dates are in UTC.\n\n${commodities.join('')}\n`
  for await (const names of accountNames) yield names.map((name) => `account ${name}\n`).join('')
  yield `\n${rates.map(({ day, currency, perUsd }) => `P ${day} USD ${perUsd} ${currency}\n`).join('')}`
  if (opening) {
    const postings = opening.balances.map(({ account, balance }) => `    ${account}  ${formatMoney(balance)}\n`)
    yield `\n${dayOf(opening.at)} Opening balances\n${postings.join('')}`
  }

  let count = 0
  for await (const page of pages) {
    count += page.length
    yield page.map(transactionOf).join('')
  }
  yield `\n; End of export: ${count} journals.\n`
}

/** Users' text goes in the description, the one place where hledger looks for no tags or dates. */
function transactionOf(journal: ExportedJournal): string {
  const { id, posted_at, kind, reverses, memo, entries } = journalJson(journal)
  const { transfer } = journal
  const note = [kind, memo, transfer?.reference].flatMap((part) => (part ? asText(part) : [])).join(': ')
  const description = transfer ? `${asText(transfer.recipientName)} | ${note}` : note
  const tags = Object.entries({ kind, transfer: transfer?.id, reverses, posted: posted_at })
    .flatMap(([name, value]) => (value ? `${name}:${value}` : []))
    .join(', ')
  const postings = entries.map(
    ({ account, direction, amount, currency }) =>
      `    ${account}  ${direction === 'credit' ? '-' : ''}${amount} ${currency}\n`,
  )
  return `\n${posted_at.slice(0, 10)} (${id}) ${description}\n    ; ${tags}\n${postings.join('')}`
}
