import { open, stat } from 'node:fs/promises'
import { basename, dirname } from 'node:path'
import { euFormat } from './lists/eu.ts'
import { fileError, type ListContents, type ListFormat } from './lists/list-file.ts'
import { readOwnList } from './lists/own.ts'
import { unFormat } from './lists/un.ts'
import { readXmlList } from './lists/xml.ts'
import { readOfacList } from './ofac/read-list.ts'

/** XML is read as a stream and is mostly markup. A CSV file is read whole, and is nearly all names. */
export const fileBytesMax = { xml: 128 * 1024 * 1024, csv: 16 * 1024 * 1024 }

/** Reads a list, and tells from the file whose it is: OFAC's folder, the UN's or the EU's XML, or the operator's CSV. */
export async function readList(path: string): Promise<ListContents & { format: ListFormat }> {
  const found = await stat(path).catch((error: NodeJS.ErrnoException) => {
    throw fileError(path, undefined, `cannot be read (${error.code})`, 'Name a list’s file, or OFAC’s folder.')
  })
  if (found.isDirectory()) return { format: 'ofac', ...(await readOfacList(path)) }
  if (/^sdn\.csv$/i.test(basename(path))) return readList(dirname(path))

  const kind = (await startOf(path)).trimStart().startsWith('<') ? 'xml' : 'csv'
  if (found.size > fileBytesMax[kind]) {
    throw fileError(path, undefined, `is over ${fileBytesMax[kind] / 2 ** 20} MiB`, 'Check that it is the list.')
  }
  return kind === 'xml' ? readXmlList(path, [unFormat, euFormat]) : { format: 'own', ...(await readOwnList(path)) }
}

async function startOf(path: string): Promise<string> {
  const file = await open(path)
  const { buffer } = await file.read(Buffer.alloc(256)).finally(() => file.close())
  return buffer.toString()
}
