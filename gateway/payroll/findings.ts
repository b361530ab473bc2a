// What is wrong with a file's header or with a whole line, as against one cell.

import type { RowDefaults } from './cells.ts'
import { amountFields, countColumns, type Field, type Header, headingOf, looksLikeAccount } from './columns.ts'
import { paysById } from './lines.ts'
import type { PayrollRow } from './row.ts'
import { type Finding, folded, isUncalculated, type Line, type Table, textOf } from './table.ts'

export const notCalculated = ({ number }: Line): Finding => ({
  line: number,
  field: null,
  code: 'formula_not_calculated',
  detail: 'The formulas on this line have no saved values. Open the file in a spreadsheet, and save it.',
})

export const hiddenRow = ({ number }: Line): Finding => ({
  line: number,
  field: null,
  code: 'row_hidden',
  detail: 'This row is hidden or filtered out in the workbook, and will be paid. Delete it if it should not be.',
})

export const hasAny = ({ columns }: Header, some: readonly Field[]): boolean => some.some((field) => field in columns)

export function headerFault(header: Header): Finding | undefined {
  const { line } = header
  if (countColumns(header) > 1) return undefined
  if (line.cells.some(isUncalculated)) return notCalculated(line)
  const detail = 'The file has no header. Add a first line that names the columns, as the rail’s template does.'
  return line.cells.some(looksLikeAccount)
    ? { line: line.number, field: null, code: 'header_missing', detail }
    : undefined
}

export function missingColumns(
  header: Header,
  rows: PayrollRow[],
  { rail, baseAmount, isOfPeople, saved }: RowDefaults,
): Finding[] {
  const { accountFields, inWords, rails } = header.glossary
  const missing = new Map<string, Pick<Finding, 'detail' | 'plain'>>()
  const lacks = (field: string, cause: string): unknown =>
    missing.set(field, {
      detail: `${cause} Add one headed ${field}, or say which it is: columns=${field}:HEADING.`,
      plain: `${cause} Add one headed “${inWords(field)}”, or choose the column below.`,
    })
  const needsPayees = !paysById(header, saved)
  const namesNobody = 'recipient_id' in header.columns && !hasAny(header, accountFields) && !isOfPeople
  const ofIds = namesNobody ? 'None of the file’s ids is a saved recipient’s. ' : ''
  if (needsPayees && !hasAny(header, ['name', 'last_name', 'business_name'])) {
    lacks('name', `${ofIds}No column has the recipients’ names, which screening needs.`)
  }
  if (!hasAny(header, amountFields) && !baseAmount && !isOfPeople) {
    const advice = 'The file has only a multiplier. Give the amount that it multiplies'
    if (hasAny(header, ['multiplier']))
      missing.set('amount', { detail: `${advice} as base_amount.`, plain: `${advice} below.` })
    else lacks('amount', 'No column has the amounts.')
  }
  const paysElsewhere =
    !hasAny(header, accountFields) && header.line.cells.some((cell) => /email|walletaddress/.test(folded(cell)))
  const cause = paysElsewhere ? 'No rail can pay an email or a wallet address. ' : ofIds
  const used = new Set(rows.length > 0 ? rows.map((row) => row.rail) : [rail])
  for (const { title, recipientFields } of rails.filter(({ name }) => needsPayees && used.has(name))) {
    for (const { name } of recipientFields) {
      if (!(name in header.columns)) lacks(name, `${cause}${title} needs a column for the ${inWords(name)}.`)
    }
  }
  return [...missing]
    .filter(([field]) => !header.errors.some((error) => error.field === field))
    .map(([field, advice]) => ({ line: header.line.number, field, code: 'column_missing', ...advice }))
}

/** A file that pays by id may have meant its own accounts, under a heading that we do not know. */
export function unreadAccounts({ line, columns }: Header, payments: Line[]): Finding[] {
  const isRead = new Set(Object.values(columns))
  return [...line.cells.keys()]
    .filter((index) => !isRead.has(index) && payments.some(({ cells }) => /(\d[ -]?){9}/.test(textOf(cells[index]))))
    .map((index) => ({
      line: line.number,
      field: null,
      code: 'column_unread',
      detail: `“${headingOf(line.cells[index])}” may hold accounts, and is not read. The saved recipients’ accounts would be paid.`,
    }))
}

/** What is wrong with the header, or missing from every row, is one error and not one for each row. */
export function saidOnce(errors: Finding[], ofHeader: Finding[], header: Header, rowCount: number): Finding[] {
  let left = errors.filter(({ field }) => !ofHeader.some((error) => error.field === field))
  for (const code of ['rail_missing', 'currency_missing']) {
    const same = left.filter((error) => error.code === code)
    if (!same[0] || same.length < rowCount) continue
    left = [{ ...same[0], line: header.line.number }, ...left.filter((error) => error.code !== code)]
  }
  return left
}

export function unfinished({ unclosedQuoteAt }: Table, header: Header, rowCount: number): Finding[] {
  if (unclosedQuoteAt) {
    const detail = 'A quotation mark here is never closed, or the line is too long, so the rest could not be read.'
    return [{ line: unclosedQuoteAt, field: null, code: 'quote_unclosed', detail }]
  }
  const detail = 'There is no payment below the header.'
  return rowCount === 0 ? [{ line: header.line.number, field: null, code: 'no_rows', detail }] : []
}
