import { strToU8, zipSync } from 'fflate'

export const xlsxType = 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet'

const main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
const relations = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships'
const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;')

/**
 * A workbook as Excel lays one out, with shared strings. A sheet is `{ name, rows, state?, hiddenRows?, xml? }`,
 * where `xml` follows the rows. A cell is text, a number, null, `{ error }`, `{ value, format }`, or `{ formula }` with
 * the text that it gave as `value`, if it was ever calculated, and otherwise perhaps a `type`.
 */
export function workbook(...sheets) {
  const strings = new Map()
  const formats = []
  function cell(value, address) {
    if (value === null || value === '') return `<c r="${address}" s="0"/>`
    if (typeof value === 'number') return `<c r="${address}"><v>${value}</v></c>`
    if (value.error) return `<c r="${address}" t="e"><f>VLOOKUP(A1,B:C,2)</f><v>${value.error}</v></c>`
    if (value.formula && value.value === undefined)
      return `<c r="${address}"${value.type ? ` t="${value.type}"` : ''}><f>${value.formula}</f></c>`
    if (value.formula) return `<c r="${address}" t="str"><f>${value.formula}</f><v>${value.value}</v></c>`
    if (value.format) return `<c r="${address}" s="${formats.push(value.format)}"><v>${value.value}</v></c>`
    if (!strings.has(value)) strings.set(value, strings.size)
    return `<c r="${address}" t="s"><v>${strings.get(value)}</v></c>`
  }
  const sheetXml = ({ rows, hiddenRows = [], xml = '' }) =>
    `<worksheet ${main}><sheetData>${rows
      .map((cells, index) => {
        const filled = cells.map((value, column) => cell(value, String.fromCharCode(65 + column) + (index + 1)))
        return `<row r="${index + 1}"${hiddenRows.includes(index + 1) ? ' hidden="1"' : ''}>${filled.join('')}</row>`
      })
      .join('')}${xml}</sheetData></worksheet>`
  const related = (...targets) =>
    `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">${targets
      .map(([type, target], index) => `<Relationship Id="rId${index}" Type="${relations}/${type}" Target="${target}"/>`)
      .join('')}</Relationships>`

  const files = {
    ...Object.fromEntries(sheets.map((sheet, index) => [`xl/worksheets/sheet${index + 1}.xml`, sheetXml(sheet)])),
    '[Content_Types].xml': `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Override PartName="/xl/workbook.xml" ContentType="${xlsxType}.main+xml"/>${['sharedStrings', 'styles'].map((part) => `<Override PartName="/xl/${part}.xml" ContentType="${xlsxType.replace(/sheet$/, part)}+xml"/>`).join('')}</Types>`,
    '_rels/.rels': related(['officeDocument', 'xl/workbook.xml']),
    'xl/workbook.xml': `<workbook ${main} xmlns:r="${relations}"><sheets>${sheets
      .map(
        ({ name = 'Sheet1', state = 'visible' }, index) =>
          `<sheet name="${name}" sheetId="${index + 1}" state="${state}" r:id="rId${index}"/>`,
      )
      .join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': related(
      ...sheets.map((_, index) => ['worksheet', `worksheets/sheet${index + 1}.xml`]),
      ['sharedStrings', 'sharedStrings.xml'],
      ['styles', 'styles.xml'],
    ),
    'xl/styles.xml': `<styleSheet ${main}><numFmts>${formats
      .map((format, at) => `<numFmt numFmtId="${164 + at}" formatCode="${format.replaceAll('"', '&quot;')}"/>`)
      .join(
        '',
      )}</numFmts><fills><fill><patternFill patternType="none"/></fill></fills><cellXfs><xf numFmtId="0" fillId="0"/>${formats
      .map((_, at) => `<xf numFmtId="${164 + at}"/>`)
      .join('')}</cellXfs></styleSheet>`,
    'xl/sharedStrings.xml': `<sst ${main}>${[...strings.keys()].map((text) => `<si><t>${escaped(text)}</t></si>`).join('')}</sst>`,
  }
  const entries = Object.entries(files).map(([path, xml]) => [path, strToU8(xml)])
  return Buffer.from(zipSync(Object.fromEntries(entries), { level: 1 }))
}
