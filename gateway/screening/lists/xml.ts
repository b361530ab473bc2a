import { parseXml, textAt, type XmlElement } from '../../../rails/formats/xml.ts'
import type { ListEntry } from '../matching/entry.ts'
import { fileError, type ListContents, type ListFormat, recordsMax, tooManyRecords } from './list-file.ts'

export interface XmlFormat {
  format: ListFormat
  root: string
  /** The elements that each hold one entry. */
  records: string[]
  toEntry(record: XmlElement, warn: (warning: string) => void): ListEntry
}

export const textOf = (element: XmlElement, name: string): string => textAt(element, name) ?? ''

/** An entry is held whole, at many times its size. */
const entryLengthMax = 1_000_000

const downloadAgain = 'Download the list again, and import it unedited.'

/** Reads one entry at a time, in whichever of `formats` the root names. Throws rather than return part of a list. */
export async function readXmlList(
  path: string,
  xml: string,
  formats: XmlFormat[],
): Promise<ListContents & { format: ListFormat }> {
  const entries = new Map<string, ListEntry>()
  const warnings: string[] = []
  let format: XmlFormat | undefined
  let [nameCount, lastEntryAt] = [0, 0]
  const refusal = (cause: string, line?: number): Error => fileError(path, line, cause, downloadAgain)
  const isRecord = ({ name }: XmlElement): boolean => format?.records.includes(name) === true

  function add(entry: ListEntry, line: number): void {
    if (!entry.id) throw refusal('an entry has no number', line)
    if (entries.has(entry.id)) throw refusal(`entry ${entry.id} is listed twice`, line)
    nameCount += Math.max(entry.names.length, 1)
    if (nameCount > recordsMax) throw tooManyRecords(path)
    entries.set(entry.id, entry)
  }

  await parseXml(xml, {
    errorFor: (fault, line) => refusal(`the XML is cut off or damaged: the file ${fault}`, line),
    onOpen({ name }, { line, position }) {
      format ??= formats.find(({ root }) => root === name)
      if (!format) {
        throw refusal(
          `this is neither the UN's list, the EU's nor the UK's: it begins with <${name.slice(0, 40)}>`,
          line,
        )
      }
      if (position - lastEntryAt > entryLengthMax)
        throw refusal(`no entry ends within ${entryLengthMax} characters`, line)
    },
    onClose(element, { line, position, ancestors }) {
      if (!format || ancestors.some(isRecord)) return
      // Only the entry that is being read is kept in the tree.
      ancestors.at(-1)?.children.pop()
      if (!isRecord(element)) return
      lastEntryAt = position
      add(
        format.toEntry(element, (warning) => warnings.push(`${path}, line ${line}: ${warning}.`)),
        line,
      )
    },
  })
  if (!format || entries.size === 0) throw refusal('the list is empty')
  return { format: format.format, entries: [...entries.values()], warnings }
}
