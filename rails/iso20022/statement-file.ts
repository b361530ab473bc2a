import { isUtf8 } from 'node:buffer'
import { unzipSync } from 'fflate'
import { type BankStatement, paymentsMax, readCamtText } from './camt.ts'
import { bankFileBytesMax, decodeBankFile, UnreadableFile } from './document.ts'

const documentsMax = 2_000
/** What an archive holds besides the bank's documents: folders, a Mac's shadow files, and copies to print. */
const noDocument = /[/\\]$|(^|[/\\])(\.|__MACOSX)|\.(pdf|html?)$/i
const endOfDocument = /(?<=<\/(?:\w+:)?Document>)(?=\s*<(?:\?xml|(?:\w+:)?Document\b))/

const otherFormats: [RegExp, string][] = [
  [/^[^<]*^:20:.*\r?\n:2[15]:/m, 'is MT940'],
  [/^%PDF/, 'is a PDF'],
  [/^\s*(OFXHEADER|<OFX)|<\?OFX/, 'is OFX'],
  [/^\s*[^\s<]/, 'is not XML'],
]

/** Every statement in what a bank hands out: one document, several that were joined, or a zip of them. */
export async function readStatementFile(file: Uint8Array): Promise<BankStatement[]> {
  const statements: BankStatement[] = []
  let [documents, payments] = [0, 0]
  for (const [name, bytes] of partsOf(file)) {
    try {
      for (const document of textOf(bytes).split(endOfDocument)) {
        if (++documents > documentsMax) throw tooMany(documentsMax, 'documents')
        for (const statement of await readCamtText(document)) {
          statements.push(statement)
          payments += statement.entries.reduce((count, { transactions }) => count + transactions.length, 0)
        }
        if (payments > paymentsMax) throw tooMany(paymentsMax, 'payments')
      }
    } catch (error) {
      if (!name || !(error instanceof UnreadableFile)) throw error
      throw new UnreadableFile(`In the zip, ${JSON.stringify(name.slice(-100))} cannot be read. ${error.message}`)
    }
  }
  return statements
}

const tooMany = (count: number, things: string): Error =>
  new UnreadableFile(`The file has more than ${count} ${things}. Split it.`)

const isZip = (bytes: Uint8Array): boolean => bytes[0] === 0x50 && bytes[1] === 0x4b

/** Each file of a zip with its name, or else the file itself with none. */
function partsOf(file: Uint8Array): [name: string, bytes: Uint8Array][] {
  if (!isZip(file)) return [['', file]]
  let unpackedBytes = 0
  try {
    const parts = unzipSync(file, {
      filter({ name, size, originalSize }) {
        if (noDocument.test(name)) return false
        // No part is unpacked beyond the size that it declares.
        unpackedBytes += Math.max(size, originalSize)
        if (unpackedBytes > bankFileBytesMax) throw new UnreadableFile('The zip unpacks to more than 32 MiB. Split it.')
        return true
      },
    })
    if (unpackedBytes === 0) throw new UnreadableFile('The zip has no statement in it.')
    return Object.entries(parts).sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }))
  } catch (error) {
    throw error instanceof UnreadableFile ? error : new UnreadableFile('The zip is damaged, or has a password.')
  }
}

function textOf(bytes: Uint8Array): string {
  if (isZip(bytes)) throw new UnreadableFile('It is a zip too. Unpack it, or import it alone.')
  const text = decodeBankFile(bytes)
  const [, other] = otherFormats.find(([start]) => start.test(text.slice(0, 1_000))) ?? []
  if (other) throw new UnreadableFile(`The file ${other}. Ask the bank for the statement as camt.053.`)
  const lost = isUtf8(bytes) ? -1 : text.indexOf('\uFFFD')
  if (lost < 0) return text
  const line = text.slice(0, lost).split('\n').length
  throw new UnreadableFile(`Line ${line} is not in the encoding that the file declares. Import it as the bank sent it.`)
}
