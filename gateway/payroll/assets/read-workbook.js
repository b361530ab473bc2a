// The thread that ../workbook.ts starts. It is JavaScript because a thread has no TypeScript loader.
import { parentPort, workerData } from 'node:worker_threads'
import { unzipSync, zipSync } from 'fflate'
import readXlsxFile from 'read-excel-file/node'

const { bytes, unpackedBytesMax, cellsMax, cellLengthMax, tablesBytesMax, columnsMax, filledLinesMax } = workerData

parentPort.postMessage(await read().catch(() => ({ refused: 'damaged' })))

async function read() {
  // No entry is unpacked past the size that it declares, so the declared sizes are a true bound.
  let unpackedBytes = 0
  const files = unzipSync(bytes, {
    filter({ name, size, originalSize }) {
      if (!/\.xml(\.rels)?$/.test(name)) return false
      unpackedBytes += Math.max(size, originalSize)
      return unpackedBytes <= unpackedBytesMax
    },
  })
  if (unpackedBytes > unpackedBytesMax) return { refused: 'unpacked' }

  const sheets = visibleSheets(files)
  if (sheets.reduce((cells, { xml }) => cells + spanOf(xml), 0) > cellsMax) return { refused: 'cells' }
  // The reader would give `#N/A` as an empty cell, and a line of those as a blank one.
  for (const { path, xml } of sheets) files[path] = Buffer.from(xml.replaceAll(' t="e"', ' t="str"'))

  const archive = Buffer.from(zipSync(files, { level: 0 }).buffer)
  const contents = await readXlsxFile(archive, { sheets: sheets.map(({ position }) => position) })
  const tables = contents.map(({ sheet, data }, index) => ({
    sheet: sheet.slice(0, 100).toWellFormed(),
    lines: linesOf(data, sheets[index].xml),
  }))
  const lines = tables.flatMap(({ lines }) => lines)
  if (lines.some(({ cells }) => cells.some((cell) => cell.length > cellLengthMax))) return { refused: 'cell' }
  return lines.reduce((size, line) => size + bytesOf(line), 0) > tablesBytesMax ? { refused: 'exhausted' } : { tables }
}

/** What a line will take of the gateway's heap. A workbook stores each text once, but every cell gets its own copy. */
function bytesOf({ cells }) {
  return cells.reduce((size, cell) => size + 8 + (cell === '' ? 0 : 16 + 2 * (cell.length ?? 0)), 200)
}

/** The attributes of each tag of this name. */
function* tags(xml, name) {
  for (const [tag] of xml.matchAll(new RegExp(`<(?:\\w+:)?${name}\\s[^<>]*>`, 'g'))) {
    const attributes = [...tag.matchAll(/\s(?:\w+:)?(\w+)\s*=\s*(["'])(.*?)\2/gs)]
    yield Object.fromEntries(attributes.map(([, key, , value]) => [key, value]))
  }
}

function visibleSheets(files) {
  const text = (path) => new TextDecoder().decode(files[path])
  const relations = [...tags(text('xl/_rels/workbook.xml.rels'), 'Relationship')]
  return [...tags(text('xl/workbook.xml'), 'sheet')].flatMap(({ id, state = 'visible' }, index) => {
    const { Target, Type } = relations.find(({ Id }) => Id === id)
    const path = Target.startsWith('/') ? Target.slice(1) : `xl/${Target}`
    return state === 'visible' && Type.endsWith('/worksheet') ? [{ position: index + 1, path, xml: text(path) }] : []
  })
}

/** The reader fills the whole rectangle up to the farthest value, however little is in it. */
function spanOf(xml) {
  let [rows, columns] = [0, 0]
  for (const [, letters, row, rest] of xml.matchAll(/\sr\s*=\s*["']([A-Z]*)(\d+)["'](?=([^<>]*))/g)) {
    if (Number(row) > 2 ** 20) return Number.POSITIVE_INFINITY
    if (letters === '' || rest.endsWith('/')) continue
    const column = [...letters].reduce((number, letter) => number * 26 + letter.charCodeAt(0) - 64, 0)
    rows = Math.max(rows, Number(row))
    columns = Math.max(columns, column)
  }
  return rows * columns
}

function linesOf(data, xml) {
  const hiddenRows = /\shidden=/.test(xml) ? [...tags(xml, 'row')].filter(({ hidden }) => /1|true/.test(hidden)) : []
  const hidden = new Set(hiddenRows.map(({ r }) => Number(r)))
  return data
    .map((cells, index) => ({
      number: index + 1,
      cells: cells.slice(0, columnsMax).map(cellOf),
      isHidden: hidden.has(index + 1),
    }))
    .filter(({ cells }) => cells.some((cell) => cell !== ''))
    .slice(0, filledLinesMax + 1)
}

function cellOf(value) {
  if (value instanceof Date) return value.toJSON()?.slice(0, 10) ?? '#DATE'
  return typeof value === 'number' ? value : String(value ?? '')
}
