import { railRules } from '../../rails/index.ts'
import { giveWay } from '../platform/give-way.ts'
import { fieldProblem } from '../platform/problem.ts'
import { conventionOf, type DecimalMark, readAmount } from './amounts.ts'
import {
  accountFields,
  amountFields,
  type Field,
  findHeader,
  folded,
  type Header,
  headerCandidates,
  headerKey,
  headingOf,
  looksLikeAccount,
  type Mapping,
} from './columns.ts'
import { readCsv } from './csv.ts'
import { amountCellOf, misalignment, type Skipped, sortLines } from './lines.ts'
import { type PayrollRow, type RowDefaults, readRow } from './row.ts'
import {
  type Finding,
  filledLinesMax,
  type Line,
  quoted,
  rowsMax,
  type Table,
  tooManyRows,
  unreadable,
} from './table.ts'
import { isWorkbook, readWorkbook } from './workbook.ts'

export interface ReadOptions extends RowDefaults {
  columns?: Mapping
  /** Earlier mappings, by the key of their header. */
  remembered?: Map<string, Mapping>
  decimal?: DecimalMark
  sheet?: string
}

/** How a file was understood. */
export interface Layout {
  sheet: string | null
  headings: string[]
  columns: Mapping
  skipped: Skipped[]
}

export interface Payroll {
  layout: Layout
  /** Set if the user's mapping fitted the header, and so is worth remembering. */
  mapped?: { key: string; columns: Mapping }
  /** Every line that is meant as a payment, whether or not it could be read. */
  rowCount: number
  rows: PayrollRow[]
  errors: Finding[]
  warnings: Finding[]
}

/** Goes by the file's first bytes: browsers give CSV the media type of a workbook. */
export async function readTables(bytes: Buffer): Promise<Table[]> {
  if (isWorkbook(bytes)) return readWorkbook(bytes)
  const start = bytes.toString('latin1', 0, 4)
  if (start === '\xd0\xcf\x11\xe0') throw unreadable('The file is an old .xls workbook, or has a password.')
  if (/^(%PDF|\s*[{<[]\s*["{?!])/.test(start)) throw unreadable('The file is not a table.')
  const table = await readCsv(bytes)
  if (headerCandidates(table.lines).some(({ cells }) => cells.join().includes('\0')))
    throw unreadable('The file is not text.')
  return [table]
}

/** The key of each line that may be a header, to look earlier mappings up by. */
export async function headerKeysOf(tables: Table[]): Promise<string[]> {
  const keys: string[] = []
  for (const line of tables.flatMap(({ lines }) => headerCandidates(lines))) {
    await giveWay()
    keys.push(headerKey(line))
  }
  return keys
}

/** Reads every line, and keeps every error. It throws only if there is no table, or too large a one. */
export async function readPayroll(tables: Table[], options: ReadOptions): Promise<Payroll> {
  const mappingFor = (line: Line): Mapping => ({ ...options.remembered?.get(headerKey(line)), ...options.columns })
  const { table, header, errors } = await chooseTable(tables, options.sheet, mappingFor)
  if (table.lines.length > filledLinesMax) throw tooManyRows()
  const isHeaded = Object.keys(header.columns).length > 1 || !header.line.cells.some(looksLikeAccount)
  if (!isHeaded) {
    const detail = 'The file has no header. Add a first line that names the columns, such as name, phone, amount.'
    const error = { line: header.line.number, field: null, code: 'header_missing', detail }
    const layout = { sheet: table.sheet ?? null, headings: [], columns: {}, skipped: [] }
    return { layout, rowCount: table.lines.length, rows: [], errors: [error], warnings: [] }
  }

  const amounts = table.lines
    .filter((line) => line.number > header.line.number)
    .map((line) => ({ line: line.number, amount: readAmount(amountCellOf(header, line)) }))
  const convention = options.decimal ? { mark: options.decimal } : conventionOf(amounts, header.groupsByComma)
  await giveWay()
  const { payments, skipped, warnings, errors: misplaced } = await sortLines(table, header, convention)
  if (payments.length > rowsMax) throw tooManyRows()

  const context = { ...options, header, convention, warnings, errors: [] as Finding[] }
  const rows: PayrollRow[] = []
  for (const line of payments) {
    await giveWay()
    const detail = misalignment(table, header, line)
    if (detail) context.errors.push({ line: line.number, field: null, code: 'row_misaligned', detail })
    else rows.push(readRow(line, context))
    if (line.isHidden) warnings.push(hiddenRow(line))
  }

  const ofHeader = [...header.errors, ...missingColumns(header, rows, options)]
  const headings = header.line.cells.map(headingOf)
  const columns = Object.fromEntries(Object.entries(header.columns).map(([field, index]) => [field, headings[index]]))
  const isMapped = options.columns && header.errors.length === 0
  return {
    layout: { sheet: table.sheet ?? null, headings: headings.filter(Boolean), columns, skipped },
    mapped: isMapped ? { key: headerKey(header.line), columns: mappingFor(header.line) } : undefined,
    rowCount: payments.length,
    rows,
    errors: errors.concat(
      ofHeader,
      misplaced,
      saidOnce(context.errors, ofHeader, header, rows.length),
      unfinished(table, header, payments.length),
    ),
    warnings,
  }
}

const hiddenRow = ({ number }: Line): Finding => ({
  line: number,
  field: null,
  code: 'row_hidden',
  detail: 'This row is hidden or filtered out in the workbook, and will be paid. Delete it if it should not be.',
})

const hasAny = ({ columns }: Header, some: readonly Field[]): boolean => some.some((field) => field in columns)

/** The sheet that has payments. With two, paying the first would drop the other's rows. */
async function chooseTable(
  tables: Table[],
  sheet: string | undefined,
  mappingFor: (line: Line) => Mapping,
): Promise<{ table: Table; header: Header; errors: Finding[] }> {
  const namesOf = (some: Table[]): string =>
    quoted(
      some.map((table) => `${table.sheet}`),
      ', ',
    )
  const named = tables.filter((table) => !sheet || !table.sheet || folded(table.sheet) === folded(sheet))
  if (sheet && named.length === 0) throw fieldProblem('invalid_request', 'sheet', `Use one of: ${namesOf(tables)}.`)
  const headed: { table: Table; header: Header }[] = []
  for (const table of named) {
    await giveWay()
    const header = findHeader(table.lines, mappingFor)
    if (header) headed.push({ table, header })
  }
  const paying = headed.filter(({ header }) => hasAny(header, accountFields) && hasAny(header, amountFields))
  const rivals = paying.length > 0 ? paying : headed
  if (!rivals[0]) throw unreadable('The file is empty, or has no line of two cells or more.')
  const detail = `The sheets ${namesOf(rivals.map(({ table }) => table))} may each hold payments. Choose one with sheet.`
  return { ...rivals[0], errors: rivals[1] ? [{ line: null, field: 'sheet', code: 'sheet_ambiguous', detail }] : [] }
}

function missingColumns(header: Header, rows: PayrollRow[], { rail, baseAmount }: ReadOptions): Finding[] {
  const missing = new Map<string, string>()
  const remedy = (field: string): string => `Add one headed ${field}, or say which it is: columns=${field}:HEADING.`
  if (!hasAny(header, ['name', 'last_name', 'business_name'])) {
    missing.set('name', `No column has the recipients’ names, which screening needs. ${remedy('name')}`)
  }
  if (!hasAny(header, amountFields) && !baseAmount) {
    const multiplies = 'The file has only a multiplier. Give the amount that it multiplies as base_amount.'
    missing.set(
      'amount',
      hasAny(header, ['multiplier']) ? multiplies : `No column has the amounts. ${remedy('amount')}`,
    )
  }
  const paysElsewhere =
    !hasAny(header, accountFields) && header.line.cells.some((cell) => /email|walletaddress/.test(folded(cell)))
  const cause = paysElsewhere ? 'No rail can pay an email or a wallet address. ' : ''
  for (const used of new Set(rows.length > 0 ? rows.map((row) => row.rail) : [rail])) {
    for (const { name } of used ? railRules[used].recipientFields : []) {
      if (!(name in header.columns)) missing.set(name, `${cause}${used} needs a ${name} column. ${remedy(name)}`)
    }
  }
  return [...missing]
    .filter(([field]) => !header.errors.some((error) => error.field === field))
    .map(([field, detail]) => ({ line: header.line.number, field, code: 'column_missing', detail }))
}

/** What is wrong with the header, or missing from every row, is one error and not one for each row. */
function saidOnce(errors: Finding[], ofHeader: Finding[], header: Header, rowCount: number): Finding[] {
  let left = errors.filter(({ field }) => !ofHeader.some((error) => error.field === field))
  for (const code of ['rail_missing', 'currency_missing']) {
    const same = left.filter((error) => error.code === code)
    if (!same[0] || same.length < rowCount) continue
    left = [{ ...same[0], line: header.line.number }, ...left.filter((error) => error.code !== code)]
  }
  return left
}

function unfinished({ unclosedQuoteAt }: Table, header: Header, rowCount: number): Finding[] {
  if (unclosedQuoteAt) {
    const detail = 'A quotation mark here is never closed, or the line is too long, so the rest could not be read.'
    return [{ line: unclosedQuoteAt, field: null, code: 'quote_unclosed', detail }]
  }
  const detail = 'There is no payment below the header.'
  return rowCount === 0 ? [{ line: header.line.number, field: null, code: 'no_rows', detail }] : []
}
