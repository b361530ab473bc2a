import { hash } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { CsvError } from 'csv-parse'
import { giveWay } from '../../platform/give-way.ts'
import type { ListEntry } from '../matching/entry.ts'
import { readings } from '../matching/scripts.ts'
import { countriesIn } from './countries.ts'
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

/** Reads a list that the operator keeps in a spreadsheet. Throws, naming the line, rather than return part of it. */
export async function readOwnList(path: string): Promise<ListContents> {
  const [header, ...rows] = await readTable(path)
  const titles = header?.fields ?? []
  const columns = titles.map(columnOf)
  const twice = titles.find((_, at) => columns[at] && columns[at] !== 'aliases' && columns.indexOf(columns[at]) < at)
  if (twice) throw fileError(path, header?.line, `the column "${twice}" repeats another`, 'Keep one of them.')
  if (rows.length === 0) throw fileError(path, header?.line, 'the list is empty', 'Give one row for each party.')

  const entries = new Map<string, ListEntry>()
  for (const { line, fields } of rows) {
    await giveWay()
    const refusal = (cause: string, remedy: string): Error => fileError(path, line, cause, remedy)
    if (fields.slice(titles.length).some((field) => field.trim())) {
      throw refusal('the row has more cells than the header', 'Put quotes around a name that has a comma.')
    }
    if (fields.every((field, at) => field === titles[at])) continue
    const cells = (column: Column): string[] => fields.filter((_, at) => columns[at] === column)
    const entry = toEntry((column) => cells(column).join(';').normalize('NFKC').replace(/\s+/g, ' ').trim(), refusal)
    const earlier = entries.get(entry.id)
    if (earlier && JSON.stringify(earlier) !== JSON.stringify(entry)) {
      throw refusal('an earlier row is for the same party', 'Join them, with the other names under "aliases".')
    }
    entries.set(entry.id, entry)
  }
  const unread = titles.filter((title, at) => title.trim() && !columns[at])
  const warnings = unread.length > 0 ? [`${path}: these columns are not read: ${unread.join(', ')}.`] : []
  return { entries: [...entries.values()], warnings }
}

/** From the header on. The separator is whichever makes a header of one of the first lines. */
async function readTable(path: string): Promise<CsvRow[]> {
  const text = new TextDecoder().decode(await readFile(path))
  const garbled = text.search(/[\0\ufffd]/)
  if (garbled >= 0) {
    const line = text.slice(0, garbled).split('\n').length
    throw fileError(path, line, 'this is not UTF-8 text', 'Save it as "CSV UTF-8".')
  }
  const lines = text.split(/\r\n|\n|\r/, titleLinesMax)
  const at = lines.findIndex((line) => isHeader(line.split(/[,;\t|]/)))
  if (at < 0) throw fileError(path, 1, 'no row names the columns', 'Add a header row with a column called "name".')
  const delimiter = /[,;\t|]/.exec(lines[at] as string)?.[0] ?? ','
  return csvRows(path, text, { delimiter, from_line: at + 1, relax_quotes: true, ltrim: true }).catch((error) => {
    if (!(error instanceof CsvError)) throw error
    throw fileError(path, Number(error.lines), 'a quotation mark is never closed', 'Check that the file is whole.')
  })
}

function toEntry(cell: (column: Column) => string, refusal: (cause: string, remedy: string) => Error): ListEntry {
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

  const given = `${cell('firstName')} ${cell('middleName')}`.trim()
  const name = cell('lastName') && given ? `${cell('lastName')}, ${given}` : cell('name') || cell('lastName')
  if (!/\p{L}/u.test(name)) throw refusal('the row has no name', 'Give it one, or remove the row.')
  const type = Object.hasOwn(types, cell('type').toLowerCase()) ? types[cell('type').toLowerCase()] : undefined
  if (!type) throw refusal(`the type is "${cell('type')}"`, 'Give person, organization, vessel or aircraft.')
  const birthDates = values('birthDate').map((written) => {
    const date = birthDateOf(written)
    if (date) return date
    throw refusal(`the birth date "${written}" is unclear`, 'Write it as 1962-11-23, or give only the year.')
  })
  const nationalities = countries('nationality')
  return {
    // An id outlives the row's place and its punctuation, because a reviewer's clearance names it.
    id: cell('id') || hash('sha256', JSON.stringify([readings(name)[0]?.match(/[a-z0-9]+/g), birthDates])).slice(0, 12),
    type,
    names: distinctNames([
      { name, kind: 'primary' },
      ...[cell('name'), ...values('aliases')].map((alias) => ({ name: alias, kind: 'alias' as const })),
    ]),
    birthDates,
    programs: values('program'),
    nationalities,
    countries: [...new Set([...nationalities, ...countries('country')])],
  }
}

/** Undefined where day and month could be either way round, as in 01/02/1980. */
function birthDateOf(written: string): string | undefined {
  const date = written.replace(/[ T]0?0:00(?::00)?(?:\.0+)?Z?$/, '')
  const parts = date.split(/[-/.]/).map((part) => part.padStart(2, '0'))
  if (parts.length !== 3 || parts.some((part) => /\D/.test(part))) return readDate(date.replaceAll('-', ' '))
  const [a, b, c] = parts as [string, string, string]
  const orders = a.length === 4 ? [`${a}-${b}-${c}`] : [`${c}-${b}-${a}`, `${c}-${a}-${b}`]
  const real = new Set(orders.filter((day) => /^(19|20)\d\d-/.test(day) && new Date(day).toJSON()?.startsWith(day)))
  return real.size === 1 ? [...real][0] : undefined
}
