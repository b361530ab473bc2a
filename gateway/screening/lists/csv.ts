import { Readable } from 'node:stream'
import { type Info, type Options, parse } from 'csv-parse'
import { giveWay } from '../../platform/give-way.ts'
import { recordsMax, tooManyRecords } from './list-file.ts'

export interface CsvRow {
  line: number
  fields: string[]
}

const chunkBytes = 32 * 1024

/** The rows that are not blank, read without holding up other requests. Throws a `CsvError` if they are malformed. */
export async function csvRows(path: string, text: string, options: Options = {}): Promise<CsvRow[]> {
  const bytes = Buffer.from(text)
  async function* chunks(): AsyncGenerator<Buffer> {
    for (let at = 0; at < bytes.length; at += chunkBytes) {
      await giveWay()
      yield bytes.subarray(at, at + chunkBytes)
    }
  }
  const parser = parse({
    info: true,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    skip_records_with_empty_values: true,
    ...options,
  })
  const rows: CsvRow[] = []
  const records: AsyncIterable<{ record: string[]; info: Info }> = Readable.from(chunks()).pipe(parser)
  for await (const { record, info } of records) {
    if (rows.push({ line: info.lines, fields: record }) > recordsMax) throw tooManyRecords(path)
  }
  return rows
}
