import { setImmediate as yieldToEventLoop } from 'node:timers/promises'
import { SaxesParser } from 'saxes'
import { decodeText } from '../text.ts'

export const bankFileBytesMax = 32 * 1024 * 1024
const depthMax = 40
/** More than 32 MiB of a real file has, and few enough for a small heap. */
const elementsMax = 2_200_000
/** The parser can take 32 bytes for each character of a tag or text that it has not finished. */
const runLengthMax = 64 * 1024
const sliceLength = 8 * 1024
const noAttributes = {}

/** A bank's file that cannot be read. The message names the cause, and quotes no party or account. */
export class UnreadableFile extends Error {}

export interface XmlElement {
  /** Without its prefix. */
  name: string
  /** Below the root, only `Ccy`, which is the one attribute that the messages have. */
  attributes: Readonly<Record<string, string>>
  text: string
  children: XmlElement[]
}

export function decodeBankFile(bytes: Uint8Array): string {
  if (bytes.length > bankFileBytesMax) throw new UnreadableFile('The file is larger than 32 MiB.')
  return decodeText(bytes)
}

export const readXml = async (bytes: Uint8Array): Promise<XmlElement> => parseXml(decodeBankFile(bytes))

/**
 * Reads an ISO 20022 document, a little at a time. No entity but XML's own five is ever expanded.
 * `onClose` sees each element once it is whole, and may drop its children, so that a long file is never held at once.
 */
export async function parseXml(document: string, onClose?: (element: XmlElement) => void): Promise<XmlElement> {
  const xml = document.trimStart()
  const top: XmlElement = { name: '', attributes: {}, text: '', children: [] }
  const open = [top]
  let [elements, lastTagAt] = [0, 0]
  const current = (): XmlElement => open.at(-1) as XmlElement
  const addText = (text: string): void => {
    if (current().children.length === 0) current().text += text
  }

  const parser = new SaxesParser()
  function checkRun(position: number): void {
    if (position - lastTagAt > runLengthMax)
      throw new UnreadableFile(
        `The file has a tag or a text of over ${runLengthMax} characters, at line ${parser.line}.`,
      )
  }
  parser.on('doctype', () => {
    throw new UnreadableFile('The file has a DOCTYPE, which no ISO 20022 message has.')
  })
  parser.on('error', () => {
    throw new UnreadableFile(`The file is not well-formed XML, or is cut short, at line ${parser.line}.`)
  })
  parser.on('opentag', ({ name, attributes }) => {
    if (++elements > elementsMax) throw new UnreadableFile(`The file has more than ${elementsMax} elements. Split it.`)
    checkRun(parser.position)
    lastTagAt = parser.position
    const { Ccy } = attributes
    const element = {
      name: name.slice(name.indexOf(':') + 1),
      attributes: current() === top ? attributes : Ccy?.length === 3 ? { Ccy } : noAttributes,
      text: '',
      children: [],
    }
    current().children.push(element)
    if (open.push(element) > depthMax) throw new UnreadableFile(`The file is nested more than ${depthMax} deep.`)
  })
  parser.on('closetag', () => {
    const element = open.pop() as XmlElement
    element.text = element.text.trim()
    onClose?.(element)
  })
  parser.on('text', addText)
  parser.on('cdata', addText)

  for (let start = 0; start < xml.length; start += sliceLength) {
    parser.write(xml.slice(start, start + sliceLength))
    checkRun(Math.min(start + sliceLength, xml.length))
    await yieldToEventLoop()
  }
  parser.close()
  return top.children[0] as XmlElement
}

/** Every element at a path such as `NtryDtls/TxDtls`. */
export const findAll = (from: XmlElement | undefined, path: string): XmlElement[] =>
  path
    .split('/')
    .reduce(
      (found, name) => found.flatMap(({ children }) => children.filter((child) => child.name === name)),
      from ? [from] : [],
    )

/** The first element at any of the paths, which are tried in order. */
export const find = (from: XmlElement | undefined, ...paths: string[]): XmlElement | undefined =>
  paths.flatMap((path) => findAll(from, path))[0]

/** The first text at any of the paths. An empty element counts as absent. */
export const textAt = (from: XmlElement | undefined, ...paths: string[]): string | null =>
  paths.flatMap((path) => findAll(from, path)).find(({ text }) => text)?.text ?? null

export function requiredText(from: XmlElement, ...paths: string[]): string {
  const text = textAt(from, ...paths)
  if (text === null) throw new UnreadableFile(`A ${from.name} has no ${paths[0]}.`)
  return text
}

/** The message that a document's namespace names, such as `camt.053.001.08`. */
export const messageVersion = ({ attributes }: XmlElement): string | null =>
  /xsd:([a-z]{4}\.\d{3}\.\d{3}\.\d{2})/.exec(Object.values(attributes).join(' '))?.[1] ?? null
