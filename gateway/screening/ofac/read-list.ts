import { join } from 'node:path'
import type { ListContents } from '../lists/list-file.ts'
import type { ListEntry, ListedName } from '../matching/entry.ts'
import { endMarkWarnings, refuseCutOffList } from './completeness.ts'
import { type OfacList, ofacFiles } from './files.ts'
import { type ListFile, listError, type Row, readRows } from './read-rows.ts'
import { birthDatesIn, tiesIn, weakAliasesIn } from './remarks.ts'

const remarksLengthMax = 1000
const sdnEntriesMin = 1000

const entryTypes = new Map<string, ListEntry['type']>([
  ['', 'organization'],
  ['entity', 'organization'],
  ['individual', 'person'],
  ['vessel', 'vessel'],
  ['aircraft', 'aircraft'],
])

/** Reads OFAC's CSV files from a folder. Throws, naming the file and line, rather than return part of a list. */
export async function readOfacList(dir: string, list: OfacList = 'ofac'): Promise<ListContents> {
  const files = ofacFiles[list]
  const sdn = await readRequired(dir, files.primary, 12)
  if (sdn.rows.length === 0) throw listError(sdn.path, 1, 'the list is empty')
  const alt = await readRequired(dir, files.alt, 5)
  // A short list in the SDN files' layout is someone's own, and may well have no aliases.
  const isOfacs = list !== 'ofac' || sdn.rows.length >= sdnEntriesMin
  refuseCutOffList(sdn, alt, isOfacs)

  const warnings = isOfacs ? endMarkWarnings(sdn, alt) : []
  const remarks = wholeRemarks(sdn, await readRows(dir, files.comments, 2), files.comments, warnings)
  const entries = new Map<string, ListEntry>()
  for (const row of sdn.rows) {
    if (entries.has(row.id)) throw listError(sdn.path, row.line, `entry ${row.id} is listed twice`)
    entries.set(row.id, toEntry(sdn.path, row, remarks.get(row.id) ?? '', warnings))
  }

  const strays = alt.rows.filter((row) => !entries.has(row.id))
  if (strays.length > 0) warnings.push(`${alt.path}: skipped aliases of entries that are not listed: ${idsOf(strays)}.`)
  for (const row of alt.rows) entries.get(row.id)?.names.push({ name: nameIn(row, 3), kind: 'alias' })

  const addresses = new Map<string, string[]>()
  for (const { id, fields } of (await readRows(dir, files.addresses, 6))?.rows ?? []) {
    addresses.set(id, [...(addresses.get(id) ?? []), fields[4] ?? ''])
  }
  for (const [id, entry] of entries) {
    const text = remarks.get(id) ?? ''
    entry.names.push(...weakAliasesIn(text).map((name): ListedName => ({ name, kind: 'weak' })))
    Object.assign(entry, tiesIn(text, addresses.get(id) ?? []))
  }
  return { entries: [...entries.values()], warnings }
}

async function readRequired(dir: string, name: string, fieldCount: number): Promise<ListFile> {
  const file = await readRows(dir, name, fieldCount)
  if (file === undefined) throw listError(join(dir, name), undefined, 'the file is missing')
  return file
}

/** Remarks by entry. OFAC cuts long ones, even mid-word, and goes on in the comments file. */
function wholeRemarks(
  sdn: ListFile,
  comments: ListFile | undefined,
  name: string,
  warnings: string[],
): Map<string, string> {
  const remarks = new Map(sdn.rows.map((row) => [row.id, row.fields[11] ?? '']))
  const continued = new Set(comments?.rows.map((row) => row.id))
  const gaps = sdn.rows.filter((row) => remarks.get(row.id)?.length === remarksLengthMax && !continued.has(row.id))
  if (gaps.length > 0) {
    warnings.push(`${name} lacks the rest of the remarks, and any weak aliases there, for: ${idsOf(gaps)}.`)
  }

  const orphans: Row[] = []
  for (const row of comments?.rows ?? []) {
    const start = remarks.get(row.id)
    if (start === undefined) orphans.push(row)
    else remarks.set(row.id, start + row.fields[1])
  }
  if (orphans.length > 0) {
    warnings.push(`${comments?.path}: skipped remarks on entries that are not listed: ${idsOf(orphans)}.`)
  }
  return remarks
}

function toEntry(path: string, row: Row, remarks: string, warnings: string[]): ListEntry {
  const [, , writtenType = '', programs = ''] = row.fields
  const type = entryTypes.get(writtenType.trim().toLowerCase())
  if (type === undefined) {
    throw listError(path, row.line, `the type is "${writtenType}", not individual, vessel, aircraft or -0-`)
  }
  const { dates, unreadable } = birthDatesIn(remarks)
  for (const date of unreadable) {
    warnings.push(`${path}, line ${row.line}: cannot read the birth date "${date}", so no date clears entry ${row.id}.`)
  }
  return {
    id: row.id,
    type,
    names: [{ name: nameIn(row, 1), kind: 'primary' }],
    // The date that could not be read may be the true one, so the others must not clear anybody.
    birthDates: unreadable.length > 0 ? [] : dates,
    programs: programs.split(/[[\]]/).flatMap((program) => program.trim() || []),
  }
}

const nameIn = (row: Row, field: number): string => row.fields[field]?.trim() ?? ''

function idsOf(rows: Row[]): string {
  const ids = [...new Set(rows.map((row) => row.id))]
  return ids.slice(0, 20).join(', ') + (ids.length > 20 ? ` and ${ids.length - 20} more` : '')
}
