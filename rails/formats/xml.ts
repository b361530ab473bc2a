import { setImmediate as yieldToEventLoop } from 'node:timers/promises'
import { SaxesParser } from 'saxes'

const depthMax = 40
/** The parser can take 32 bytes for each character of a tag or text that it has not finished. */
const runLengthMax = 64 * 1024
const sliceLength = 8 * 1024

export interface XmlElement {
  /** Without its namespace prefix. */
  name: string
  attributes: Readonly<Record<string, string>>
  text: string
  children: XmlElement[]
}

/** Where the parser is. `position` counts characters. */
interface XmlPlace {
  line: number
  position: number
  /** The elements that are open around this one, outermost first. */
  ancestors: readonly XmlElement[]
}

interface XmlHandlers {
  /** Makes the error to throw. `fault` follows the words "The file", and quotes none of it. */
  errorFor(fault: string, line: number): Error
  onDoctype?(): void
  onOpen?(element: XmlElement, place: XmlPlace): void
  /** Is given each element once it is whole. Drop what has been read from it, and a long file is never held at once. */
  onClose?(element: XmlElement, place: XmlPlace): void
}

/** Gives the root element, and lets other work run as it reads. No entity but XML's own five is ever expanded. */
export async function parseXml(document: string, handlers: XmlHandlers): Promise<XmlElement> {
  const xml = document.trimStart()
  const parser = new SaxesParser()
  const open: XmlElement[] = []
  let root: XmlElement | undefined
  let lastTagAt = 0
  const place = (): XmlPlace => ({ line: parser.line, position: parser.position, ancestors: open })

  function refuse(fault: string): never {
    throw handlers.errorFor(fault, parser.line)
  }
  function checkRun(position: number): void {
    if (position - lastTagAt > runLengthMax) refuse(`has a tag or a text of over ${runLengthMax} characters`)
  }
  function addText(text: string): void {
    const element = open.at(-1)
    if (element && (element.children.length === 0 || text.trim())) element.text += text
  }

  parser.on('doctype', () => handlers.onDoctype?.())
  parser.on('error', () => refuse('is not well-formed XML, or is cut short'))
  parser.on('text', addText)
  parser.on('cdata', addText)
  parser.on('opentag', ({ name, attributes }) => {
    checkRun(parser.position)
    lastTagAt = parser.position
    if (open.length === depthMax) refuse(`is nested more than ${depthMax} deep`)
    const element = { name: name.slice(name.indexOf(':') + 1), attributes, text: '', children: [] }
    handlers.onOpen?.(element, place())
    root ??= element
    open.at(-1)?.children.push(element)
    open.push(element)
  })
  parser.on('closetag', () => {
    const element = open.pop() as XmlElement
    element.text = element.text.trim()
    handlers.onClose?.(element, place())
  })

  for (let start = 0; start < xml.length; start += sliceLength) {
    parser.write(xml.slice(start, start + sliceLength))
    checkRun(Math.min(start + sliceLength, xml.length))
    await yieldToEventLoop()
  }
  parser.close()
  return root as XmlElement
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
