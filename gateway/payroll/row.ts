import { Decimal } from 'decimal.js'
import { type Currency, decimalsOf, type Money, parseMoney } from '../../ledger/money.ts'
import { type RailName, railNames, railRules } from '../../rails/index.ts'
import { type Convention, currencyOfSign, digitsOf, type Fault, readAmount } from './amounts.ts'
import { bankCodeBySlug } from './banks.ts'
import { accountFields, currencyInHeading, type Field, folded, type Header, nameFields } from './columns.ts'
import { amountFieldOf, cellOf } from './lines.ts'
import { type Finding, type Line, textOf } from './table.ts'

/** Which amount is fixed: what the account pays, or what the recipient gets. */
export type Side = 'send' | 'receive'

/** A payment as the file gives it. What could not be read is left out, and has an error. */
export interface PayrollRow {
  line: number
  rail?: RailName
  amount?: { side: Side; money: Money }
  recipient: { name?: string; type?: 'person' | 'organization'; birthDate?: string }
  /** Not yet checked against the rail. */
  account: Record<string, string>
  reference: string | null
  externalId: string | null
  /** The transfer that it corrects, as a batch's results name it. Other systems' ids are passed over. */
  transferId?: string
}

/** What the request says of the rows. */
export interface RowDefaults {
  accountCurrency: Currency
  rail?: RailName
  /** A currency's code, or a side. */
  amountCurrency?: string
  /** What a multiplier multiplies, in plain digits. */
  baseAmount?: string
}

export interface RowContext extends RowDefaults {
  header: Header
  convention: Convention
  errors: Finding[]
  warnings: Finding[]
}

const railsByName = new Map<string, RailName>([
  ...railNames.flatMap((rail) => [rail, railRules[rail].title].map((name) => [folded(name), rail] as const)),
  ...['safaricom', 'mpesaken'].map((name) => [name, 'mpesa'] as const),
  ...['mtn', 'mtnmomouga'].map((name) => [name, 'mtn_momo'] as const),
])

const sidesByName = new Map<string, Side>([
  ['SEND', 'send'],
  ['SOURCE', 'send'],
  ['RECEIVE', 'receive'],
  ['TARGET', 'receive'],
])

const lengthsMax: Partial<Record<Field, number>> = { name: 200, reference: 140, external_id: 255 }
const lengthMaxDefault = 100

/** One line's cells, and where to say what is wrong with them. */
interface Reader {
  has(field: Field): boolean
  /** Undefined if the cell was refused. */
  text(field: Field): string | undefined
  fail(field: Field, fault: Fault): undefined
}

function readerOf(line: Line, { header, errors }: RowContext): Reader {
  const fail = (field: Field, fault: Fault): undefined => void errors.push({ line: line.number, field, ...fault })
  return {
    fail,
    has: (field) => header.columns[field] !== undefined,
    text(field) {
      const text = textOf(cellOf(header, line, field))
        .replace(/\s+/g, ' ')
        .normalize()
      const lengthMax = lengthsMax[field] ?? lengthMaxDefault
      if (/[\0\p{Surrogate}\uFFFD]/u.test(text)) {
        return fail(field, { code: 'not_utf8', detail: 'A character here is not UTF-8. Save the file as “CSV UTF-8”.' })
      }
      if (/^#(N\/A|[A-Z/0]+[!?])$/.test(text)) {
        return fail(field, { code: 'formula_error', detail: `The spreadsheet shows ${text} here. Mend its formula.` })
      }
      if (text.length <= lengthMax) return text
      return fail(field, { code: 'too_long', detail: `This has more than ${lengthMax} characters. Shorten it.` })
    },
  }
}

export function readRow(line: Line, context: RowContext): PayrollRow {
  const reader = readerOf(line, context)
  const rail = readRail(reader, context)
  return {
    line: line.number,
    rail,
    amount: readMoney(reader, line, rail, context),
    recipient: readRecipient(reader),
    account: readAccount(reader, line, rail, context),
    reference: reader.text('reference') || null,
    externalId: reader.text('external_id') || null,
    transferId: /tr_\w+/.exec(textOf(cellOf(context.header, line, 'transfer_id')).toLowerCase())?.[0],
  }
}

function readRail({ text, fail }: Reader, { rail }: RowDefaults): RailName | undefined {
  const name = text('rail')
  if (name === undefined) return undefined
  if (name === '') {
    return (
      rail ??
      fail('rail', { code: 'rail_missing', detail: 'No rail is named. Choose one, or give it in a rail column.' })
    )
  }
  const detail = `There is no such rail. Use one of: ${railNames.join(', ')}.`
  return railsByName.get(folded(name)) ?? fail('rail', { code: 'rail_unknown', detail })
}

function readRecipient({ has, text, fail }: Reader): PayrollRow['recipient'] {
  const parts = nameFields.map(text)
  const [whole, first, middle, last, business] = parts
  const personal = whole || [first, middle, last].filter(Boolean).join(' ')
  const kind = folded(text('type'))
  const isBusiness = /^(business|institution|company|organi[sz]ation)$/.test(kind) || (!!business && !personal)
  const isPerson = /^(person|individual|private)$/.test(kind)
  const name = parts.includes(undefined) ? undefined : (isBusiness && business) || personal
  if (name === '' && (has('name') || has('last_name') || has('business_name'))) {
    fail('name', { code: 'name_missing', detail: 'There is no name. Screening needs the recipient’s.' })
  }

  const birthDate = text('birth_date') || undefined
  const isDate =
    /^(19|20)\d\d-/.test(birthDate ?? '') && new Date(birthDate as string).toJSON()?.slice(0, 10) === birthDate
  if (birthDate && !isDate) {
    fail('birth_date', { code: 'invalid_date', detail: 'Write the date as YYYY-MM-DD, or leave it out.' })
  }
  return { name: name || undefined, type: isBusiness ? 'organization' : isPerson ? 'person' : undefined, birthDate }
}

/** Only the rail's own fields: a payroll also lists the phone of someone who is paid to a bank. */
function readAccount(
  { text, fail }: Reader,
  line: Line,
  rail: RailName | undefined,
  { header, warnings }: RowContext,
): Record<string, string> {
  const warn = (field: Field, code: string, detail: string): number =>
    warnings.push({ line: line.number, field, code, detail })
  const wanted = rail ? railRules[rail].recipientFields.map(({ name }) => name) : []
  const account = Object.fromEntries(
    accountFields.filter((field) => wanted.includes(field)).map((field) => [field, text(field) ?? '']),
  )
  if (/^[a-z]{2}/i.test(account.bank_code ?? '')) {
    const code = bankCodeBySlug.get((account.bank_code as string).toLowerCase().replaceAll(' ', '-'))
    if (code) account.bank_code = code
    else
      fail('bank_code', { code: 'bank_unknown', detail: 'We do not know this bank by name. Give its code, like 044.' })
  }
  const phone = cellOf(header, line, 'phone')
  if (account.phone && typeof phone === 'number' && phone > 1e11 && phone % 1e6 === 0) {
    warn(
      'phone',
      'phone_rounded',
      'This number ends in six zeros, as one does that a spreadsheet has rounded. Check it.',
    )
  }
  if (account.account_number && text('recipient_code')) {
    warn('recipient_code', 'recipient_code_ignored', 'The bank account on this line is paid, not its recipient code.')
  }
  return account
}

function readMoney(reader: Reader, line: Line, rail: RailName | undefined, context: RowContext): PayrollRow['amount'] {
  const { header, convention, baseAmount, accountCurrency } = context
  const isMultiple = !!baseAmount && cellOf(header, line, amountFieldOf(header, line)) === ''
  const field = isMultiple ? 'multiplier' : amountFieldOf(header, line)
  if (reader.text(field) === undefined) return undefined
  const written = readAmount(isMultiple ? cellOf(header, line, field) || 1 : cellOf(header, line, field))
  const read = digitsOf(written, convention)
  if (typeof read !== 'string') reader.fail(field, read)
  if (!rail) return undefined

  const currencyOn = { send: accountCurrency, receive: railRules[rail].currency }
  const columnSide = { send_amount: 'send', receive_amount: 'receive' }[field as string]
  const heading = currencyInHeading(header.line.cells[header.columns[field] ?? -1])
  const stated = [written.sign, reader.text('currency'), heading, columnSide, header.currency, context.amountCurrency]
  const side = misfit(reader, rail, currencyOn) ?? sideOf(stated, rail, currencyOn)
  if (typeof side !== 'string') return reader.fail('currency', side)
  if (typeof read !== 'string') return undefined

  const digits = isMultiple ? new Decimal(read).times(baseAmount).toFixed() : read
  const currency = currencyOn[side]
  const money = parseMoney(digits, currency)
  if (money) return { side, money }
  const detail = `${digits} has too many decimals: ${currency} has ${decimalsOf(currency) || 'none'}. Round it.`
  return reader.fail(field, { code: 'invalid_amount', detail })
}

const ends = (rail: RailName, { send, receive }: Record<Side, Currency>): string =>
  `The account holds ${send}, and ${rail} pays ${receive}.`

/** A line that names the currency at either end must name ours. */
function misfit({ text }: Reader, rail: RailName, currencyOn: Record<Side, Currency>): Fault | undefined {
  for (const side of ['send', 'receive'] as const) {
    const named = currencyOfSign(text(`${side}_currency`) ?? '')
    if (named && named !== currencyOn[side]) {
      const detail = `${ends(rail, currencyOn)} This line would ${side} another currency. Change the account or the rail.`
      return { code: 'currency_unsupported', detail }
    }
  }
  return undefined
}

/** The side that fits all that is said of the amount. Where one currency is on both, the recipient gets the amount. */
function sideOf(stated: (string | undefined)[], rail: RailName, currencyOn: Record<Side, Currency>): Side | Fault {
  const said = [...new Set(stated.flatMap((each) => (each ? currencyOfSign(each) : [])))]
  const fits = (word: string, side: Side): boolean => word === currencyOn[side] || sidesByName.get(word) === side
  const [side, other] = (['receive', 'send'] as const).filter((each) => said.every((word) => fits(word, each)))
  const { send, receive } = currencyOn
  if (side && (!other || send === receive)) return side
  if (side) {
    const detail = `Nothing says whether the amount is ${receive} to receive or ${send} to send. Give amount_currency, or add a currency column.`
    return { code: 'currency_missing', detail }
  }
  if (said.some((word) => !fits(word, 'send') && !fits(word, 'receive'))) {
    return { code: 'currency_unsupported', detail: `${ends(rail, currencyOn)} The amount is in another currency.` }
  }
  const detail = `The amount is said to be in both ${receive} and ${send}. Make the file and amount_currency agree.`
  return { code: 'currency_conflict', detail }
}
