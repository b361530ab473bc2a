// The adapter's record outside the database, in `OUTBOX/.causeway`: a numbered folder for each file that it wrote, each
// report that it read and each key that it closed. The store only follows it, so a restored database learns again what it has forgotten.
import { randomBytes } from 'node:crypto'
import { mkdir, open, readFile, rename, rm, stat } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import type { CallOptions, RailStore } from '../../rail.ts'
import { storeOf } from '../adapter.ts'
import type { Finding } from './findings.ts'

export interface JournalRecord {
  at: string
  findings: Finding[]
  /** The id of the file, if this entry is a file that we wrote. */
  messageId?: string
  /** The hash of the report's bytes, if this entry is a report that we read. */
  digest?: string
}

/** How far the store has followed the journal. */
export interface Head {
  /** Tells this journal from a copy of it. */
  stamp: string
  sequence: number
  /** Counts entries as `sequence` does, but does not restart when the journal is replaced. */
  position: number
  /** Is part of each file's id, so that ids stay unique even if `sequence` restarts. */
  series: string
  filedAt: string | null
  restoreSeen: string | null
  /** Set while there may be a file that the journal does not have. No file is written, and no payment is called unsent. */
  doubt?: { token: string; cause: string }
}

export interface Journal {
  outbox: string
  store: RailStore
}

export const randomToken = (): string => randomBytes(5).toString('hex').toUpperCase()

const rootOf = (outbox: string): string => join(outbox, '.causeway')
const entryPath = (outbox: string, sequence: number): string => join(rootOf(outbox), String(sequence).padStart(8, '0'))

export const ifPresent = <T>(operation: Promise<T>): Promise<T | undefined> =>
  operation.catch((error) => (error.code === 'ENOENT' ? undefined : Promise.reject(error)))

export const hasEntry = async (outbox: string, sequence: number): Promise<boolean> =>
  (await ifPresent(stat(entryPath(outbox, sequence)))) !== undefined

export async function readEntry(outbox: string, sequence: number): Promise<JournalRecord | undefined> {
  if (!(await hasEntry(outbox, sequence))) return undefined
  return JSON.parse(await readFile(join(entryPath(outbox, sequence), 'entry.json'), 'utf8'))
}

async function flush(path: string, content?: string): Promise<void> {
  const handle = await open(path, content === undefined ? 'r' : 'wx')
  try {
    if (content !== undefined) await handle.writeFile(content)
    await handle.sync()
  } finally {
    await handle.close()
  }
}

/** Creates a folder by renaming it into place. A rename onto an existing folder fails, so only one process succeeds. */
async function createFolder(path: string, files: Record<string, string>): Promise<boolean> {
  const draft = join(dirname(path), `.draft-${randomToken()}`)
  await mkdir(draft)
  try {
    for (const [name, content] of Object.entries(files)) await flush(join(draft, name), content)
    await flush(draft)
    await rename(draft, path)
  } catch (error) {
    await rm(draft, { recursive: true, force: true })
    if (['ENOTEMPTY', 'EEXIST'].includes(Object(error).code)) return false
    throw error
  }
  await flush(dirname(path))
  return true
}

/** Gives false if another process has taken the number. `copy` stays, and `outgoing` is what `handOver` moves. */
export const appendEntry = (outbox: string, sequence: number, entry: JournalRecord, xml?: string): Promise<boolean> =>
  createFolder(entryPath(outbox, sequence), {
    'entry.json': JSON.stringify(entry),
    ...(xml && { copy: xml, outgoing: xml }),
  })

/** One rename both shows the file to the bank and records that it was shown, so it can happen only once. */
export async function handOver(outbox: string, sequence: number, messageId: string): Promise<void> {
  const folder = entryPath(outbox, sequence)
  await ifPresent(rename(join(folder, 'outgoing'), join(outbox, `${messageId}.xml`)))
  await Promise.all([flush(outbox), flush(folder)])
}

/** The file of an entry, if it has not been handed over. */
export async function outgoingOf(outbox: string, sequence: number): Promise<string | undefined> {
  const path = join(entryPath(outbox, sequence), 'outgoing')
  return (await ifPresent(stat(path))) && path
}

/** A copy of a file has a change time of its own, whatever tool made it. */
async function stampOf(outbox: string): Promise<string> {
  const path = join(rootOf(outbox), 'stamp', 'created')
  const found = await ifPresent(stat(path, { bigint: true }))
  if (found) return String(found.ctimeNs)
  // Not recursive, because an outbox that is missing may be a volume that is not mounted.
  await mkdir(rootOf(outbox)).catch((error) => error.code === 'EEXIST' || Promise.reject(error))
  await createFolder(dirname(path), { created: new Date().toISOString() })
  return stampOf(outbox)
}

export const changeHead = (store: RailStore, change: (head: Head) => Partial<Head>): Promise<Head> =>
  store.update<Head>('head', (head) => ({ ...(head as Head), ...change(head as Head) }))

export const inDoubt = (cause: string): Pick<Head, 'doubt'> => ({ doubt: { token: randomToken(), cause } })

/** The head, once it is checked that the journal is the one that the store has followed. */
export async function openJournal(outbox: string, options: CallOptions | undefined): Promise<Head> {
  const store = storeOf(options)
  const stored = await store.get<Head>('head')
  const stamp = await stampOf(outbox)
  const restoreSeen = (await options?.lastRestore?.())?.noticedAt.toISOString() ?? null
  const isSame = stored?.stamp === stamp && (stored.sequence === 0 || (await hasEntry(outbox, stored.sequence)))
  if (isSame && stored.restoreSeen === restoreSeen) return stored

  let next: Head = stored ?? {
    stamp,
    sequence: 0,
    position: 0,
    series: randomToken(),
    filedAt: null,
    restoreSeen: null,
  }
  if (stored && !isSame) {
    next = {
      ...next,
      stamp,
      sequence: 0,
      ...inDoubt('The folder .causeway in the outbox was lost, replaced or copied'),
    }
  } else if (next.restoreSeen !== restoreSeen && !(await hasEntry(outbox, next.sequence + 1))) {
    // A journal that is ahead of the restored database was not restored with it. One that is level may have been.
    next = { ...next, ...inDoubt('The database was restored, and the outbox may have gone back with it') }
  }
  const isUnchanged = (head?: Head): boolean => JSON.stringify(head) === JSON.stringify(stored)
  await store.update<Head | undefined>('head', (head) => (isUnchanged(head) ? { ...next, restoreSeen } : head))
  return openJournal(outbox, options)
}
