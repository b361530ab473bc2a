import { Problem } from '../platform/problem.ts'

export const fileBytesMax = 16 * 1024 * 1024
export const rowsMax = 20_000
/** Those beyond are not read. */
export const columnsMax = 512
/** Leaves room for titles, totals and notes, which are not payments. */
export const filledLinesMax = rowsMax + 1_000

/** Only a workbook has numbers. Text is trimmed, and an empty cell is `''`. */
export type Cell = string | number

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
}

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
  new Problem('file_unreadable', `${cause} Send a CSV file in UTF-8, or an .xlsx workbook.`)

const plainly = new Intl.NumberFormat('en', { useGrouping: false, maximumSignificantDigits: 15 })

/** A spreadsheet keeps 15 digits. Beyond them is binary noise in an amount, and lost digits in an account. */
export function textOf(cell: Cell | undefined): string {
  if (typeof cell !== 'number') return cell ?? ''
  return Math.abs(cell) < 1e15 ? plainly.format(cell) : cell.toExponential().toUpperCase()
}
