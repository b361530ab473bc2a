import { parseXml, textAt, type XmlElement } from '../formats/xml.ts'
import { decodeText } from '../text.ts'

export const bankFileBytesMax = 32 * 1024 * 1024
/** A real file of 32 MiB has fewer elements than this, and this many still fit in a small heap. */
const elementsMax = 2_200_000
const noAttributes = {}

/** A bank's file that cannot be read. The message names the cause, and quotes no party or account. */
export class UnreadableFile extends Error {}

export function decodeBankFile(bytes: Uint8Array): string {
  if (bytes.length > bankFileBytesMax) throw new UnreadableFile('The file is larger than 32 MiB.')
  return decodeText(bytes)
}

export const readXml = async (bytes: Uint8Array): Promise<XmlElement> => parseDocument(decodeBankFile(bytes))

/** Reads an ISO 20022 document. `onClose` is given each element once it is whole, and may drop its children. */
export function parseDocument(xml: string, onClose?: (element: XmlElement) => void): Promise<XmlElement> {
  let elements = 0
  return parseXml(xml, {
    errorFor: (fault, line) => new UnreadableFile(`The file ${fault}, at line ${line}.`),
    onDoctype() {
      throw new UnreadableFile('The file has a DOCTYPE, which no ISO 20022 message has.')
    },
    onOpen(element, { ancestors }) {
      if (++elements > elementsMax)
        throw new UnreadableFile(`The file has more than ${elementsMax} elements. Split it.`)
      // Below the root the messages have one attribute. Any other is dropped, so that it cannot fill the memory.
      const { Ccy } = element.attributes
      if (ancestors.length > 0) element.attributes = Ccy?.length === 3 ? { Ccy } : noAttributes
    },
    onClose,
  })
}

export function requiredText(from: XmlElement, ...paths: string[]): string {
  const text = textAt(from, ...paths)
  if (text === null) throw new UnreadableFile(`A ${from.name} has no ${paths[0]}.`)
  return text
}

/** The message that a document's namespace names, such as `camt.053.001.08`. */
export const messageVersion = ({ attributes }: XmlElement): string | null =>
  /xsd:([a-z]{4}\.\d{3}\.\d{3}\.\d{2})/.exec(Object.values(attributes).join(' '))?.[1] ?? null
