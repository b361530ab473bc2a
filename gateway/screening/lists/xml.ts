import { createReadStream } from 'node:fs'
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

const downloadAgain = 'Download the list again, and import it unedited.'
const unprefixed = (name: string): string => name.slice(name.indexOf(':') + 1)

/** Reads one entry at a time, in whichever of `formats` the root names. Throws rather than return part of a list. */
export async function readXmlList(path: string, formats: XmlFormat[]): Promise<ListContents & { format: ListFormat }> {
  const parser = new SaxesParser()
  const entries = new Map<string, ListEntry>()
  const warnings: string[] = []
  const open: Element[] = []
  let format: XmlFormat | undefined
  let [nameCount, sinceLastEntry] = [0, 0]
  const refusal = (cause: string): Error => fileError(path, parser.line, cause, downloadAgain)

  function add(entry: ListEntry): void {
    if (!entry.id || entry.names.length === 0) throw refusal('an entry has no name or no number')
    if (entries.has(entry.id)) throw refusal(`entry ${entry.id} is listed twice`)
    nameCount += entry.names.length
    if (nameCount > recordsMax) throw tooManyRecords(path)
    sinceLastEntry = 0
    // A string cut from a chunk of the file keeps the whole chunk in memory, and a copy does not.
    entries.set(entry.id, structuredClone(entry))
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
    if (!format) throw refusal(`this is neither the UN's list nor the EU's: it begins with <${name.slice(0, 40)}>`)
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

  for await (const chunk of createReadStream(path, 'utf8')) {
    sinceLastEntry += chunk.length
    parser.write(chunk)
    if (sinceLastEntry > entryLengthMax) throw refusal(`no entry ends within ${entryLengthMax} characters`)
  }
  parser.close()
  if (!format || entries.size === 0) throw refusal('the list is empty')
  return { format: format.format, entries: [...entries.values()], warnings }
}
