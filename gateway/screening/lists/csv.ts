import { type Options, parse } from 'csv-parse/sync'
import { recordsMax, tooManyRecords } from './list-file.ts'

export interface CsvRow {
  line: number
  fields: string[]
}

/** The rows that are not blank. Throws a `CsvError` if they are malformed. */
export function csvRows(path: string, text: string, options: Options = {}): CsvRow[] {
  const rows: CsvRow[] = []
  parse(text, {
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    skip_records_with_empty_values: true,
    ...options,
    on_record(fields: string[], { lines }) {
      if (rows.push({ line: lines, fields }) > recordsMax) throw tooManyRecords(path)
      return null
    },
  })
  return rows
}
