import { hash } from 'node:crypto'
import { CsvError } from 'csv-parse/sync'
import { looksGarbled } from '../../../rails/index.ts'
import { countriesIn } from '../../platform/written-countries.ts'
import { type DateOrder, dateOrderOf, daysMeantBy } from '../../platform/written-dates.ts'
import { holdsOnlyGivenNames } from '../../platform/written-names.ts'
import type { ListEntry } from '../matching/entry.ts'
import { readings } from '../matching/scripts.ts'
import { type CsvRow, csvRows } from './csv.ts'
import { distinctNames, fileError, type ListContents, readDate } from './list-file.ts'

/** Each column's headings, without case, spaces or punctuation. */
const headings = {
  name: ['name', 'fullname', 'wholename'],
  firstName: ['firstname', 'givenname', 'givennames'],
  middleName: ['middlename', 'middlenames'],
  lastName: ['lastname', 'surname', 'familyname'],
  id: ['id', 'reference', 'ref'],
  type: ['type'],
  aliases: ['aliases', 'alias', 'aka'],
  birthDate: ['birthdate', 'birthdates', 'dateofbirth', 'dob', 'born'],
  nationality: ['nationality', 'nationalities', 'citizenship'],
  country: ['country', 'countries'],
  program: ['program', 'programme', 'programs', 'programmes', 'reason'],
}
type Column = keyof typeof headings

const types: Record<string, ListEntry['type']> = {
  '': 'person',
  person: 'person',
  individual: 'person',
  organization: 'organization',
  organisation: 'organization',
  company: 'organization',
  entity: 'organization',
  vessel: 'vessel',
  aircraft: 'aircraft',
}

const titleLinesMax = 20

function columnOf(heading: string): Column | undefined {
  const letters = heading.toLowerCase().replace(/[^a-z]/g, '')
  return (Object.keys(headings) as Column[]).find((column) => headings[column].includes(letters))
}

const isHeader = (cells: string[]): boolean => cells.some((cell) => /^(name|lastName)$/.test(columnOf(cell) ?? ''))

/** Whether a cell has swallowed later rows. The parser leaves an opening quotation mark only if it was never closed. */
const holdsRows = (field: string): boolean => /^".*[\r\n]/.test(field)

/** Reads a list that the operator keeps in a spreadsheet. Throws, naming the line, rather than return part of it. */
export function readOwnList(path: string, text: string): ListContents {
  const [header, ...rows] = readTable(path, text)
  const titles = header?.fields ?? []
  const columns = titles.map(columnOf)
  const twice = titles.find((_, at) => columns[at] && columns[at] !== 'aliases' && columns.indexOf(columns[at]) < at)
  if (twice) throw fileError(path, header?.line, `the column "${twice}" repeats another`, 'Keep one of them.')
  if (rows.length === 0) throw fileError(path, header?.line, 'the list is empty', 'Give one row for each party.')

  const entries = new Map<string, ListEntry>()
  const warnings: string[] = []
  const order = dateOrderOf(rows.flatMap(({ fields }) => fields[columns.indexOf('birthDate')]?.split(/[;|]/) ?? []))
  for (const { line, fields } of rows) {
    const refusal = (cause: string, remedy: string): Error => fileError(path, line, cause, remedy)
    if (fields.slice(titles.length).some((field) => field.trim())) {
      throw refusal('the row has more cells than the header', 'Put quotes around a name that has a comma.')
    }
    if (fields.some(holdsRows)) {
      throw refusal('a quotation mark above takes in the lines down to here', 'Close it, or remove it.')
    }
    if (fields.every((field, at) => field === titles[at])) continue
    const cells = (column: Column): string[] => fields.filter((_, at) => columns[at] === column)
    const entry = toEntry(
      (column) => cells(column).join(';').normalize('NFKC').replace(/\s+/g, ' ').trim(),
      order,
      refusal,
    )
    if (!entry) {
      warnings.push(`${path}, line ${line}: the row has no name, and is left out.`)
      continue
    }
    if (columns.some((column, at) => /name|aliases/i.test(column ?? '') && looksGarbled(fields[at] ?? ''))) {
      warnings.push(`${path}, line ${line}: a name looks garbled, and may match nobody. Save the file as "CSV UTF-8".`)
    }
    const earlier = entries.get(entry.id)
    if (earlier && JSON.stringify(earlier) !== JSON.stringify(entry)) {
      throw refusal('an earlier row is for the same party', 'Join them, with the other names under "aliases".')
    }
    entries.set(entry.id, entry)
  }
  const unread = titles.filter((title, at) => title.trim() && !columns[at])
  if (unread.length > 0) warnings.push(`${path}: these columns are not read: ${unread.join(', ')}.`)
  return { entries: [...entries.values()], warnings }
}

/** From the header on. The separator is whichever makes a header of one of the first lines. */
function readTable(path: string, text: string): CsvRow[] {
  if (text.slice(0, 100).includes('\0')) throw fileError(path, 1, 'this is not text', 'Save it as "CSV UTF-8".')
  const lines = text.split(/\r\n|\n|\r/, titleLinesMax)
  const at = lines.findIndex((line) => isHeader(line.split(/[,;\t|]/)))
  if (at < 0) throw fileError(path, 1, 'no row names the columns', 'Add a header row with a column called "name".')
  const delimiter = /[,;\t|]/.exec(lines[at] as string)?.[0] ?? ','
  try {
    return csvRows(path, text, { delimiter, from_line: at + 1, relax_quotes: true, ltrim: true })
  } catch (error) {
    if (!(error instanceof CsvError)) throw error
    throw fileError(path, Number(error.lines), 'a quotation mark is never closed', 'Check that the file is whole.')
  }
}

const isGivenName = (cell: (column: Column) => string): boolean =>
  holdsOnlyGivenNames({ name: cell('name'), firstName: cell('firstName'), lastName: cell('lastName') }, (text) =>
    text.toLowerCase(),
  )

function nameIn(cell: (column: Column) => string): string {
  const given = `${isGivenName(cell) ? cell('name') : cell('firstName')} ${cell('middleName')}`.trim()
  return cell('lastName') && given ? `${cell('lastName')}, ${given}` : cell('name') || cell('lastName') || given
}

function toEntry(
  cell: (column: Column) => string,
  order: DateOrder | undefined,
  refusal: (cause: string, remedy: string) => Error,
): ListEntry | undefined {
  const values = (column: Column, separators = /[;|]/): string[] =>
    cell(column)
      .split(separators)
      .flatMap((value) => (/^\s*(?:-?|n\/a|null|unknown)\s*$/i.test(value) ? [] : value.trim()))
  const countries = (column: Column): string[] =>
    values(column, /[;|]|(?<=\b[A-Z]{2}),/).flatMap((value) => {
      const codes = countriesIn(value)
      if (codes.length > 0) return codes
      throw refusal(`"${value}" is not a country that is known`, 'Give its two-letter code, such as KE.')
    })

  const name = [nameIn(cell), ...values('aliases')].find((each) => /\p{L}/u.test(each))
  if (!name) return undefined
  const type = Object.hasOwn(types, cell('type').toLowerCase()) ? types[cell('type').toLowerCase()] : undefined
  if (!type) throw refusal(`the type is "${cell('type')}"`, 'Give person, organization, vessel or aircraft.')
  const birthDates = values('birthDate').map((written) => {
    const date = birthDateOf(written, order)
    if (date) return date
    throw refusal(`the birth date "${written}" is unclear`, 'Write it as 1962-11-23, or give only the year.')
  })
  const nationalities = countries('nationality')
  return {
    // A clearance names the entry's id, so the id must not change when the row moves or its punctuation does.
    id: cell('id') || hash('sha256', JSON.stringify([readings(name)[0]?.match(/[a-z0-9]+/g), birthDates])).slice(0, 12),
    type,
    names: distinctNames([
      { name, kind: 'primary' },
      ...[isGivenName(cell) ? '' : cell('name'), ...values('aliases')].map((alias) => ({
        name: alias,
        kind: 'alias' as const,
      })),
    ]),
    birthDates,
    programs: values('program'),
    nationalities,
    countries: [...new Set([...nationalities, ...countries('country')])],
  }
}

/** Undefined where day and month could be either way round, as in 01/02/1980, and no other date shows which. */
function birthDateOf(written: string, order: DateOrder | undefined): string | undefined {
  const [day, other] = daysMeantBy(written, order)
  return other ? undefined : (day ?? readDate(written.replaceAll('-', ' ')))
}
