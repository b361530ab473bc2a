import { SaxesParser } from 'saxes'
import type { ListEntry } from '../matching/entry.ts'
import { fileError, type ListContents, type ListFormat, recordsMax, tooManyRecords } from './list-file.ts'

/** Names are without their namespace. */
export interface Element {
  name: string
  attributes: Record<string, string>
  children: Element[]
  text: string
}

export interface XmlFormat {
  format: ListFormat
  root: string
  /** The elements that each hold one entry. */
  records: string[]
  toEntry(record: Element, warn: (warning: string) => void): ListEntry
}

export const childrenOf = (element: Element, name: string): Element[] =>
  element.children.filter((child) => child.name === name)

export const textOf = (element: Element, name: string): string => childrenOf(element, name)[0]?.text.trim() ?? ''

/** An entry is held whole, at many times its size. */
const entryLengthMax = 1_000_000
const sliceLength = 64 * 1024

const downloadAgain = 'Download the list again, and import it unedited.'
const unprefixed = (name: string): string => name.slice(name.indexOf(':') + 1)

/** Reads one entry at a time, in whichever of `formats` the root names. Throws rather than return part of a list. */
export function readXmlList(path: string, xml: string, formats: XmlFormat[]): ListContents & { format: ListFormat } {
  const parser = new SaxesParser()
  const entries = new Map<string, ListEntry>()
  const warnings: string[] = []
  const open: Element[] = []
  let format: XmlFormat | undefined
  let [nameCount, sinceLastEntry] = [0, 0]
  const refusal = (cause: string): Error => fileError(path, parser.line, cause, downloadAgain)

  function add(entry: ListEntry): void {
    if (!entry.id) throw refusal('an entry has no number')
    if (entries.has(entry.id)) throw refusal(`entry ${entry.id} is listed twice`)
    nameCount += Math.max(entry.names.length, 1)
    if (nameCount > recordsMax) throw tooManyRecords(path)
    sinceLastEntry = 0
    entries.set(entry.id, entry)
  }
  function addText(text: string): void {
    const element = open.at(-1)
    if (element) element.text += text
  }

  parser.on('error', ({ message }) => {
    throw refusal(`the XML is cut off or damaged (${message.replace(/^\d+:\d+: |\.$/g, '')})`)
  })
  parser.on('opentag', (tag) => {
    const name = unprefixed(tag.name)
    format ??= formats.find(({ root }) => root === name)
    if (!format)
      throw refusal(`this is neither the UN's list, the EU's nor the UK's: it begins with <${name.slice(0, 40)}>`)
    if (open.length === 0 && !format.records.includes(name)) return
    const element = { name, attributes: tag.attributes, children: [], text: '' }
    open.at(-1)?.children.push(element)
    open.push(element)
  })
  parser.on('text', addText)
  parser.on('cdata', addText)
  parser.on('closetag', () => {
    const element = open.pop()
    if (!element || open.length > 0 || !format) return
    add(format.toEntry(element, (warning) => warnings.push(`${path}, line ${parser.line}: ${warning}.`)))
  })

  for (let start = xml.indexOf('<'); start < xml.length; start += sliceLength) {
    sinceLastEntry += sliceLength
    parser.write(xml.slice(start, start + sliceLength))
    if (sinceLastEntry > entryLengthMax) throw refusal(`no entry ends within ${entryLengthMax} characters`)
  }
  parser.close()
  if (!format || entries.size === 0) throw refusal('the list is empty')
  return { format: format.format, entries: [...entries.values()], warnings }
}
