import type { Currency } from '../../ledger/money.ts'
import { looksGarbled, type Purpose, type RailName, type SourceOfFunds } from '../../rails/index.ts'
import type { DateOrder } from '../platform/written-dates.ts'
import type { Convention, Fault } from './amounts.ts'
import type { Field, Header } from './columns.ts'
import { cellOf, type SavedRails } from './lines.ts'
import { type Finding, type Line, textOf } from './table.ts'

/** What the request says of the rows. */
export interface RowDefaults {
  accountCurrency: Currency
  rail?: RailName
  /** A currency's code, or a side. */
  amountCurrency?: string
  /** The `amountCurrency` of an earlier file. It counts only where neither a heading nor a cell gives a currency. */
  usualCurrency?: string
  /** What a multiplier multiplies, in plain digits. */
  baseAmount?: string
  purpose?: Purpose
  sourceOfFunds?: SourceOfFunds
  saved?: SavedRails
  /** The file is read for its recipients alone, so it needs no amounts. */
  isOfPeople?: boolean
}

export interface RowContext extends RowDefaults {
  header: Header
  convention: Convention
  dateOrder?: DateOrder
  errors: Finding[]
  warnings: Finding[]
  /** The fields in which a value has been left out, with a warning. */
  passedOver: Set<Field>
}

export const lengthsMax: Record<Field, number> = {
  name: 200,
  reference: 140,
  external_id: 255,
  recipient_id: 255,
  purpose: 255,
  address: 140,
  city: 70,
  postal_code: 16,
}
const lengthMaxDefault = 100

/** One line's cells, and where to say what is wrong with them. */
export interface Reader {
  has(field: Field): boolean
  /** Undefined if the cell was refused. */
  text(field: Field): string | undefined
  fail(field: Field, fault: Fault): undefined
}

export function readerOf(line: Line, header: Header, report?: (finding: Finding & { field: Field }) => void): Reader {
  const fail = (field: Field, fault: Fault): undefined => void report?.({ line: line.number, field, ...fault })
  return {
    fail,
    has: (field) => header.columns[field] !== undefined,
    text(field) {
      const text = textOf(cellOf(header, line, field))
        .replace(/\s+/g, ' ')
        .normalize()
      const lengthMax = lengthsMax[field] ?? lengthMaxDefault
      if (/[\0\p{Surrogate}\uFFFD]/u.test(text) || (field.endsWith('name') && looksGarbled(text))) {
        const detail = 'A letter here is lost or garbled. Check it, and save the file as “CSV UTF-8”.'
        return fail(field, { code: 'not_utf8', detail })
      }
      if (/^(#N\/A|#[A-Z/0]+[!?]|Err:\d{3})$/.test(text)) {
        return fail(field, { code: 'formula_error', detail: `The spreadsheet shows ${text} here. Mend its formula.` })
      }
      if (text.length <= lengthMax) return text
      return fail(field, { code: 'too_long', detail: `This has more than ${lengthMax} characters. Shorten it.` })
    },
  }
}
