// Reads the bank's files into the journal, and moves each out of the way.
import { hash } from 'node:crypto'
import { mkdir, readdir, readFile, rename, rm, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { bankFileBytesMax, readXml, UnreadableFile } from '../../iso20022/document.ts'
import { catchUp } from './apply-journal.ts'
import { type Finding, findingsIn, readingOrder } from './findings.ts'
import { appendEntry, changeHead, type Head, ifPresent, type Journal, randomToken } from './journal.ts'

interface Report {
  name: string
  digest: string
  changedAtMs: number
  findings: Finding[]
  folder: 'read' | 'unreadable'
}

/** A file that is cut short may still be arriving. */
const arrivingMsMax = 5_000
const stillArriving = /^\.|\.(part|filepart|tmp)$/i

export const confirmationName = ({ token }: NonNullable<Head['doubt']>): string => `confirm-${token}`

/** `undefined` for a file that is gone, or is not yet whole. */
async function readReport(inbox: string, name: string, iban: string): Promise<Report | undefined> {
  const path = join(inbox, name)
  const found = await ifPresent(stat(path))
  if (!found?.isFile()) return undefined
  const changedAtMs = found.ctimeMs
  try {
    if (found.size > bankFileBytesMax) throw new UnreadableFile('The file is larger than 32 MiB.')
    const bytes = await ifPresent(readFile(path))
    if (!bytes) return undefined
    const findings = findingsIn(await readXml(bytes), iban)
    return { name, changedAtMs, digest: hash('sha256', bytes), findings, folder: 'read' }
  } catch (error) {
    const isDenied = Object(error).code === 'EACCES'
    if (!(error instanceof UnreadableFile) && !isDenied) throw error
    if (Math.abs(Date.now() - found.mtimeMs) < arrivingMsMax) return undefined
    const cause = isDenied ? 'Causeway has no permission to read it.' : Object(error).message
    const summary = `The bank’s file ${name} cannot be read, and was moved to the inbox’s folder unreadable. ${cause} Fetch it again, and put it in the inbox.`
    const findings: Finding[] = [{ kind: 'alert', subject: `unreadable ${name}`, summary }]
    return { name, changedAtMs, digest: hash('sha256', `${name} ${changedAtMs}`), findings, folder: 'unreadable' }
  }
}

const rankOf = ({ findings }: Report): number =>
  findings.reduce((rank, { kind }) => Math.min(rank, readingOrder.indexOf(kind)), readingOrder.length)

export async function readInbox(journal: Journal, from: Head, inbox: string, iban: string): Promise<Head> {
  const { outbox, store } = journal
  const names = (await readdir(inbox)).filter((name) => !stillArriving.test(name)).sort()
  const confirmation = names.find((name) => from.doubt && name === confirmationName(from.doubt))
  const files = names.filter((name) => name !== confirmation)
  const reports: Report[] = []
  let isAllRead = true
  for (const name of files.filter((each) => each !== 'read' && each !== 'unreadable')) {
    const report = await readReport(inbox, name, iban)
    if (report) reports.push(report)
    isAllRead &&= report ? report.folder === 'read' : !(await ifPresent(stat(join(inbox, name))))?.isFile()
    // A file that is set aside may be one of those that the confirmation vouches for.
    if (confirmation && report?.folder === 'unreadable') await rm(join(inbox, confirmation), { force: true })
  }

  let head = from
  for (const { name, changedAtMs, digest, findings, folder } of reports.sort((a, b) => rankOf(a) - rankOf(b))) {
    let isKept = findings.length === 0 || (await store.get(`report:${digest}`)) === true
    while (!isKept) {
      isKept = await appendEntry(outbox, head.sequence + 1, { at: new Date().toISOString(), findings, digest })
      head = await catchUp(journal, head)
    }
    // A bank may use one name for every file, so by now this may be its next.
    if ((await ifPresent(stat(join(inbox, name))))?.ctimeMs !== changedAtMs) continue
    await mkdir(join(inbox, folder), { recursive: true })
    await ifPresent(rename(join(inbox, name), join(inbox, folder, `${digest.slice(0, 8)}-${name.slice(-200)}`)))
  }

  if (!confirmation || !isAllRead) return head
  // A new series of ids starts, so that no new file can take the id of one that the journal has lost.
  const confirmed = { doubt: undefined, series: randomToken() }
  head = await changeHead(store, ({ doubt }) => (doubt?.token === from.doubt?.token ? confirmed : {}))
  await rm(join(inbox, confirmation), { force: true })
  return head
}
