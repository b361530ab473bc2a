import { LRUCache } from 'lru-cache'
import pLimit from 'p-limit'
import type { Database } from '../platform/database.ts'
import { isInForce, type ListSummary, latestLists, readEntries } from '../records/sanctions-lists.ts'
import { type Examination, indexing, type ListEntry, type Query } from '../screening/matching/index.ts'
import { indexBytesMax, sizing } from '../screening/matching/size.ts'
import { paced } from '../screening/pace.ts'
import type { Policy } from './settings.ts'

type Examine = (party: Query) => Examination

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
    entries: ListEntry[],
    store: () => Promise<ListSummary>,
  ): Promise<ListSummary | undefined>
}

/** No list that is larger as JSON could fit. */
const storedBytesMax = 24 * 1024 * 1024
const namesRememberedMax = 100_000
const noMatch: Examination = { matches: [], isComplete: true }

type Contents = [list: string, entries: ListEntry[] | undefined][]

const keyOf = (lists: Pick<ListSummary, 'version'>[]): string => lists.map(({ version }) => version).join()

export function createLists(): Lists {
  let loaded: { key: string; examine: Promise<Examine | undefined> } | undefined
  let entriesByVersion = new Map<number, ListEntry[] | undefined>()
  // PGlite has one connection, so a transaction must not wait for a read that someone began outside it.
  const reading = new WeakMap<Database, ReturnType<typeof pLimit>>()
  const oneImport = pLimit(1)

  function contentsOf(db: Database, lists: ListSummary[]): Promise<Contents> {
    const inTurn = reading.get(db) ?? pLimit(1)
    reading.set(db, inTurn)
    return inTurn(async () => {
      const contents: Contents = []
      for (const { list, version } of lists) {
        const entries = entriesByVersion.has(version)
          ? entriesByVersion.get(version)
          : await readEntries(db, version, storedBytesMax)
        entriesByVersion.set(version, entries)
        contents.push([list, entries])
      }
      return contents
    })
  }

  function use(lists: ListSummary[], examine: Promise<Examine | undefined>): void {
    loaded = { key: keyOf(lists), examine }
    const versions = lists.map(({ version }) => version)
    entriesByVersion = new Map([...entriesByVersion].filter(([version]) => versions.includes(version)))
  }

  return {
    async current(db) {
      const latest = await latestLists(db)
      const summaries = latest.filter(isInForce)
      if (summaries.length === 0) return undefined
      const key = keyOf(summaries)
      if (loaded?.key !== key) {
        const contents = await contentsOf(db, summaries)
        // Nothing that is stored may stop a start, so a list that breaks the build counts as one that does not fit.
        if (loaded?.key !== key)
          use(
            summaries,
            build(contents).catch(() => undefined),
          )
      }
      return { version: (latest.at(-1) as ListSummary).version, summaries, examine: await loaded?.examine }
    },

    replace: (db, list, entries, store) =>
      oneImport(async () => {
        const others = (await latestLists(db)).filter((each) => isInForce(each) && each.list !== list)
        const examine = await build([...(await contentsOf(db, others)), [list, entries]])
        if (!examine) return undefined
        const stored = await store()
        entriesByVersion.set(stored.version, entries)
        use(
          [...others, stored].sort((a, b) => a.version - b.version),
          Promise.resolve(examine),
        )
        return stored
      }),
  }
}

async function build(contents: Contents): Promise<Examine | undefined> {
  const lists = Object.fromEntries(contents.map(([list, entries]) => [list, entries ?? []]))
  if (contents.some(([, entries]) => !entries)) return undefined
  if ((await paced(sizing(Object.values(lists).flat()))) > indexBytesMax) return undefined
  const index = await paced(indexing(lists))

  // Senders and payroll recipients come back again and again, and an index's answer for a party never changes.
  const answers = new LRUCache<string, Examination, Query>({
    max: namesRememberedMax,
    maxSize: 10 * namesRememberedMax,
    sizeCalculation: ({ matches }, key) => 1 + matches.length + (key.length >> 4),
    memoMethod(_key, _stale, { context }) {
      const found = index.examine(context)
      return found.isComplete && found.matches.length === 0 ? noMatch : found
    },
  })
  return (party) => answers.memo(`${party.type}|${party.birthDate}|${party.country}|${party.name}`, { context: party })
}

export type AgeRules = Pick<Policy, 'listUrls' | 'listAgeWarnMs' | 'listAgeMaxMs'>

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
