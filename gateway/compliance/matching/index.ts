import { compareBirthDate } from './birth-dates.ts'
import { Candidates } from './candidates.ts'
import type { ListEntry } from './entry.ts'
import { type IndexedName, indexedNames, lettersOf } from './listed-name.ts'
import { parseName, splitWords, wordCountMax } from './parse-name.ts'
import { measureRarity } from './rarity.ts'
import { type Comparison, compareLetters, compareWords, scoreOf, threshold } from './score.ts'
import { isInReliableScript, readings } from './scripts.ts'
import { WholeNames } from './whole-names.ts'

export type { ListEntry } from './entry.ts'
export { threshold } from './score.ts'

export interface Query {
  name: string
  /** The sender's word for it, so it only orders equal matches and never removes one. */
  type?: 'person' | 'organization'
  /** YYYY-MM-DD. */
  birthDate?: string
}

export interface Match {
  entryId: string
  /** The entry's name or alias that matched best. */
  name: string
  /** From `threshold` to 1. */
  score: number
}

export interface NameIndex {
  /** The entries that a name may refer to, best first. */
  search(query: Query): Match[]
}

/** Whether finding no match for this name means anything. If not, ask for its Latin spelling. */
export function isComparable(name: string): boolean {
  if (!isInReliableScript(name)) return false
  const words = splitWords(readings(name)[0] ?? '')
  return words.length > 0 && words.length <= wordCountMax
}

export function buildIndex(entries: readonly ListEntry[]): NameIndex {
  const namesByEntry = entries.map(indexedNames)
  const rarity = measureRarity(
    namesByEntry.map((names) => new Set(names.flatMap((name) => name.words.map((word) => word.sound)))),
  )
  const names = namesByEntry.flat()
  const candidates = new Candidates(names, rarity)
  const wholeNames = new WholeNames<IndexedName>()
  for (const name of names) for (const letters of name.spellings) wholeNames.add(letters, name)

  function search({ name, type, birthDate }: Query): Match[] {
    const best = new Map<ListEntry, Match>()
    const consider = (listed: IndexedName, comparison: Comparison | undefined): void => {
      if (comparison === undefined) return
      const { entry, source } = listed
      const born = compareBirthDate(birthDate, entry.birthDates)
      const score = Math.round(scoreOf(comparison, listed, born === 'same') * 1000) / 1000
      if (born !== 'different' && score >= threshold && score > (best.get(entry)?.score ?? 0)) {
        best.set(entry, { entryId: entry.id, name: source.name, score })
      }
    }

    for (const reading of readings(name)) {
      for (const { name, typos } of wholeNames.find(lettersOf(reading))) {
        consider(name, compareLetters(name, typos, rarity))
      }
      const given = parseName(reading)
      for (const listed of candidates.find(given)) consider(listed, compareWords(given, listed, rarity))
    }

    const isOfType = (entry: ListEntry): number => Number(entry.type === type)
    return [...best]
      .sort(([entryA, a], [entryB, b]) => b.score - a.score || isOfType(entryB) - isOfType(entryA))
      .map(([, match]) => match)
  }

  return { search }
}
