import { Decimal } from 'decimal.js'
import { currencies } from '../../ledger/money.ts'
import type { RailName } from '../../rails/index.ts'
import { type Convention, digitsOf, readAmount } from './amounts.ts'
import { amountFields, type Field, type Header, looksLikeAccount, nameFields } from './columns.ts'
import { type Cell, type Finding, folded, isUncalculated, type Line, type Table, textOf } from './table.ts'

/** A line that is not a payment, and is not blank. */
export interface Skipped {
  line: number
  reason: 'title' | 'header' | 'total' | 'note'
}

/** The rails of the saved recipients that a file names, by what it calls them. */
export type SavedRails = Map<string, RailName>

interface SortedLines {
  payments: Line[]
  skipped: Skipped[]
  errors: Finding[]
  warnings: Finding[]
}

export function cellOf({ columns }: Header, { cells }: Line, field: Field): Cell {
  const index = columns[field]
  return index === undefined ? '' : (cells[index] ?? '')
}

/** Where a line has both a send and a receive amount, the send amount counts. */
export const amountFieldOf = (header: Header, line: Line): (typeof amountFields)[number] =>
  amountFields.find((field) => cellOf(header, line, field) !== '') ?? 'amount'

export const amountCellOf = (header: Header, line: Line): Cell => cellOf(header, line, amountFieldOf(header, line))

const isAccountIn = (cell: Cell): boolean => looksLikeAccount(cell) || /\S@\S/.test(textOf(cell))

const hasAccount = (header: Header, line: Line): boolean =>
  header.glossary.accountFields.some((field) => /[\d@]/.test(textOf(cellOf(header, line, field))))

/** What a line calls a saved recipient, as `Reader.text` would give it. */
export const recipientIdOn = (header: Header, line: Line): string =>
  textOf(cellOf(header, line, 'recipient_id'))
    .replace(/\s+/g, ' ')
    .normalize()

const hasOnlyIds = ({ columns, glossary }: Header): boolean =>
  'recipient_id' in columns && !glossary.accountFields.some((field) => field in columns)

/** A file that has accounts pays those, and no saved one in place of a blank. One that has none may pay by id. */
export const paysById = (header: Header, saved: SavedRails | undefined): boolean =>
  saved !== undefined && hasOnlyIds(header)

/** The rail of the saved recipient that a line pays. */
export const savedOn = (header: Header, line: Line, saved: SavedRails | undefined): RailName | undefined =>
  paysById(header, saved) ? saved?.get(recipientIdOn(header, line)) : undefined

/** Whether formulas that no spreadsheet has calculated hide what the line pays. */
export const lacksValues = ({ columns }: Header, { cells }: Line): boolean =>
  Object.values(columns).some((index) => isUncalculated(cells[index])) || cells.every((cell) => textOf(cell) === '')

/** "Total Kenya Ltd" is a payee, so a line is a total only if it says nothing more, or its sum proves it. */
const totalLabel = new RegExp(
  `^(grand|sub|net)?(totals?|totale|sum|summe|gesamt|jumla)(amount|net|pay|payroll|paid|due|\\d+[a-z]*|${currencies.join('|')})?$`,
  'i',
)

/** Tells payments from titles, totals and notes. Whatever is in doubt is a payment, and is then refused by line. */
export function sortLines(
  table: Table,
  header: Header,
  convention: Convention,
  saved: SavedRails | undefined,
): SortedLines {
  const sorted: SortedLines = { payments: [], skipped: [], errors: [], warnings: [] }
  const isById = paysById(header, saved)
  const hasPayee = (line: Line): boolean =>
    isById ? /\d/.test(recipientIdOn(header, line)) || !!savedOn(header, line, saved) : hasAccount(header, line)
  const lastWithAccount = table.lines.findLast(hasPayee)?.number ?? Number.POSITIVE_INFINITY
  const zero = new Decimal(0)
  let sums = { all: zero, section: zero, isKnown: true }
  let lastPayment = header.line.number

  for (const line of table.lines) {
    if (line === header.line) continue
    const { number, cells } = line
    const skip = (reason: Skipped['reason']): number => sorted.skipped.push({ line: number, reason })
    const warn = (code: string, detail: string): number =>
      sorted.warnings.push({ line: number, field: null, code, detail })
    const digits = digitsOf(readAmount(amountCellOf(header, line)), convention)
    const amount = typeof digits === 'string' ? new Decimal(digits) : undefined

    if (number < header.line.number) {
      if (amount && header.glossary.accountFields.some((field) => isAccountIn(cellOf(header, line, field)))) {
        const detail = 'This looks like a payment, but is above the header. Move it below.'
        sorted.errors.push({ line: number, field: null, code: 'row_above_header', detail })
      } else skip('title')
      continue
    }
    if (cells.every((cell, index) => folded(cell) === folded(header.line.cells[index])) && cells.some(folded)) {
      skip('header')
      continue
    }
    const addsUp = !!amount && (amount.eq(sums.all) || amount.eq(sums.section))
    const isPayees = hasPayee(line)
    if (!isPayees || isById) {
      const words = cells.map(folded).filter((cell) => /\p{L}{4}|^sum$/u.test(cell))
      const isProven = addsUp && sorted.payments.length > 1 && words.every((word) => word.includes('total'))
      const names = nameFields.map((field) => folded(cellOf(header, line, field))).filter(Boolean)
      const saysTotal = (names.length > 0 ? names : words).some((word) => totalLabel.test(word))
      // A total may have a count of people where the others have an id.
      if (isPayees ? saysTotal && addsUp : saysTotal || isProven) {
        if (amount && sums.isKnown && !addsUp) {
          warn(
            'total_differs',
            `This total is ${amount}, but the lines above add up to ${sums.all}. One may be missing.`,
          )
        }
        sums = { ...sums, section: zero }
        skip('total')
        continue
      }
      if (isPayees && (saysTotal || (isProven && line === table.lines.at(-1))))
        warn('may_be_total', 'This line would pay a saved recipient, and looks like a total. Delete it if it is one.')
      const isSetApart = number > lastWithAccount && number > lastPayment + 1
      if (isSetApart && !amount && cells.filter((cell) => cell !== '').length === 1 && !lacksValues(header, line)) {
        warn('line_skipped', 'This line has no account and no amount, so it is taken for a note and pays nobody.')
        skip('note')
        continue
      }
    }
    sorted.payments.push(line)
    lastPayment = number
    sums = {
      all: sums.all.plus(amount ?? 0),
      section: sums.section.plus(amount ?? 0),
      isKnown: sums.isKnown && !!amount,
    }
  }
  return sorted
}

/** Why a CSV line's cells cannot be trusted to be under their headings. */
export function misalignment({ separator }: Table, header: Header, line: Line): string | undefined {
  if (!separator) return undefined
  const cells = line.cells.map(textOf)
  const width = header.line.cells.length
  const holdsLines = (cell: string): boolean =>
    /[\r\n]/.test(cell) && cell.split(separator).length >= width && looksLikeAccount(cell)
  if (cells.some(holdsLines)) return 'A quotation mark here takes in the lines below it. Close it, or remove it.'

  const at = header.columns[amountFieldOf(header, line)] ?? width
  const next = cells[at + 1] ?? ''
  const isPayeesId = hasOnlyIds(header) && header.columns.recipient_id === at + 1
  const hasNoPlace = cells.length > width || header.line.cells[at + 1] === '' || (/^00/.test(next) && !isPayeesId)
  if (separator === ',' && hasNoPlace && /^\D*[\d.]+$/.test(cells[at] ?? '') && /^\d{1,3}(\.\d+)?\D?$/.test(next)) {
    return 'A comma seems to have cut the amount in two. Put the amount in quotation marks, or remove the comma.'
  }
  if (!cells.slice(width).some(Boolean)) return undefined
  return 'This line has more cells than the header. Put a cell that holds the separator in quotation marks.'
}
