import { compareBirthDate } from './birth-dates.ts'
import { Candidates } from './candidates.ts'
import { compareMistyped, compareSame, compareWords } from './compare.ts'
import type { ListEntry } from './entry.ts'
import { indexedNames, lettersOf } from './listed-name.ts'
import { parseName, splitWords, wordCountMax } from './parse-name.ts'
import { measureRarity } from './rarity.ts'
import { type Comparison, scoreOf, soundsTheSame, threshold } from './score.ts'
import { isInReliableScript, isSyllabic, readings } from './scripts.ts'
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
  // Most names are short and plain, and each transfer asks several times.
  if (name.length <= wordCountMax && /^[a-z][a-z ]*$/i.test(name)) return true
  if (!isInReliableScript(name)) return false
  const [reading = ''] = readings(name)
  return /[a-z]/.test(reading) && splitWords(reading).length <= wordCountMax
}

export function buildIndex(entries: readonly ListEntry[]): NameIndex {
  const namesByEntry = entries.map(indexedNames)
  const rarity = measureRarity(
    namesByEntry.map((names) => new Set(names.flatMap((name) => name.words.map((word) => word.sound)))),
  )
  const names = namesByEntry.flat()
  const candidates = new Candidates(names, rarity)
  const wholeNames = new WholeNames(names)

  function search(query: Query): Match[] {
    // There are so few syllables that any run of them nearly matches some listed name.
    const isStrict = isSyllabic(query.name)
    const comparisons: Comparison[] = []
    for (const reading of readings(query.name)) {
      const given = parseName(reading)
      for (const { name, typos } of wholeNames.find(lettersOf(reading))) {
        comparisons.push(typos === 0 ? compareSame(name, rarity) : compareMistyped(given, name, rarity))
      }
      for (const listed of candidates.find(given, isStrict ? 'same' : 'similar')) {
        const comparison = compareWords(given, listed, rarity)
        if (comparison !== undefined) comparisons.push(comparison)
      }
    }
    return bestMatches(isStrict ? comparisons.filter(soundsTheSame) : comparisons, query)
  }

  return { search }
}

function bestMatches(comparisons: Comparison[], { type, birthDate }: Query): Match[] {
  const best = new Map<ListEntry, Match>()
  for (const comparison of comparisons) {
    const { entry, source } = comparison.listed
    const born = compareBirthDate(birthDate, entry.birthDates)
    const score = scoreOf(comparison, born === 'same')
    if (born !== 'different' && score >= threshold && score > (best.get(entry)?.score ?? 0)) {
      best.set(entry, { entryId: entry.id, name: source.name, score })
    }
  }
  return [...best]
    .sort(
      ([entryA, a], [entryB, b]) => b.score - a.score || Number(entryB.type === type) - Number(entryA.type === type),
    )
    .map(([, match]) => match)
}
