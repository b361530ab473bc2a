import { LRUCache } from 'lru-cache'
import pLimit, { type LimitFunction } from 'p-limit'
import type { Database } from '../platform/database.ts'
import type { Pool } from '../platform/pool.ts'
import { Problem } from '../platform/problem.ts'
import { isInForce, type ListSummary, latestLists, readEntriesJson } from '../records/sanctions-lists.ts'
import { indexStoredLists } from '../screening/matching/build.ts'
import { type Examination, type Examine, openIndex, type Query } from '../screening/matching/index.ts'
import type { Policy } from './settings.ts'

export interface ListsInForce {
  /** The highest version of any list, which stands for them all. */
  version: number
  summaries: ListSummary[]
  /** Undefined if what is stored is too large to load, or cannot be read. Nobody is cleared then. */
  examine: Examine | undefined
}

export interface Lists {
  /** Undefined with no list. Asking the database each time is how a running gateway picks up a new one. */
  current(db: Database): Promise<ListsInForce | undefined>
  /**
   * Builds the index that `list` would have with these entries, while the old one serves, and then runs `store`.
   * Gives undefined, and stores nothing, if the lists would not fit.
   */
  replace(
    db: Database,
    list: string,
    entriesJson: string,
    store: () => Promise<ListSummary>,
  ): Promise<ListSummary | undefined>
}

/** No list that is larger as JSON could fit. */
const storedBytesMax = 24 * 1024 * 1024
const refusedForMs = 60_000
const namesRememberedMax = 100_000
const noMatch: Examination = { matches: [], isComplete: true }

/** Each list's entries as JSON, by its name. */
type JsonByList = Record<string, string>

/** The index of the versions that `key` names. It may still be being built. */
interface Loaded {
  key: string
  examine: Promise<Examine | undefined>
}

const keyOf = (lists: Pick<ListSummary, 'version'>[]): string => lists.map(({ version }) => version).join()

export function createLists(pool: Pool): Lists {
  let loaded: Loaded | undefined
  // Callers queue to read the lists, so that only the first does. Each transaction has a queue of its own, because
  // PGlite has one connection, and a transaction that waited for a read begun outside it would wait for ever.
  const readers = new WeakMap<Database, LimitFunction>()
  const oneImport = pLimit(1)

  async function build(lists: JsonByList | undefined): Promise<Examine | undefined> {
    if (!lists) return undefined
    const bytes = Object.values(lists).reduce((sum, { length }) => sum + length, 0)
    const index = await pool.run(indexStoredLists, [lists], bytes).catch((error) => {
      // The pool refuses lists that take too much time or memory. Any other failure says nothing of the lists.
      if (!(error instanceof Problem)) throw error
    })
    return index ? remembering(openIndex(index)) : undefined
  }

  async function startLoading(db: Database, summaries: ListSummary[]): Promise<Loaded> {
    const key = keyOf(summaries)
    if (loaded?.key === key) return loaded
    const lists = await readLists(db, summaries)
    if (loaded?.key === key) return loaded
    const loading = { key, examine: build(lists) }
    loaded = loading
    function forget(): void {
      if (loaded === loading) loaded = undefined
    }
    // Lists that did not fit may only have met a busy machine, so they too are tried again, though not by every caller.
    loading.examine.then((examine) => examine ?? setTimeout(forget, refusedForMs).unref(), forget)
    return loading
  }

  function load(db: Database, summaries: ListSummary[]): Promise<Loaded> {
    const inQueue = readers.get(db) ?? pLimit(1)
    readers.set(db, inQueue)
    return inQueue(startLoading, db, summaries)
  }

  return {
    async current(db) {
      const latest = await latestLists(db)
      const summaries = latest.filter(isInForce)
      if (summaries.length === 0) return undefined
      const { examine } = loaded?.key === keyOf(summaries) ? loaded : await load(db, summaries)
      return { version: (latest.at(-1) as ListSummary).version, summaries, examine: await examine }
    },

    replace: (db, list, entriesJson, store) =>
      oneImport(async () => {
        const others = (await latestLists(db)).filter((each) => isInForce(each) && each.list !== list)
        const kept = await readLists(db, others)
        const examine = await build(kept && { ...kept, [list]: entriesJson })
        if (!examine) return undefined
        const stored = await store()
        const key = keyOf([...others, stored].sort((a, b) => a.version - b.version))
        loaded = { key, examine: Promise.resolve(examine) }
        return stored
      }),
  }
}

/** Undefined if any is too large to read. */
async function readLists(db: Database, summaries: ListSummary[]): Promise<JsonByList | undefined> {
  const lists: JsonByList = {}
  for (const { list, version } of summaries) {
    const json = await readEntriesJson(db, version, storedBytesMax)
    if (json === undefined) return undefined
    lists[list] = json
  }
  return lists
}

function remembering(examine: Examine): Examine {
  // Senders and payroll recipients come back again and again, and an index's answer for a party never changes.
  const answers = new LRUCache<string, Examination, Query>({
    max: namesRememberedMax,
    maxSize: 10 * namesRememberedMax,
    sizeCalculation: ({ matches }, key) => 1 + matches.length + (key.length >> 4),
    memoMethod(_key, _stale, { context }) {
      const found = examine(context)
      return found.isComplete && found.matches.length === 0 ? noMatch : found
    },
  })
  return (party) => answers.memo(`${party.type}|${party.birthDate}|${party.country}|${party.name}`, { context: party })
}

type AgeRules = Pick<Policy, 'listUrls' | 'listAgeWarnMs' | 'listAgeMaxMs'>

/** A publisher's list ages, and so does one that is fetched. The sample, and a list that is kept by hand, do not. */
export function freshnessOf(list: ListSummary, rules: AgeRules, now: Date): 'fresh' | 'ageing' | 'stale' {
  const ages = list.source !== 'sample' && (list.source !== 'own' || Object.hasOwn(rules.listUrls, list.list))
  const ageMs = ages ? Math.abs(now.getTime() - list.checkedAt.getTime()) : 0
  return ageMs > rules.listAgeMaxMs ? 'stale' : ageMs > rules.listAgeWarnMs ? 'ageing' : 'fresh'
}

/** The lists that are configured and have never been loaded. */
export const missingLists = (inForce: ListSummary[], { listUrls }: AgeRules): string[] =>
  Object.keys(listUrls).filter((name) => !inForce.some(({ list }) => list === name))

/** The lists that keep anybody from being cleared: too old, or missing. */
export const staleLists = (inForce: ListSummary[], rules: AgeRules, now: Date): string[] => [
  ...inForce.filter((list) => freshnessOf(list, rules, now) === 'stale').map(({ list }) => list),
  ...missingLists(inForce, rules),
]
