import { hash } from 'node:crypto'
import { type Currency, currencies } from '../../ledger/money.ts'
import type { RailName } from '../../rails/index.ts'
import type { Glossary } from './glossary.ts'
import { type Cell, type Finding, folded, headingLengthMax, type Line, quoted, textOf } from './table.ts'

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
  recipient_id: 'recipientid employeeid employeenumber employeeno staffid staffnumber staffno',
  amount: 'amount transferamount paymentamount',
  currency: 'currency amountcurrency currencycode',
  send_amount: 'sendamount sendingamount sourceamount',
  send_currency: 'sendcurrency sendingcurrency sourcecurrency',
  receive_amount: 'receiveamount receivingamount targetamount',
  receive_currency: 'receivecurrency receivingcurrency targetcurrency',
  multiplier: 'paymentamountmultiplier multiplier',
  rail: 'rail telco',
  country: 'country countrycode',
  reference: 'reference paymentreference transfernote purposeofpayment narration description',
  external_id: 'externalid paymentid transferreference',
  purpose: 'purpose paymentpurpose purposecode',
  source_of_funds: 'sourceoffunds',
  address: 'address addressline addressline1 streetaddress street addressfirstline',
  city: 'city town towncity citytown addresscity',
  postal_code: 'postalcode postcode zip zipcode addresspostcode',
  address_country: 'addresscountry addresscountrycode countryofresidence',
  recipient_code: 'recipientcode',
  transfer_id: 'transferid',
}

/** One of the above, or a field of some rail's. */
export type Field = string

/** In the order that a form offers them. */
export const fieldsWith = (ofRails: Iterable<string>): Field[] => {
  const own = Object.keys(headings)
  return own.toSpliced(own.indexOf('amount'), 0, ...ofRails)
}

export const nameFields = ['name', 'first_name', 'middle_name', 'last_name', 'business_name'] as const
export const amountFields = ['send_amount', 'receive_amount', 'amount'] as const

/** A file can be paid without these, so one that cannot be read is left out, with a warning. */
const detailFields: Field[] = ['purpose', 'source_of_funds', 'address', 'city', 'postal_code', 'address_country']

/**
 * If two columns fit one of these fields, the heading that is listed first above wins. For any other field, the user
 * must choose.
 */
const harmlessFields: Field[] = [
  'name',
  'type',
  'rail',
  'country',
  'reference',
  'external_id',
  'recipient_id',
  ...detailFields,
]

const known = new Map(
  Object.entries(headings).flatMap(([field, words]) =>
    words.split(' ').map((heading, rank) => [heading, { field, rank }] as const),
  ),
)

/** The user's own choice of a heading for each of some fields. An empty one means that no column holds the field. */
export type Mapping = Record<Field, string>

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

export interface Header {
  line: Line
  glossary: Glossary
  columns: Record<Field, number>
  /** What the layout says of every amount. */
  currency?: Currency
  groupsByComma?: boolean
  errors: Finding[]
  warnings: Finding[]
}

const linesAboveHeaderMax = 50
/** Any other currency's code counts only in capitals, since many are words too. */
const otherCodes = [...new Set([...currencies, ...Intl.supportedValuesOf('currency')])].filter(
  (code) => code !== 'ALL' && code !== 'TOP',
)
const otherCode = new RegExp(`(?<![A-Za-z])(${otherCodes.join('|')})(?![A-Za-z])`)

/** A cell's text as a heading that can be stored and shown. */
export const headingOf = (cell: Cell | undefined): string =>
  textOf(cell)
    .slice(0, headingLengthMax)
    .replace(/[\0\p{Surrogate}]/gu, '')

/** A heading, without what it says of units or of being optional. */
function bareHeading(cell: Cell, { currencyWord }: Glossary): string {
  const heading = textOf(cell).slice(0, headingLengthMax)
  const bare = folded(heading.replace(/\(.*?\)|\[.*?\]/g, '').replace(currencyWord, ''))
  return bare.replace(/optional$|thisoverridesallotherdetailsifavailable$/, '')
}

/** Two rails may each have a field that one heading stands for. */
function meaningsOf(cell: Cell, glossary: Glossary): { fields: Field[]; rank: number } {
  const bare = bareHeading(cell, glossary)
  const own = known.get(bare)
  if (own) return { fields: [own.field], rank: own.rank }
  const ofRails = bare ? [...glossary.headingsByField].filter(([, words]) => words.includes(bare)) : []
  return { fields: ofRails.map(([field]) => field), rank: 0 }
}

export const countKnownHeadings = (cells: Cell[], glossary: Glossary): number =>
  new Set(cells.flatMap((cell) => meaningsOf(cell, glossary).fields[0] ?? [])).size

/** Leaves out the details, which a letterhead has too. */
export const countColumns = ({ columns }: Header): number =>
  new Set(Object.entries(columns).flatMap(([field, index]) => (detailFields.includes(field) ? [] : index))).size

/** `US$` and `GH₵` as wholes, and in brackets a sign too short to tell from a word elsewhere. */
const shortSign = /(?<![A-Za-z])[A-Z]{1,2}\p{Sc}|(?<=[([]\s*)[A-Z][A-Za-z]?(?=\.?\s*[)\]])/gu

/** The units that a heading gives its amounts, as in `Amount (EUR)`, whether or not they are ones that can be paid. */
export function currenciesInHeading(heading: Cell | undefined, { currencyWord }: Glossary): string[] {
  const text = textOf(heading).slice(0, headingLengthMax)
  const words = text.replace(shortSign, ' ').match(currencyWord) ?? []
  return [...(text.match(shortSign) ?? []), ...words, ...(otherCode.exec(text)?.slice(0, 1) ?? [])].map((unit) =>
    unit.replace(/^in /i, ''),
  )
}

/** Whether a column with this heading is read as something other than a rail's field. */
export const isTakenHeading = (heading: string): boolean => known.has(folded(heading))

/** What a mapping is remembered by: the same headings give the same key, in any order or case. */
export const headerKey = ({ cells }: Line): string =>
  hash('sha256', cells.map(folded).filter(Boolean).sort().join()).slice(0, 32)

export const headerCandidates = (lines: Line[]): Line[] => lines.slice(0, linesAboveHeaderMax)

const filledCount = ({ cells }: Line): number => cells.filter((cell) => cell !== '').length

export const looksLikeAccount = (cell: Cell | undefined): boolean => /(\d[ -]?){7}|\dE\+\d/.test(textOf(cell))

export interface HeaderReading {
  glossary: Glossary
  /** The rail of the rows that name none. */
  rail?: RailName
  mappingFor(line: Line): Mapping
}

/** The first line with the most headings that we know or are told of, or else the first that is as wide as most. */
export function findHeader(lines: Line[], reading: HeaderReading): Header | undefined {
  const candidates = headerCandidates(lines).filter((line) => filledCount(line) > 1)
  const headers = candidates.map((line) => readHeader(line, reading))
  const best = Math.max(...headers.map(countColumns))
  if (best > 1) return headers.find((header) => countColumns(header) === best)
  const usualWidth = candidates.map(filledCount).sort((a, b) => a - b)[candidates.length >> 1] ?? 0
  return headers.find(({ line }) => filledCount(line) >= usualWidth)
}

function readHeader(line: Line, { glossary, rail, mappingFor }: HeaderReading): Header {
  const mapping = mappingFor(line)
  const names = line.cells.map(folded)
  const meanings = line.cells.map((cell) => meaningsOf(cell, glossary))
  const chosen = new Set(Object.values(mapping).map(folded))
  const header: Header = { line, glossary, columns: {}, errors: [], warnings: [], ...layoutOf(line, glossary, rail) }
  const fail = (field: Field, code: string, detail: string, plain: string): number =>
    header.errors.push({ line: line.number, field, code, detail, plain })

  for (const field of fieldsWith(glossary.headingsByField.keys())) {
    const wanted = mapping[field]
    // Beside a column of rails, a country may be the recipient's nationality. Beside one of telcos, it says which.
    const isOfTelcos = bareHeading(line.cells[header.columns.rail ?? -1] ?? '', glossary) === 'telco'
    const isUnused = field === 'country' && !wanted && !isOfTelcos
    if (wanted === '' || isUnused || (!wanted && isAmount(field) && choosesAmount(mapping))) continue
    let found = [...names.keys()].filter((index) =>
      wanted
        ? names[index] === folded(wanted)
        : meanings[index]?.fields.includes(field) && !chosen.has(names[index] as string),
    )
    if (!wanted && harmlessFields.includes(field)) {
      const rank = Math.min(...found.map((index) => meanings[index]?.rank as number))
      found = found.filter((index) => meanings[index]?.rank === rank)
    }
    if (found.length === 1) header.columns[field] = found[0] as number
    else if (found.length > 1) {
      const both = quoted(
        found.map((index) => headingOf(line.cells[index])),
        ' and ',
      )
      const cause = `${both} could each be the ${glossary.inWords(field)}. Rename one, or`
      const advice = { detail: `${cause} choose with columns.`, plain: `${cause} choose the column below.` }
      const isOptional = field === 'recipient_id' || detailFields.includes(field)
      header[isOptional ? 'warnings' : 'errors'].push({ line: line.number, field, code: 'column_ambiguous', ...advice })
    } else if (wanted) {
      const cause = `No column is headed “${wanted}”.`
      fail(field, 'column_missing', `${cause} Check its spelling in columns.`, `${cause} Choose another below.`)
    }
  }
  // Beside a town, a country is the address's.
  const country = meanings.findIndex(({ fields }) => fields.includes('country'))
  if ('city' in header.columns && country >= 0 && mapping.address_country === undefined)
    header.columns.address_country ??= country
  return header
}

/** Some providers' layouts have no currency, because an account there has only one. */
function layoutOf({ cells }: Line, glossary: Glossary, rail?: RailName): Pick<Header, 'currency' | 'groupsByComma'> {
  const names = cells.map((cell) => bareHeading(cell, glossary))
  const fitting = glossary.rails.filter(({ payroll }) =>
    payroll?.layouts?.some((layout) => layout.every((heading) => names.includes(folded(heading)))),
  )
  const { currency } = fitting.find(({ name }) => name === rail) ?? fitting[0] ?? {}
  return currency ? { currency, groupsByComma: true } : {}
}

/** Reads `name:Employee,amount:Net`. A heading may itself hold a comma or a colon. */
export function parseMapping(text: string): Mapping | undefined {
  const pairs = text.split(/,(?=\s*[a-z][a-z\d_]*\s*:)/).map((pair) => /^\s*([a-z][a-z\d_]*)\s*:(.*)$/s.exec(pair))
  return pairs.every(Boolean) ? Object.fromEntries(pairs.map((pair) => [pair?.[1], pair?.[2]?.trim()])) : undefined
}
