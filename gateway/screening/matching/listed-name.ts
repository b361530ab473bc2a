import type { ListEntry, ListedName } from './entry.ts'
import { joinWords, type ParsedName, parseName, splitWords, wordCountMax } from './parse-name.ts'
import { readings } from './scripts.ts'

export interface IndexedName extends ParsedName {
  entry: ListEntry
  source: ListedName
  /** The words of the surname and the first given name, as bits. Both are 0 unless the list tells them apart. */
  surname: number
  firstName: number
  /** The name without spaces or punctuation, as listed and as spoken. */
  spellings: string[]
}

export function indexedNames(entry: ListEntry): IndexedName[] {
  return entry.names.flatMap((source) => readings(source.name).map((reading) => indexedName(entry, source, reading)))
}

function indexedName(entry: ListEntry, source: ListedName, reading: string): IndexedName {
  const { words, core, joined, initials } = parseName(reading)
  const comma = entry.type === 'person' ? reading.indexOf(',') : -1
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
  return { words, core, joined, initials, entry, source, surname, firstName, spellings }
}

export function lettersOf(reading: string): string {
  return reading.replace(/[^a-z0-9]+/g, '')
}
