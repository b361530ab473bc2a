import { indexPostings, type Postings } from './candidates.ts'
import type { ListEntry } from './entry.ts'
import { type IndexedEntry, indexedNames } from './listed-name.ts'
import { type Packed, packTexts } from './packed.ts'
import { measureRarity } from './rarity.ts'
import { fitsInMemory } from './size.ts'
import { indexWholeNames, type WholeNames } from './whole-names.ts'

/** Each list's entries, by the list's name. */
export type EntriesByList = Readonly<Record<string, readonly ListEntry[]>>

/** One index for all the lists, so that a name is looked up once however many there are. `openIndex` searches it. */
export interface PackedIndex {
  /** Each `IndexedEntry`, as JSON. */
  entries: Packed<string>
  /** Each reading of each listed name, as JSON: its entry's position, the name as listed, and the reading. */
  names: Packed<string>
  rarities: Map<string, number>
  postings: Postings
  wholeNames: WholeNames
}

export function buildIndex(lists: EntriesByList): PackedIndex {
  const positions = new Map<IndexedEntry, number>()
  const namesByList = Object.entries(lists).map(([list, entries]) =>
    entries.map(({ id, type, birthDates, countries, names }) => {
      const entry = { list, id, type, birthDates, countries }
      positions.set(entry, positions.size)
      return indexedNames(entry, names)
    }),
  )
  const names = namesByList.flat(2)
  return {
    entries: packTexts([...positions.keys()].map((entry) => JSON.stringify(entry))),
    names: packTexts(
      names.map(({ entry, source, reading }) => JSON.stringify([positions.get(entry), source, reading])),
    ),
    rarities: measureRarity(namesByList),
    postings: indexPostings(names),
    wholeNames: indexWholeNames(names),
  }
}

/** Takes each list's entries as JSON. Gives undefined if the lists are too large together, or if one is damaged. */
export function indexStoredLists(jsonByList: Record<string, string>): PackedIndex | undefined {
  try {
    const lists = Object.fromEntries(Object.entries(jsonByList).map(([list, json]) => [list, JSON.parse(json)]))
    return fitsInMemory(Object.values(lists).flat()) ? buildIndex(lists) : undefined
  } catch {
    return undefined
  }
}
