import { createHash } from 'node:crypto'
import type { Database } from '../platform/database.ts'
import { giveWay } from '../platform/give-way.ts'
import { fieldProblem, notFound, Problem } from '../platform/problem.ts'
import { type Actor, audit } from '../records/audit.ts'
import {
  changeList,
  insertList,
  type ListSummary,
  latestLists,
  listsInForce,
  lockLists,
} from '../records/sanctions-lists.ts'
import { requestWake } from '../saga/gate.ts'
import { createLists, type Lists } from '../saga/lists.ts'
import { checkEntries } from '../screening/lists/check-entries.ts'
import { formatOf } from '../screening/lists/list-file.ts'
import type { ListEntry } from '../screening/matching/entry.ts'
import type { Services } from './services.ts'

export interface ListImport {
  /** `ofac` unless given. */
  list?: string
  entries: ListEntry[]
  /** What reading its file found. */
  warnings?: string[]
  /** The sandbox's sample stands in for OFAC's list, until that is imported. */
  source?: 'sample'
  actor: Actor
  /** An operator's reason for loading a list that is much smaller than the one in force. */
  shrinkReason?: string
}

export type Imported = ListSummary & { unchanged: boolean }

type Counts = Pick<ListSummary, 'entryCount' | 'nameCount'>

/** A real list changes by a few percent at a time, so a fifth less is more likely a broken download. */
const shareKeptMin = 0.8

const versionInForce = async (db: Database, list: string): Promise<ListSummary | undefined> =>
  (await listsInForce(db)).find((each) => each.list === list)

/** The hash of the entries as one JSON array. */
async function digestOf(entries: ListEntry[]): Promise<string> {
  const hash = createHash('sha256')
  for (const [at, entry] of entries.entries()) {
    await giveWay()
    hash.update((at === 0 ? '[' : ',') + JSON.stringify(entry))
  }
  return hash.update(']').digest('hex')
}

const warningsKeptMax = 50

const firstOf = (warnings: string[]): string[] =>
  warnings
    .slice(0, warningsKeptMax)
    .map((warning) => warning.slice(0, 500).replace(/[\0\p{Surrogate}]/gu, ''))
    .concat(warnings.length > warningsKeptMax ? `There are ${warnings.length - warningsKeptMax} more warnings.` : [])

function refuseShrunk(current: ListSummary | undefined, counts: Counts): void {
  if (!current || current.source === 'sample') return
  if (counts.entryCount >= current.entryCount * shareKeptMin && counts.nameCount >= current.nameCount * shareKeptMin)
    return
  throw new Problem(
    'list_rejected',
    `This list has ${counts.entryCount} entries and ${counts.nameCount} names; the one in force has ` +
      `${current.entryCount} and ${current.nameCount}, and stays. Download it again, or give --allow-smaller a reason.`,
  )
}

/** Puts a list in force as a new version, once its index is built. The list that is in force already only starts to age anew. */
export async function importList(
  db: Database,
  request: ListImport,
  now: Date,
  lists: Lists = createLists(),
): Promise<Imported> {
  const { list = 'ofac', source = formatOf(list), actor, shrinkReason } = request
  const { entries, warnings: ofEntries } = await checkEntries(request.entries)
  const warnings = firstOf(ofEntries.concat(request.warnings ?? []))
  if (entries.length === 0) throw new Problem('list_rejected', 'The list is empty. The one in force stays.')
  const digest = await digestOf(entries)
  const counts = { entryCount: entries.length, nameCount: entries.reduce((sum, entry) => sum + entry.names.length, 0) }

  const before = await versionInForce(db, list)
  if (before?.digest === digest) {
    const confirmed = { checkedAt: now, failure: null, warnings }
    await changeList(db, before.version, confirmed)
    return { ...before, ...confirmed, unchanged: true }
  }

  let unchanged = false
  const store = (): Promise<ListSummary> =>
    db.transaction(async (tx) => {
      await lockLists(tx)
      const current = await versionInForce(tx, list)
      unchanged = current?.digest === digest
      if (current && unchanged) return current
      if (!shrinkReason) refuseShrunk(current, counts)
      // Before the first list, nobody was cleared.
      const due = { holdersScreenedTo: 0, transfersAreDue: (await latestLists(tx)).length > 0 }
      const stored = await insertList(tx, {
        list,
        source,
        digest,
        ...counts,
        entries,
        warnings,
        importedAt: now,
        ...due,
      })
      const action = { actor, action: 'sanctions.import', subject: `list ${stored.version}`, reason: shrinkReason }
      await audit(tx, [{ ...action, detail: { list, entries: counts.entryCount, digest } }], now)
      return stored
    })
  const stored = await lists.replace(db, list, entries, store)
  if (stored) return { ...stored, unchanged }
  throw new Problem(
    'list_rejected',
    `With these ${counts.nameCount} names the lists would not fit in memory: together they may hold about 100,000 ` +
      'names of the usual length. Those in force stay. Shorten this one, or withdraw another.',
  )
}

/** Stops screening against a list. Its versions are kept, because decisions name them. */
export async function withdrawList(
  { db, jobs, now, settings }: Pick<Services, 'db' | 'jobs' | 'now' | 'settings'>,
  list: string,
  actor: Actor,
  reason: string,
): Promise<ListSummary> {
  if (Object.hasOwn(settings.listUrls, list)) {
    throw fieldProblem(
      'invalid_request',
      'list',
      'This list is fetched. Take it out of sanctionsLists in the configuration first.',
    )
  }
  return db.transaction(async (tx) => {
    await lockLists(tx)
    const current = await versionInForce(tx, list)
    if (!current) throw notFound('list')
    // Transfers may be waiting to be screened against it.
    if (current.transfersAreDue) await requestWake(jobs, tx)
    const empty = { digest: '', entryCount: 0, nameCount: 0, entries: [] }
    const stored = await insertList(tx, { list, source: current.source, ...empty, importedAt: now() })
    await audit(
      tx,
      [{ actor, action: 'sanctions.withdraw', subject: `list ${stored.version}`, reason, detail: { list } }],
      now(),
    )
    return stored
  })
}
