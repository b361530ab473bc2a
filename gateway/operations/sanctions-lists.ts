import type { Database } from '../platform/database.ts'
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
import type { Lists } from '../saga/lists.ts'
import type { CheckedList } from '../screening/lists/check-list.ts'
import { formatOf } from '../screening/lists/list-file.ts'
import type { Services } from './services.ts'

interface ListImport {
  /** `ofac` unless given. */
  list?: string
  contents: CheckedList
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

/** Puts a list in force as a new version, once its index is built. Importing the version in force only resets its age. */
export async function importList(db: Database, request: ListImport, now: Date, lists: Lists): Promise<Imported> {
  const { list = 'ofac', source = formatOf(list), actor, shrinkReason } = request
  const { json, digest, warnings, entryCount, nameCount } = request.contents
  if (entryCount === 0) throw new Problem('list_rejected', 'The list is empty. The one in force stays.')
  const counts = { entryCount, nameCount }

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
      // Nobody was cleared before the first list, so no transfer needs screening again after it.
      const due = { holdersScreenedTo: 0, transfersAreDue: (await latestLists(tx)).length > 0 }
      const stored = await insertList(tx, {
        list,
        source,
        digest,
        ...counts,
        json,
        warnings,
        importedAt: now,
        ...due,
      })
      const action = { actor, action: 'sanctions.import', subject: `list ${stored.version}`, reason: shrinkReason }
      await audit(tx, [{ ...action, detail: { list, entries: entryCount, digest } }], now)
      return stored
    })
  const stored = await lists.replace(db, list, json, store)
  if (stored) return { ...stored, unchanged }
  throw new Problem(
    'list_rejected',
    `With these ${nameCount} names the lists would not fit in memory: together they may hold about 100,000 ` +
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
    // Transfers that were waiting to be screened against this list can go on now.
    if (current.transfersAreDue) await requestWake(jobs, tx)
    const empty = { digest: '', entryCount: 0, nameCount: 0, json: '[]' }
    const stored = await insertList(tx, { list, source: current.source, ...empty, importedAt: now() })
    await audit(
      tx,
      [{ actor, action: 'sanctions.withdraw', subject: `list ${stored.version}`, reason, detail: { list } }],
      now(),
    )
    return stored
  })
}
