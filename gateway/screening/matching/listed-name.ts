import type { ListEntry, ListedName } from './entry.ts'
import { joinWords, type ParsedName, parseName, splitWords, wordCountMax } from './parse-name.ts'
import { readings } from './scripts.ts'

/** What scoring needs to know of an entry. */
export type IndexedEntry = Pick<ListEntry, 'id' | 'type' | 'birthDates' | 'countries'> & { list: string }

export interface IndexedName extends ParsedName {
  entry: IndexedEntry
  source: ListedName
  /** The source's name in lower-case ASCII. A name in another script may have several readings. */
  reading: string
  /** A company, a ship or an aircraft: anything whose words a clerk would shorten. */
  isFirm: boolean
  /** The words of the surname and the first given name, as bits. Both are 0 unless the list tells them apart. */
  surname: number
  firstName: number
  /** The name without spaces or punctuation, as listed and as spoken. */
  spellings: string[]
}

export const indexedNames = (entry: IndexedEntry, names: ListedName[]): IndexedName[] =>
  names.flatMap((source) => readings(source.name).map((reading) => indexedName(entry, source, reading)))

export function indexedName(entry: IndexedEntry, source: ListedName, reading: string): IndexedName {
  const { words, core, joined } = parseName(reading)
  const isFirm = entry.type !== 'person'
  const comma = isFirm ? -1 : reading.indexOf(',')
  const spellings = [lettersOf(reading)]
  let surname = 0
  let firstName = 0
  if (comma > 0) {
    spellings.push(lettersOf(reading.slice(comma) + reading.slice(0, comma)))
    surname = core & ((1 << Math.min(splitWords(reading.slice(0, comma)).length, wordCountMax)) - 1)
    const givenNames = core & ~surname
    firstName = givenNames & -givenNames
    // These two are neighbours when the name is spoken, though not on the list.
    const [first, family] = [firstName, surname].map((bits) => words.find((word) => word.words & bits))
    if (first !== undefined && family !== undefined) joined.push(joinWords(first, family))
  }
  return { words, core, joined, spellings, entry, source, reading, isFirm, surname, firstName }
}

export function lettersOf(reading: string): string {
  return reading.replace(/[^a-z0-9]+/g, '')
}
