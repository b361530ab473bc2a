import { CsvError, type Options, parse } from 'csv-parse/sync'
import { Problem } from '../platform/problem.ts'
import { countKnownHeadings } from './columns.ts'
import type { Glossary } from './glossary.ts'
import { columnsMax, figure, filledLinesMax, type Line, type Table, tooManyRows } from './table.ts'

const separators = [',', ';', '\t', '|']
const linesMax = 100_000
const sampleLength = 32 * 1024
const sampleLines = 60
const lineBreak = /\r\n|\r|\n/g

const optionsFor = (delimiter: string): Options => ({
  delimiter,
  record_delimiter: ['\r\n', '\n', '\r'],
  ltrim: true,
  relax_quotes: true,
  relax_column_count: true,
  max_record_size: 64 * 1024,
  ignore_last_delimiters: columnsMax,
})

export function readCsv(text: string, glossary: Glossary): Table {
  const separator = separatorOf(text, glossary)
  const lines: Line[] = []
  let number = 1
  function take(record: string[]): null {
    const cells = record.map(unpadded)
    if (cells.some(Boolean)) lines.push({ number, cells })
    if (lines.length > filledLinesMax) throw tooManyRows()
    if (number > linesMax) {
      throw new Problem('body_too_large', `The file has over ${figure(linesMax)} lines. Delete the empty ones.`)
    }
    number += record.reduce((count, cell) => count + (cell.match(lineBreak)?.length ?? 0), 1)
    return null
  }
  try {
    parse(text, { ...optionsFor(separator), on_record: take })
    return { separator, lines }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error
    return { separator, lines, unclosedQuoteAt: number }
  }
}

/** The parser leaves the quotation marks on a cell that has padding after them. */
function unpadded(cell: string): string {
  const text = cell.trim()
  return text !== cell && /^".*"$/s.test(text) ? text.slice(1, -1).replaceAll('""', '"').trim() : text
}

/** The separator that shows the most headings that we know, or else the most cells in lines of one width. */
function separatorOf(text: string, glossary: Glossary): string {
  const [best] = separators
    .map((separator) => {
      const sample: string[][] = parse(text.slice(0, sampleLength), {
        ...optionsFor(separator),
        skip_empty_lines: true,
        skip_records_with_error: true,
        to: sampleLines,
      })
      const split = sample.filter((cells) => cells.length > 1)
      const cellsByWidth = new Map<number, number>()
      for (const { length } of split) cellsByWidth.set(length, (cellsByWidth.get(length) ?? 0) + length)
      const known = Math.max(1, ...split.map((cells) => countKnownHeadings(cells, glossary)))
      return { separator, known, cells: Math.max(0, ...cellsByWidth.values()) }
    })
    .sort((a, b) => b.known - a.known || b.cells - a.cells)
  return best?.separator as string
}
