import type { CellObject, WorkBook, WorkSheet } from '@e965/xlsx'
import { unzipSync, zipSync } from 'fflate'
import { Problem } from '../platform/problem.ts'
import { type Cell, columnsMax, figure, filledLinesMax, type Line, type Table, unreadable } from './table.ts'

type SheetJs = typeof import('@e965/xlsx')

const unpackedBytesMax = 64 * 1024 * 1024
/** Excel's own limits. */
const [cellLengthMax, rowNumberMax] = [32_767, 2 ** 20]

const tooLarge = (cause: string): Problem =>
  new Problem('body_too_large', `${cause} Copy the payments to a new workbook, or save them as CSV.`)

const startsWith = (bytes: Buffer, mark: string): boolean => bytes.toString('latin1', 0, mark.length) === mark
const isArchive = (bytes: Buffer): boolean => startsWith(bytes, 'PK\x03\x04')

/** Goes by the file's first bytes: browsers give CSV the media type of a workbook. */
export const isWorkbook = (bytes: Buffer): boolean => isArchive(bytes) || startsWith(bytes, '\xd0\xcf\x11\xe0')

/** The visible sheets of an .xlsx or .xls file. */
export async function readWorkbook(bytes: Buffer): Promise<Table[]> {
  // The gateway's own process never reads a workbook, so it need not load the library.
  const sheetJs = await import('@e965/xlsx')
  const { SheetNames, Sheets, Workbook } = parse(sheetJs, bytes)
  const cellOf = cellReader(sheetJs)
  return SheetNames.filter((_, at) => !Workbook?.Sheets?.[at]?.Hidden).map((name) => {
    const sheet = Sheets[name]
    if (!sheet) throw damaged()
    return { sheet: name.slice(0, 100).replace(/[\0\p{Surrogate}]/gu, '?'), lines: linesOf(sheet, cellOf) }
  })
}

const damaged = (): Problem => unreadable('The file is not a whole workbook, or has a password.')

function parse(sheetJs: SheetJs, bytes: Buffer): WorkBook {
  try {
    return sheetJs.read(isArchive(bytes) ? bounded(sheetJs, bytes) : bytes, {
      dense: true,
      cellDates: true,
      cellNF: true,
      cellText: false,
      cellHTML: false,
      // These two give the formulas that have no value, and the rows that are hidden.
      sheetStubs: true,
      cellStyles: true,
    })
  } catch (error) {
    throw error instanceof Problem ? error : damaged()
  }
}

/**
 * The archive without its pictures, and no longer compressed. The library would unpack any amount, outside the heap and
 * so past its limit, while `unzipSync` unpacks no part beyond the size that it declares.
 */
function bounded({ read }: SheetJs, archive: Buffer): Uint8Array {
  let unpackedBytes = 0
  const parts = unzipSync(archive, {
    filter({ name, size, originalSize }) {
      if (!/\.(xml|rels)$/i.test(name)) return false
      unpackedBytes += Math.max(size, originalSize)
      if (unpackedBytes <= unpackedBytesMax) return true
      throw tooLarge(`The workbook unpacks to more than ${unpackedBytesMax / 1024 ** 2} MiB.`)
    },
  })
  // The library reads an .ods file's values, but not which sheets are hidden, nor every currency that its cells show.
  if (parts['content.xml']) {
    throw new Problem('file_unreadable', 'The file is an OpenDocument one, such as .ods. Save it as .xlsx.')
  }
  for (const [name, xml] of Object.entries(parts)) parts[name] = untypedWhereUncalculated(xml)
  const unpacked = zipSync(parts, { level: 0 })
  // Each sheet has a part of its own. A part that is listed twice would be read twice, which escapes the bound on size.
  if (read(unpacked, { bookSheets: true }).SheetNames.length > Object.keys(parts).length) {
    throw tooLarge('The workbook lists more sheets than it holds.')
  }
  return unpacked
}

const typeOfBareFormula = / t="str"(?=[^<>]*>\s*<(?:\w+:)?f\b[^<>]*(?:\/>|>[^<]*<\/[^<>]*>)\s*<\/)/g

/** The library takes a formula that is typed as text and has no value for one that gave "", and so for a blank cell. */
function untypedWhereUncalculated(part: Uint8Array): Uint8Array<ArrayBuffer> {
  return Buffer.from(Buffer.from(part).toString('latin1').replace(typeOfBareFormula, ''), 'latin1')
}

function linesOf(sheet: WorkSheet, cellOf: (cell: CellObject | undefined) => Cell): Line[] {
  const lines: Line[] = []
  for (const [index, row] of Object.entries<CellObject[]>(sheet['!data'] ?? [])) {
    const number = Number(index) + 1
    if (number > rowNumberMax) throw tooLarge(`A sheet has more than ${figure(rowNumberMax)} rows.`)
    const cells = Array.from(row.slice(0, columnsMax), cellOf)
    if (cells.some((cell) => cell !== '')) lines.push({ number, cells, isHidden: sheet['!rows']?.[number - 1]?.hidden })
    if (lines.length > filledLinesMax) break
  }
  return lines
}

function cellReader({ SSF, utils }: SheetJs): (cell: CellObject | undefined) => Cell {
  const signs = new Map<string, string>()
  /** What a number format shows besides the number. The library would show a `$` for a locale such as `[$-409]`. */
  function signOf(format: string): string {
    if (!signs.has(format)) {
      const shown = utils.format_cell({ t: 'n', v: 1, z: format.replace(/\[\$-[^\]]*\]/g, '') })
      signs.set(format, shown.replace(/E[+-]\d+|[\d\s.,'’()*_/=+-]/g, ''))
    }
    return signs.get(format) as string
  }

  return (cell) => {
    if (!cell) return ''
    const { t: type, v: value, f: formula, z = 'General' } = cell
    if (formula !== undefined && (type === 'z' || value === undefined)) return { isUncalculated: true }
    if (type === 'z') return ''
    if (type === 'e') return utils.format_cell(cell) || '#VALUE!'
    if (value instanceof Date) return value.toJSON()?.slice(0, 10) ?? '#VALUE!'
    if (typeof value !== 'number') return checked(String(value ?? ''))
    // A format such as 00-00-00 or "INV-"0000 is how a spreadsheet keeps the zeros of an account or a reference.
    const isPadded = Number.isInteger(value) && /^[ -]*0[0 -]+$/.test(String(z).replace(/"[^"]*"|\\./g, ''))
    return { value, sign: signOf(String(z)) || undefined, padded: isPadded ? SSF.format(z, value) : undefined }
  }
}

function checked(text: string): string {
  if (text.length > cellLengthMax) throw tooLarge(`A cell has more than ${figure(cellLengthMax)} characters.`)
  return text.trim()
}
