import { hash } from 'node:crypto'
import { type Currency, currencies } from '../../ledger/money.ts'
import { type Cell, type Finding, type Line, quoted, textOf } from './table.ts'

/**
 * What a column can hold, and the headings that say so, without case, spaces, punctuation or brackets.
 * A bare `id` is left out: it is usually the person's, not the payment's. So are `net` and `salary`: which of a
 * payroll's sums is to be paid is for the user to say.
 */
const headings = {
  name: 'name fullname recipientname beneficiaryname payeename employeename accountname accountholder accountholdername',
  first_name: 'firstname givenname forename recipientfirstname',
  middle_name: 'middlename othernames',
  last_name: 'lastname surname familyname recipientlastname recipientsurname',
  business_name: 'businessname recipientbusinessname',
  type: 'recipienttype receivertype type',
  birth_date: 'birthdate dateofbirth dob',
  phone: 'phone phonenumber phoneno mobile mobilenumber mobileno mobilephone msisdn mpesanumber creditidentitystring',
  iban: 'iban',
  sort_code: 'sortcode',
  bank_code: 'bankcode bankcodeorslug',
  branch_code: 'branchcode',
  account_number: 'accountnumber accountno bankaccountnumber',
  amount: 'amount transferamount paymentamount',
  currency: 'currency amountcurrency currencycode',
  send_amount: 'sendamount sendingamount sourceamount',
  send_currency: 'sendcurrency sendingcurrency sourcecurrency',
  receive_amount: 'receiveamount receivingamount targetamount',
  receive_currency: 'receivecurrency receivingcurrency targetcurrency',
  multiplier: 'paymentamountmultiplier multiplier',
  rail: 'rail telco',
  reference: 'reference paymentreference transfernote purposeofpayment narration description',
  external_id: 'externalid paymentid transferreference',
  recipient_code: 'recipientcode',
  transfer_id: 'transferid',
}

export type Field = keyof typeof headings
export const fields = Object.keys(headings) as Field[]

export const accountFields = ['phone', 'iban', 'sort_code', 'bank_code', 'branch_code', 'account_number'] as const
export const nameFields = ['name', 'first_name', 'middle_name', 'last_name', 'business_name'] as const
export const amountFields = ['send_amount', 'receive_amount', 'amount'] as const

/**
 * If two columns fit one of these fields, the heading that is listed first above wins. For any other field, the user
 * must choose.
 */
const harmlessFields: Field[] = ['name', 'type', 'rail', 'reference', 'external_id']

const known = new Map(
  fields.flatMap((field) => headings[field].split(' ').map((heading, rank) => [heading, { field, rank }] as const)),
)

/** The user's own choice of a heading for each of some fields. An empty one means that no column holds the field. */
export type Mapping = Partial<Record<Field, string>>

const isAmount = (field: string): boolean => amountFields.some((each) => each === field)

/** Once the user has said which column is paid, no other amount may take its place. */
const choosesAmount = (mapping: Mapping): boolean => amountFields.some((field) => mapping[field])

/** A new choice overrules an earlier one for the same field, the same column, the amount, or the whole of a name. */
export function remapped(earlier: Mapping = {}, chosen: Mapping = {}): Mapping {
  const taken = new Set(Object.values(chosen).filter(Boolean).map(folded))
  const kept = Object.entries(earlier).filter(
    ([field, heading]) => !taken.has(folded(heading)) && !(isAmount(field) && choosesAmount(chosen)),
  )
  return { ...Object.fromEntries(kept), ...(chosen.first_name && chosen.last_name && { name: '' }), ...chosen }
}

export const inWords = (field: string): string => (field === 'iban' ? 'IBAN' : field.replaceAll('_', ' '))

export interface Header {
  line: Line
  columns: Partial<Record<Field, number>>
  /** What the layout says of every amount. */
  currency?: Currency
  groupsByComma?: boolean
  errors: Finding[]
}

const headingLengthMax = 200
const linesAboveHeaderMax = 50
const unitWords =
  'kshs?|euros?|pounds?|sterling|dollars?|francs?|naira|rand|zł|kr|cents?|pence|kobo|minor units|thousands'
const currencyWord = new RegExp(`(?<![a-z])(in )?(${currencies.join('|')}|${unitWords})(?![a-z])|\\p{Sc}`, 'giu')
/** Any other currency's code counts only in capitals, since many are words too. */
const otherCodes = Intl.supportedValuesOf('currency').filter((code) => code !== 'ALL' && code !== 'TOP')
const otherCode = new RegExp(`(?<![A-Za-z])(${otherCodes.join('|')})(?![A-Za-z])`)

export const folded = (cell: Cell | undefined): string =>
  textOf(cell)
    .slice(0, headingLengthMax)
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}€£$₦]/gu, '')

/** A cell's text as a heading that can be stored and shown. */
export const headingOf = (cell: Cell | undefined): string =>
  textOf(cell)
    .slice(0, headingLengthMax)
    .replace(/[\0\p{Surrogate}]/gu, '')

function meaningOf(cell: Cell): { field: Field; rank: number } | undefined {
  const heading = textOf(cell).slice(0, headingLengthMax)
  const bare = folded(heading.replace(/\(.*?\)|\[.*?\]/g, '').replace(currencyWord, ''))
  return known.get(bare.replace(/optional$|thisoverridesallotherdetailsifavailable$/, ''))
}

export const countKnownHeadings = (cells: Cell[]): number =>
  new Set(cells.flatMap((cell) => meaningOf(cell)?.field ?? [])).size

/** The unit that a heading gives its amounts, as in `Amount (KES)`, whether or not it is one that can be paid. */
export const currencyInHeading = (heading: Cell | undefined): string | undefined =>
  (textOf(heading).match(currencyWord) ?? otherCode.exec(textOf(heading)))?.[0].replace(/^in /i, '')

/** What a mapping is remembered by: the same headings give the same key, in any order or case. */
export const headerKey = ({ cells }: Line): string =>
  hash('sha256', cells.map(folded).filter(Boolean).sort().join()).slice(0, 32)

export const headerCandidates = (lines: Line[]): Line[] => lines.slice(0, linesAboveHeaderMax)

const filledCount = ({ cells }: Line): number => cells.filter((cell) => cell !== '').length

export const looksLikeAccount = (cell: Cell | undefined): boolean => /(\d[ -]?){7}|\dE\+\d/.test(textOf(cell))

/** The first line with the most headings that we know or are told of, or else the first that is as wide as most. */
export function findHeader(lines: Line[], mappingFor: (line: Line) => Mapping): Header | undefined {
  const candidates = headerCandidates(lines).filter((line) => filledCount(line) > 1)
  const headers = candidates.map((line) => readHeader(line, mappingFor(line)))
  const score = ({ columns }: Header): number => Object.keys(columns).length
  const best = Math.max(...headers.map(score))
  if (best > 1) return headers.find((header) => score(header) === best)
  const usualWidth = candidates.map(filledCount).sort((a, b) => a - b)[candidates.length >> 1] ?? 0
  return headers.find(({ line }) => filledCount(line) >= usualWidth)
}

function readHeader(line: Line, mapping: Mapping): Header {
  const names = line.cells.map(folded)
  const meanings = line.cells.map(meaningOf)
  const chosen = new Set(Object.values(mapping).map(folded))
  const header: Header = { line, columns: {}, errors: [], ...layoutOf(names, line) }
  const fail = (field: Field, code: string, detail: string, plain: string): number =>
    header.errors.push({ line: line.number, field, code, detail, plain })

  for (const field of fields) {
    const wanted = mapping[field]
    if (wanted === '' || (!wanted && isAmount(field) && choosesAmount(mapping))) continue
    let found = [...names.keys()].filter((index) =>
      wanted
        ? names[index] === folded(wanted)
        : meanings[index]?.field === field && !chosen.has(names[index] as string),
    )
    if (!wanted && harmlessFields.includes(field)) {
      const rank = Math.min(...found.map((index) => meanings[index]?.rank as number))
      found = found.filter((index) => meanings[index]?.rank === rank)
    }
    if (found.length === 1) header.columns[field] = found[0]
    else if (found.length > 1) {
      const both = quoted(
        found.map((index) => headingOf(line.cells[index])),
        ' and ',
      )
      const cause = `${both} could each be the ${inWords(field)}. Rename one, or`
      fail(field, 'column_ambiguous', `${cause} choose with columns.`, `${cause} choose the column below.`)
    } else if (wanted) {
      const cause = `No column is headed “${wanted}”.`
      fail(field, 'column_missing', `${cause} Check its spelling in columns.`, `${cause} Choose another below.`)
    }
  }
  return header
}

/** Two providers' layouts have no currency, because the provider has only one. */
function layoutOf(names: string[], { cells }: Line): Pick<Header, 'currency' | 'groupsByComma'> {
  const has = (...wanted: string[]): boolean => wanted.every((name) => names.includes(name))
  if (has('mobilenumber', 'purposeofpayment') || has('creditidentitystring')) {
    return { currency: 'KES', groupsByComma: true }
  }
  const isPaystack = has('transferamount') && cells.some((cell) => /bank.code.or.slug/i.test(textOf(cell)))
  return isPaystack ? { currency: 'NGN', groupsByComma: true } : {}
}

/** Reads `name:Employee,amount:Net`. A heading may itself hold a comma or a colon. */
export function parseMapping(text: string): Mapping | undefined {
  const pairs = text.split(/,(?=\s*[a-z_]+\s*:)/).map((pair) => /^\s*([a-z_]+)\s*:(.*)$/s.exec(pair))
  if (!pairs.every((pair) => fields.includes(pair?.[1] as Field))) return undefined
  return Object.fromEntries(pairs.map((pair) => [pair?.[1], pair?.[2]?.trim()]))
}
