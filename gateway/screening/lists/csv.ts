import { Readable } from 'node:stream'
import { type Info, type Options, parse } from 'csv-parse'
import { giveWay } from '../../platform/give-way.ts'

export interface CsvRow {
  line: number
  fields: string[]
}

const chunkBytes = 32 * 1024

/** The rows that are not blank, read without holding up other requests. Throws a `CsvError`. */
export async function csvRows(text: string, options: Options = {}): Promise<CsvRow[]> {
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
  for await (const { record, info } of records) rows.push({ line: info.lines, fields: record })
  return rows
}
