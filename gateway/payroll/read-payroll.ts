import { decodeText, type RailName } from '../../rails/index.ts'
import { fieldProblem } from '../platform/problem.ts'
import { dateOrderOf } from '../platform/written-dates.ts'
import { conventionOf, type DecimalMark, readAmount } from './amounts.ts'
import type { RowContext, RowDefaults } from './cells.ts'
import {
  amountFields,
  type Field,
  fieldsWith,
  findHeader,
  type Header,
  type HeaderReading,
  headerCandidates,
  headerKey,
  headingOf,
  type Mapping,
  remapped,
} from './columns.ts'
import { readCsv } from './csv.ts'
import {
  hasAny,
  headerFault,
  hiddenRow,
  missingColumns,
  notCalculated,
  saidOnce,
  unfinished,
  unreadAccounts,
} from './findings.ts'
import { type Glossary, glossaryOf, type PayrollRail } from './glossary.ts'
import {
  amountCellOf,
  cellOf,
  lacksValues,
  misalignment,
  paysById,
  recipientIdOn,
  type Skipped,
  sortLines,
} from './lines.ts'
import { namesCurrency, paysWholeUnits } from './money.ts'
import { nameOn, type PayrollRow, readRow } from './row.ts'
import {
  type Finding,
  filledLinesMax,
  folded,
  type Line,
  quoted,
  rowsMax,
  type Table,
  textOf,
  thinned,
  tooManyRows,
  unreadable,
} from './table.ts'
import { isWorkbook, readWorkbook } from './workbook.ts'

/** What an account last chose for the files with one header. */
export interface Choices {
  columns: Mapping
  amountCurrency: string | null
  /** The currency holds only for this rail: on another, what the recipient gets is in another currency. */
  rail: RailName | null
}

export interface ReadOptions extends Omit<RowDefaults, 'usualCurrency'> {
  rails: PayrollRail[]
  columns?: Mapping
  /** The account's earlier choices, by the key of their header. */
  remembered?: Map<string, Choices>
  decimal?: DecimalMark
  sheet?: string
}

/** How a file was understood. */
export interface Layout {
  sheet: string | null
  headings: string[]
  columns: Mapping
  skipped: Skipped[]
  /** What was taken from the account's earlier choices. */
  remembered: { fields: Field[]; amountCurrency: string | null }
}

export interface Payroll {
  layout: Layout
  /** Set if the user's choices fitted the header, and so are worth remembering. */
  chosen?: Choices & { key: string }
  /** Every line that is meant as a payment, whether or not it could be read. */
  rowCount: number
  rows: PayrollRow[]
  /** All that is in its column of saved recipients. Read it again with those that exist, as `saved`. */
  recipientIds: string[]
  hasAmounts: boolean
  /** Whom each line pays, as far as it says. */
  names: Map<number, string>
  errors: Finding[]
  warnings: Finding[]
}

async function readTables(bytes: Buffer, glossary: Glossary): Promise<Table[]> {
  if (isWorkbook(bytes)) return readWorkbook(bytes)
  const text = decodeText(bytes)
  if (/^(%PDF|\s*[{<[]\s*["{?!])/.test(text.slice(0, 4))) throw unreadable('The file is not a table.')
  const table = readCsv(text, glossary)
  if (headerCandidates(table.lines).some(({ cells }) => cells.join().includes('\0')))
    throw unreadable('The file has a NUL byte, so it is not text.')
  return [table]
}

/** Reads every line, and keeps every error. It throws only if there is no table, or too large a one. */
export async function readPayroll(file: Buffer, options: ReadOptions): Promise<Payroll> {
  const glossary = glossaryOf(options.rails)
  const known = fieldsWith(glossary.headingsByField.keys())
  if (!Object.keys(options.columns ?? {}).every((field) => known.includes(field))) {
    const message = `Give pairs such as name:Employee,amount:Net. The fields are: ${known.join(', ')}.`
    throw fieldProblem('invalid_request', 'columns', message)
  }
  const earlierFor = (line: Line): Choices | undefined => options.remembered?.get(headerKey(line))
  const mappingFor = (line: Line): Mapping => remapped(earlierFor(line)?.columns, options.columns)
  const { table, header, errors } = chooseTable(await readTables(file, glossary), options.sheet, {
    glossary,
    rail: options.rail,
    mappingFor,
  })
  if (table.lines.length > filledLinesMax) throw tooManyRows()
  const sheet = table.sheet ?? null
  const headless = headerFault(header)
  if (headless) {
    const layout = { sheet, headings: [], columns: {}, skipped: [], remembered: { fields: [], amountCurrency: null } }
    return {
      layout,
      rowCount: table.lines.length,
      rows: [],
      recipientIds: [],
      hasAmounts: false,
      names: new Map(),
      errors: [headless],
      warnings: [],
    }
  }

  const earlier = earlierFor(header.line)
  const rail = options.rail ?? null
  const earlierCurrency = earlier?.rail === rail ? earlier.amountCurrency : null
  // Where one row names a currency, those that do not may well mean that one.
  const isSaid = (line: Line): boolean => line.number > header.line.number && namesCurrency(header, line)
  const usualCurrency =
    earlierCurrency && !options.amountCurrency && !table.lines.some(isSaid) ? earlierCurrency : undefined
  const { payments, skipped, rows, misplaced, ...found } = readLines(table, { ...options, usualCurrency, header })
  const ofHeader = [...header.errors, ...missingColumns(header, rows, options)]
  const headings = header.line.cells.map(headingOf)
  const columns = Object.fromEntries(
    Object.entries(header.columns).map(([field, index]) => [field, headings[index] as string]),
  )

  const mapping = mappingFor(header.line)
  const fields = (Object.keys(earlier?.columns ?? {}) as Field[]).filter(
    (field) => field in mapping && options.columns?.[field] === undefined,
  )
  const remembered = { fields, amountCurrency: usualCurrency ?? null }
  const hasChosen =
    (options.columns || (earlier && options.amountCurrency)) &&
    !header.errors.some(({ field }) => mapping[field as Field])
  const fits = !found.errors.some(({ field }) => field === 'currency')
  const amountCurrency = (fits && options.amountCurrency) || earlierCurrency
  return {
    layout: { sheet, headings: headings.filter(Boolean), columns, skipped, remembered },
    chosen: hasChosen ? { key: headerKey(header.line), columns: mapping, rail, amountCurrency } : undefined,
    rowCount: payments.length,
    rows,
    recipientIds: table.lines
      .map((line) => recipientIdOn(header, line))
      .filter((id) => /^[^\0\p{Surrogate}]{1,255}$/u.test(id)),
    hasAmounts: hasAny(header, amountFields),
    names: new Map(payments.map((line) => [line.number, nameOn(header, line)])),
    errors: thinned(
      errors.concat(
        ofHeader,
        misplaced,
        saidOnce(found.errors, ofHeader, header, rows.length),
        unfinished(table, header, payments.length),
      ),
    ),
    warnings: header.warnings.concat(
      paysById(header, options.saved) ? unreadAccounts(header, payments) : [],
      found.warnings,
    ),
  }
}

interface ReadLines extends Pick<Payroll, 'rows' | 'errors' | 'warnings'> {
  payments: Line[]
  skipped: Skipped[]
  /** The errors of lines above the header. */
  misplaced: Finding[]
}

function readLines(table: Table, given: RowDefaults & { header: Header; decimal?: DecimalMark }): ReadLines {
  const { header, decimal } = given
  const body = table.lines.filter((line) => line.number > header.line.number)
  const amounts = body.map((line) => ({
    line: line.number,
    amount: readAmount(amountCellOf(header, line)),
    mustBeWhole: () => paysWholeUnits(line, given),
  }))
  const convention = decimal ? { mark: decimal } : conventionOf(amounts, header.groupsByComma)
  const { payments, skipped, warnings, errors: misplaced } = sortLines(table, header, convention, given.saved)
  if (payments.length > rowsMax) throw tooManyRows()

  const dateOrder = dateOrderOf(payments.map((line) => textOf(cellOf(header, line, 'birth_date'))))
  const context: RowContext = { ...given, convention, dateOrder, warnings, errors: [], passedOver: new Set() }
  const rows: PayrollRow[] = []
  for (const line of payments) {
    const detail = misalignment(table, header, line)
    if (detail) context.errors.push({ line: line.number, field: null, code: 'row_misaligned', detail })
    else if (lacksValues(header, line)) context.errors.push(notCalculated(line))
    else rows.push(readRow(line, context))
    if (line.isHidden) warnings.push(hiddenRow(line))
  }
  return { payments, skipped, rows, misplaced, errors: context.errors, warnings }
}

/**
 * Finds the sheet that has payments. If two have, the user must choose, since paying the first would drop the other's
 * rows.
 */
function chooseTable(
  tables: Table[],
  sheet: string | undefined,
  reading: HeaderReading,
): { table: Table; header: Header; errors: Finding[] } {
  const namesOf = (some: Table[]): string =>
    quoted(
      some.map((table) => `${table.sheet}`),
      ', ',
    )
  const named = tables.filter((table) => !sheet || !table.sheet || folded(table.sheet) === folded(sheet))
  if (sheet && named.length === 0) throw fieldProblem('invalid_request', 'sheet', `Use one of: ${namesOf(tables)}.`)
  const headed = named.flatMap((table) => {
    const header = findHeader(table.lines, reading)
    return header ? { table, header } : []
  })
  const paying = (payees: readonly Field[]): typeof headed =>
    headed.filter(({ header }) => hasAny(header, payees) && hasAny(header, amountFields))
  const rivals = [paying(reading.glossary.accountFields), paying(['recipient_id'])].find((some) => some[0]) ?? headed
  if (!rivals[0]) throw unreadable('The file is empty, or has no line of two cells or more.')
  const cause = `The sheets ${namesOf(rivals.map(({ table }) => table))} may each hold payments.`
  const advice = { detail: `${cause} Choose one with sheet.`, plain: `${cause} Name one below.` }
  return { ...rivals[0], errors: rivals[1] ? [{ line: null, field: 'sheet', code: 'sheet_ambiguous', ...advice }] : [] }
}
