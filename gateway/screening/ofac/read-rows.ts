import { readdir, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { CsvError } from 'csv-parse/sync'
import { decodeText } from '../../../rails/index.ts'
import { type CsvRow, csvRows } from '../lists/csv.ts'
import { fileError } from '../lists/list-file.ts'

export interface Row {
  line: number
  /** OFAC's number for the entry. */
  id: string
  /** With OFAC's null as an empty string. */
  fields: string[]
}

export interface ListFile {
  path: string
  rows: Row[]
  /** Whether it ends with the 0x1A byte that OFAC puts after the last row. */
  hasEndMark: boolean
}

const downloadAgain = 'Download all of the list’s files from OFAC again, and import them unedited.'

export const listError = (path: string, line: number | undefined, cause: string, remedy = downloadAgain): Error =>
  fileError(path, line, cause, remedy)

/** Reads one of OFAC's headerless CSV files, whatever the case of its name. Undefined if it is not there. */
export async function readRows(dir: string, name: string, fieldCount: number): Promise<ListFile | undefined> {
  const path = await findFile(dir, name)
  if (path === undefined) return undefined
  const bytes = await readFile(path).catch((error: NodeJS.ErrnoException) => {
    throw listError(
      path,
      undefined,
      `cannot be read (${error.code})`,
      'Check that it is a file that this user may read.',
    )
  })
  const text = decodeText(bytes)
  refuseOtherContent(path, text)

  const hasEndMark = text.trimEnd().endsWith('\x1a')
  const body = hasEndMark ? text.trimEnd().slice(0, -1) : text
  const rows = parseCsv(path, body).map(({ line, fields }) => toRow(path, line, fields, fieldCount))
  // A row that is cut just before or inside its last null still has all its fields.
  if (/,(-|-0)?$/.test(body)) throw listError(path, rows.at(-1)?.line, 'the file is cut off in its last row')
  return { path, rows, hasEndMark }
}

async function findFile(dir: string, name: string): Promise<string | undefined> {
  const files = await readdir(dir).catch((error: NodeJS.ErrnoException) => {
    throw listError(dir, undefined, `cannot be read as a folder (${error.code})`, 'Name the folder that holds sdn.csv.')
  })
  const [file, duplicate] = files.filter((candidate) => candidate.toLowerCase() === name)
  if (duplicate !== undefined)
    throw listError(dir, undefined, `holds both ${file} and ${duplicate}`, 'Remove the older one.')
  return file === undefined ? undefined : join(dir, file)
}

function refuseOtherContent(path: string, text: string): void {
  if (/^\s*[<{]/.test(text)) throw listError(path, 1, 'this is a web page, XML or JSON, not the list in CSV')
  if (text.slice(0, 100).includes('\0')) throw listError(path, 1, 'this is not UTF-8 or ASCII text')
}

function parseCsv(path: string, text: string): CsvRow[] {
  try {
    return csvRows(path, text)
  } catch (error) {
    if (!(error instanceof CsvError)) throw error
    const cause =
      error.code === 'CSV_QUOTE_NOT_CLOSED'
        ? 'the file is cut off inside a quoted field'
        : 'a quotation mark is out of place, so the row is damaged or not separated by commas'
    throw listError(path, Number(error.lines), cause)
  }
}

function toRow(path: string, line: number, record: string[], fieldCount: number): Row {
  const id = record[0]?.trim() ?? ''
  if (!/^\d+$/.test(id)) {
    const start = JSON.stringify(id.slice(0, 40))
    throw listError(path, line, `the row starts with ${start}, not an entry's number (OFAC's files have no header)`)
  }
  if (record.length !== fieldCount) {
    const cause = `the row has ${record.length} fields instead of ${fieldCount}, so it is cut off or from another file`
    throw listError(path, line, cause)
  }
  return { line, id, fields: record.map((field) => (field.trim() === '-0-' ? '' : field)) }
}
