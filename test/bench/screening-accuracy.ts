import type { ListEntry, ListedName } from '../../gateway/screening/matching/entry.ts'
import type { Query } from '../../gateway/screening/matching/index.ts'
import { indexOf, type NameIndex } from '../support/name-index.ts'
import type { Pair } from './screening-data.ts'
import {
  type Random,
  reordered,
  seededRandom,
  spoken,
  withoutMiddlePart,
  withTypo,
  wordsOf,
} from './screening-variants.ts'

export interface Share {
  count: number
  of: number
}

export type Quality = Record<'precision' | 'recall' | 'f1', number>

export const shareOf = <Item>(items: Item[], holds: (item: Item) => boolean): Share => ({
  count: items.filter(holds).length,
  of: items.length,
})

/** Loads every listed name as one list. A pair is predicted to match if the given name hits its own listed name. */
export function pairQuality(pairs: Pair[], withTypes: boolean): Record<'all' | 'development' | 'heldOut', Quality> {
  const entries = [...new Map(pairs.map((pair) => [pair.listed, pair.type]))].map(
    ([name, type]): ListEntry => ({
      id: name,
      type: withTypes ? type : 'organization',
      names: [{ name, kind: 'primary' }],
      birthDates: [],
      programs: [],
    }),
  )
  const index = indexOf(entries)
  const quality = (part: Pair[]): Quality => {
    const hits = part.filter((pair) => finds(index, pair.given, pair.listed))
    const right = hits.filter((pair) => pair.isMatch).length
    const matches = part.filter((pair) => pair.isMatch).length
    return { precision: right / hits.length, recall: right / matches, f1: (2 * right) / (hits.length + matches) }
  }
  return {
    all: quality(pairs),
    development: quality(pairs.filter((pair) => !pair.isHeldOut)),
    heldOut: quality(pairs.filter((pair) => pair.isHeldOut)),
  }
}

export function ownNamesFound(
  index: NameIndex,
  entries: ListEntry[],
  kind: ListedName['kind'],
  country?: string,
): Share {
  return shareOf(namesOf(entries, kind), ({ name, entry }) => finds(index, name, entry.id, country))
}

export function foundAfterTypo(index: NameIndex, entries: ListEntry[], country?: string): Share {
  return foundAfter(withTypo, index, namesOf(entries, 'primary'), country)
}

export function foundAfterReordering(index: NameIndex, entries: ListEntry[], country?: string): Share {
  const names = namesOf(entries, 'primary').filter(({ name }) => wordsOf(name).length > 1)
  return foundAfter(reordered, index, names, country)
}

export function foundWithoutMiddlePart(index: NameIndex, entries: ListEntry[], country?: string): Share {
  const names = namesOf(entries, 'primary').filter(
    ({ name, entry }) => entry.type === 'person' && wordsOf(name).length > 3,
  )
  return foundAfter(withoutMiddlePart, index, names, country)
}

/** Real respellings: each person's Latin aliases, screened against a list that has only the primary names. */
export function foundByUnlistedAlias(entries: ListEntry[]): (country?: string) => Share {
  const index = indexOf(entries.map((entry) => ({ ...entry, names: entry.names.slice(0, 1) })))
  const aliases = namesOf(entries, 'alias').filter(
    ({ name, entry }) => entry.type === 'person' && /^[ -~]+$/.test(name),
  )
  return (country) => shareOf(aliases, ({ name, entry }) => finds(index, spoken(name), entry.id, country))
}

export function foundByFirstNameAndSurname(index: NameIndex, entries: ListEntry[], country?: string): Share {
  const names = namesOf(entries, 'primary').flatMap(({ name, entry }) => {
    const [surname, given] = name.split(', ')
    return entry.type === 'person' && given && wordsOf(name).length > 2
      ? { name: `${wordsOf(given)[0]} ${surname}`, entry }
      : []
  })
  return shareOf(names, ({ name, entry }) => finds(index, name, entry.id, country))
}

export function hitRate(index: NameIndex, queries: Query[]): Share {
  return shareOf(queries, (query) => index.search(query).length > 0)
}

export function finds(index: NameIndex, name: string, entryId: string, country?: string): boolean {
  return index.search({ name, country }).some((match) => match.entryId === entryId)
}

interface EntryName {
  name: string
  entry: ListEntry
}

function namesOf(entries: ListEntry[], kind: ListedName['kind']): EntryName[] {
  return entries.flatMap((entry) =>
    entry.names.filter((name) => name.kind === kind).map(({ name }) => ({ name, entry })),
  )
}

/** Half of the people are written surname first, as listed, and half surname last. */
function foundAfter(
  change: (name: string, random: Random) => string,
  index: NameIndex,
  names: EntryName[],
  country?: string,
): Share {
  const random = seededRandom(1)
  return shareOf(names, ({ name, entry }) => {
    const written = entry.type === 'person' && random(2) ? spoken(name) : name
    return finds(index, change(written, random), entry.id, country)
  })
}
