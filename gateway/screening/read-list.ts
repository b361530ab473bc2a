import { readFile, stat } from 'node:fs/promises'
import { basename, dirname } from 'node:path'
import { decodeText } from '../../rails/index.ts'
import { type CheckedList, checkList } from './lists/check-list.ts'
import { euFormat } from './lists/eu.ts'
import { fileError, type ListContents, type ListFormat } from './lists/list-file.ts'
import { readOwnList } from './lists/own.ts'
import { ukFormat } from './lists/uk.ts'
import { unFormat } from './lists/un.ts'
import { readXmlList } from './lists/xml.ts'
import { ofacListNamedBy, ofacListsIn } from './ofac/files.ts'
import { readOfacList } from './ofac/read-list.ts'

/** XML is mostly markup, and a CSV file is nearly all names. */
export const fileBytesMax = { xml: 128 * 1024 * 1024, csv: 16 * 1024 * 1024 }

type ReadList = ListContents & { format: ListFormat }

/** Reads a list, and tells from the file whose it is: OFAC's files, a publisher's XML, or the operator's CSV. */
export async function readList(path: string): Promise<ReadList> {
  const found = await stat(path).catch((error: NodeJS.ErrnoException) => {
    throw fileError(path, undefined, `cannot be read (${error.code})`, 'Name a list’s file, or OFAC’s folder.')
  })
  if (found.isDirectory()) return readOfacFolder(path)
  const format = ofacListNamedBy(basename(path))
  if (format) return { format, ...(await readOfacList(dirname(path), format)) }

  function refuseOver(bytesMax: number): void {
    if (found.size > bytesMax)
      throw fileError(path, undefined, `is over ${bytesMax / 2 ** 20} MiB`, 'Check that it is the list.')
  }
  refuseOver(fileBytesMax.xml)
  const text = decodeText(await readFile(path))
  if (/^\s*</.test(text)) return readXmlList(path, text, [unFormat, euFormat, ukFormat])
  refuseOver(fileBytesMax.csv)
  return { format: 'own', ...readOwnList(path, text) }
}

/** Reads a list that was downloaded, for the pool. */
export async function readCheckedList(path: string): Promise<CheckedList & { format: ListFormat }> {
  const { format, entries, warnings } = await readList(path)
  return { format, ...checkList(entries, warnings) }
}

async function readOfacFolder(dir: string): Promise<ReadList> {
  const [format = 'ofac', other] = await ofacListsIn(dir)
  const { entries, warnings } = await readOfacList(dir, format)
  if (other) warnings.push(`${dir} also has the non-SDN list, which is not read. To import it, name its cons_prim.csv.`)
  return { format, entries, warnings }
}
