import { Problem } from '../platform/problem.ts'

export const fileBytesMax = 16 * 1024 * 1024
export const rowsMax = 20_000
/** Columns beyond this many are not read. */
export const columnsMax = 512
/** Leaves room for titles, totals and notes, which are not payments. */
export const filledLinesMax = rowsMax + 1_000

/** A workbook's number, with the currency sign or the leading zeros that its format adds. */
export interface NumberCell {
  value: number
  sign?: string
  padded?: string
}

/** Text is trimmed, and an empty cell is `''`. A program that writes a workbook may leave its formulas without values. */
export type Cell = string | NumberCell | { isUncalculated: true }

export const isNumber = (cell: Cell | undefined): cell is NumberCell => typeof cell === 'object' && 'value' in cell

export const isUncalculated = (cell: Cell | undefined): boolean => typeof cell === 'object' && 'isUncalculated' in cell

/** A line that is not blank, numbered as the user's editor or spreadsheet shows it. */
export interface Line {
  number: number
  cells: Cell[]
  isHidden?: boolean
}

/** A CSV file, or one sheet of a workbook. */
export interface Table {
  sheet?: string
  separator?: string
  lines: Line[]
  /** The line of a quotation mark that is never closed. Nothing from there on could be read. */
  unclosedQuoteAt?: number
}

/** An error or a warning. It never quotes a name or an account, so that it can outlive their erasure. */
export interface Finding {
  /** Null when it concerns the whole draft. */
  line: number | null
  field: string | null
  code: string
  detail: string
  /** The detail for someone at a form, if it speaks of the API. */
  plain?: string
}

export const inLineOrder = (findings: Finding[]): Finding[] =>
  findings.toSorted((a, b) => (a.line ?? -1) - (b.line ?? -1))

const errorsInFullMax = 5_000

/** A row can have an error in every column. Past a point, each line keeps only its first. */
export const thinned = (errors: Finding[]): Finding[] =>
  inLineOrder(errors).filter(({ line }, at, all) => at < errorsInFullMax || line !== all[at - 1]?.line)

export const figure = (count: number): string => count.toLocaleString('en-GB')

const namesQuotedMax = 20

export const quoted = (names: string[], separator: string): string =>
  names
    .slice(0, namesQuotedMax)
    .map((name) => `“${name}”`)
    .concat(names.length > namesQuotedMax ? 'others' : [])
    .join(separator)

export const tooManyRows = (): Problem =>
  new Problem('body_too_large', `The file has more than ${figure(rowsMax)} rows. Split it.`)

export const unreadable = (cause: string): Problem =>
  new Problem('file_unreadable', `${cause} Send a CSV file, or an .xlsx or .xls workbook.`)

const plainly = new Intl.NumberFormat('en', { useGrouping: false, maximumSignificantDigits: 15 })

/** A spreadsheet keeps 15 digits. Beyond them is binary noise in an amount, and lost digits in an account. */
export const numberText = (value: number): string =>
  Math.abs(value) < 1e15 ? plainly.format(value) : value.toExponential().toUpperCase()

export function textOf(cell: Cell | undefined): string {
  if (isNumber(cell)) return cell.padded ?? numberText(cell.value)
  return typeof cell === 'string' ? cell : ''
}

export const headingLengthMax = 200

/** A heading or a name, without its case, accents, spaces and punctuation. */
export const folded = (cell: Cell | undefined): string =>
  textOf(cell)
    .slice(0, headingLengthMax)
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}\p{Sc}]/gu, '')
