import type { Money } from '../../ledger/money.ts'
import { choiceMeantBy, type RailName } from '../../rails/index.ts'
import { type DateOrder, daysMeantBy } from '../platform/written-dates.ts'
import { holdsOnlyGivenNames } from '../platform/written-names.ts'
import { lengthsMax, type Reader, type RowContext, readerOf } from './cells.ts'
import { type Field, type Header, nameFields } from './columns.ts'
import { lenientReaderOf, type RowDetails, readDetails } from './details.ts'
import type { PayrollRail } from './glossary.ts'
import { cellOf, paysById, savedOn } from './lines.ts'
import { readMoney, type Side } from './money.ts'
import { readRail } from './rail.ts'
import { folded, isNumber, type Line, textOf } from './table.ts'

/** A payment as the file gives it. What could not be read is left out, and has an error. */
export interface PayrollRow extends RowDetails {
  line: number
  rail?: RailName
  amount?: { side: Side; money: Money }
  recipient: { name?: string; type?: 'person' | 'organization'; birthDate?: string }
  /** Not yet checked against the rail. */
  account: Record<string, string>
  /** A saved recipient's id or external id. */
  recipientId?: string
  /** The file has no accounts, and pays that recipient's. */
  isBySavedId?: boolean
  reference: string | null
  externalId: string | null
  /** The transfer that it corrects, as a batch's results name it. Other systems' ids are passed over. */
  transferId?: string
}

export function readRow(line: Line, context: RowContext): PayrollRow {
  const { header, isOfPeople } = context
  const reader = readerOf(line, header, (error) => context.errors.push(error))
  const lenient = lenientReaderOf(line, context)
  const isBySavedId = paysById(header, context.saved)
  const recipientId = (isBySavedId || isOfPeople ? reader : lenient).text('recipient_id') || undefined
  const rail = isBySavedId ? readSavedRail(reader, line, context) : readRail(reader, context)
  return {
    line: line.number,
    rail: rail?.name,
    amount: isOfPeople ? undefined : readMoney(reader, line, rail, context),
    recipient: readRecipient(reader, context, isBySavedId),
    account: rail && !isBySavedId ? readAccount(reader, line, rail, context) : {},
    ...(recipientId && { recipientId, isBySavedId }),
    ...readDetails(lenient, context),
    reference: reader.text('reference') || null,
    externalId: reader.text('external_id') || null,
    transferId: /tr_\w+/.exec(textOf(cellOf(context.header, line, 'transfer_id')).toLowerCase())?.[0],
  }
}

function readSavedRail(reader: Reader, line: Line, context: RowContext): PayrollRail | undefined {
  const saved = savedOn(context.header, line, context.saved)
  if (!saved) {
    const detail = 'This account has no saved recipient with this id or external id.'
    return reader.fail('recipient_id', { code: 'recipient_unknown', detail })
  }
  const rail = readRail(reader, { ...context, rail: saved })
  if (!rail || rail.name === saved) return rail
  return reader.fail('rail', { code: 'rail_differs', detail: 'The saved recipient is paid on another rail.' })
}

function personalName([name, firstName, middleName, lastName]: (string | undefined)[]): string {
  const isWhole = name && !holdsOnlyGivenNames({ name, firstName, lastName }, folded)
  return isWhole ? name : [name || firstName, middleName, lastName].filter(Boolean).join(' ')
}

/** Whom a line pays, to show beside its errors. */
export function nameOn(header: Header, line: Line): string {
  const parts = nameFields.map((field) => textOf(cellOf(header, line, field)))
  const name = personalName(parts) || (parts.at(-1) as string)
  return name.slice(0, lengthsMax.name).replace(/[\0\p{Surrogate}\uFFFD]/gu, '?')
}

function readRecipient(reader: Reader, { dateOrder }: RowContext, mayLackName: boolean): PayrollRow['recipient'] {
  const { has, text, fail } = reader
  const parts = nameFields.map(text)
  const [personal, business] = [personalName(parts), parts.at(-1)]
  const kind = folded(text('type'))
  const isBusiness = /^(business|institution|company|organi[sz]ation)$/.test(kind) || (!!business && !personal)
  const isPerson = /^(person|individual|private)$/.test(kind)
  const name = parts.includes(undefined) ? undefined : (isBusiness && business) || personal
  if (name === '' && !mayLackName && (has('name') || has('last_name') || has('business_name'))) {
    fail('name', { code: 'name_missing', detail: 'There is no name. Screening needs the recipient’s.' })
  }

  const type = isBusiness ? 'organization' : isPerson ? 'person' : undefined
  return { name: name || undefined, type, birthDate: readBirthDate(reader, dateOrder) }
}

function readBirthDate({ text, fail }: Reader, order: DateOrder | undefined): string | undefined {
  const written = text('birth_date')
  if (!written || /^(-|n\/?a|null|none|unknown)$/i.test(written)) return undefined
  const [day, other] = daysMeantBy(written, order)
  if (day && !other) return day
  const cause = other
    ? 'The file’s dates do not show whether the day or the month comes first.'
    : /^\d{5}$/.test(written)
      ? 'This is a spreadsheet’s number for a date, in a cell that is not formatted as one.'
      : 'This is not a date with a year of four digits.'
  return fail('birth_date', { code: 'invalid_date', detail: `${cause} Write it as YYYY-MM-DD, or leave it out.` })
}

/** Only the rail's own fields: a payroll also lists the phone of someone who is paid to a bank. */
function readAccount(
  { text, fail }: Reader,
  line: Line,
  rail: PayrollRail,
  { header, warnings }: RowContext,
): Record<string, string> {
  const warn = (field: Field, code: string, detail: string): number =>
    warnings.push({ line: line.number, field, code, detail })
  const account: Record<string, string> = {}
  for (const { name, codesByName } of rail.recipientFields) {
    const written = text(name) ?? ''
    const isName = codesByName && /^[a-z]{2}\D*$/i.test(written)
    const code = isName && new Map(Object.entries(codesByName)).get(written.toLowerCase().replaceAll(' ', '-'))
    account[name] = code || written
    if (isName && !code) {
      const detail = `We do not know this bank by name. Give its code, like ${Object.values(codesByName)[0]}.`
      fail(name, { code: 'bank_unknown', detail })
    }
    const cell = cellOf(header, line, name)
    if (isNumber(cell) && cell.value > 1e11 && cell.value % 1e6 === 0) {
      warn(
        name,
        `${name}_rounded`,
        'This number ends in six zeros, as one does that a spreadsheet has rounded. Check it.',
      )
    }
  }
  const inRailColumn = text('rail') ?? ''
  const namesRail = header.glossary.railNamed(inRailColumn) === rail
  for (const { name, choices } of rail.optionalFields) {
    const written = text(name) || (namesRail ? undefined : choiceMeantBy(inRailColumn, choices))
    if (written) account[name] = written
  }
  if (account[rail.numberField] && text('recipient_code')) {
    warn('recipient_code', 'recipient_code_ignored', 'The account on this line is paid, not its recipient code.')
  }
  return account
}
