import { atOnce, mapping, type Work } from '../pace.ts'
import { compareBirthDate } from './birth-dates.ts'
import { findingCandidates } from './candidates.ts'
import { compareCut, compareMistyped, compareSame, compareWords } from './compare.ts'
import type { ListEntry } from './entry.ts'
import { type IndexedName, indexedNames, lettersOf } from './listed-name.ts'
import { parseName, splitWords, wordCountMax } from './parse-name.ts'
import { measuringRarity } from './rarity.ts'
import { type Comparison, scoreOf, soundsTheSame, threshold } from './score.ts'
import { isInReliableScript, isSyllabic, readings } from './scripts.ts'
import { findingWholeNames } from './whole-names.ts'

export type { ListEntry } from './entry.ts'
export { threshold } from './score.ts'

export interface Query {
  name: string
  /** The sender's word for it, so it only orders equal matches and never removes one. */
  type?: 'person' | 'organization'
  /** YYYY-MM-DD. */
  birthDate?: string
  /** Where the party lives or is paid, as an ISO 3166 code. */
  country?: string
}

export interface Match {
  list: string
  entryId: string
  /** The entry's name or alias that matched best. */
  name: string
  /** From `threshold` to 1. */
  score: number
}

export interface Examination {
  /** The entries that a name may refer to, best first. */
  matches: Match[]
  /** False for a name that resembles too many entries to compare it with them all. It must not be cleared. */
  isComplete: boolean
}

export interface NameIndex {
  examine(query: Query): Examination
  search(query: Query): Match[]
}

/** Each list's entries, by its name. */
export type EntriesByList = Readonly<Record<string, readonly ListEntry[]>>

/** Bounds the cost of one name: its words, times the listed names that they are compared with. */
const wordComparisonsMax = 6_000
/** A beginning that more listed names share is a bare legal form, and says nothing of who is meant. */
const sameBeginningMax = 60

/** Whether finding no match for this name means anything. If not, ask for its Latin spelling. */
export function isComparable(name: string): boolean {
  // Most names are short and plain, and each transfer asks several times.
  if (name.length <= wordCountMax && /^[a-z][a-z ]*$/i.test(name)) return true
  if (!isInReliableScript(name)) return false
  const [reading = ''] = readings(name)
  return /[a-z]/.test(reading) && splitWords(reading).length <= wordCountMax
}

export const buildIndex = (entries: readonly ListEntry[]): NameIndex => atOnce(indexing({ ofac: entries }))

/** One index for all the lists, so that a name is read and looked up once however many there are. */
export function* indexing(lists: EntriesByList): Work<NameIndex> {
  const namesByList: IndexedName[][][] = []
  for (const [list, entries] of Object.entries(lists)) {
    namesByList.push(yield* mapping(entries, (entry) => indexedNames(entry, list)))
  }
  const rarity = yield* measuringRarity(namesByList)
  const names = namesByList.flat(2)
  const candidates = yield* findingCandidates(names, rarity)
  const wholeNames = yield* findingWholeNames(names)

  function examine(query: Query): Examination {
    // There are so few syllables that any run of them nearly matches some listed name.
    const isStrict = isSyllabic(query.name)
    const comparisons: Comparison[] = []
    let isComplete = true
    let budget = wordComparisonsMax
    for (const reading of readings(query.name)) {
      const given = parseName(reading)
      const letters = lettersOf(reading)
      for (const { name, typos } of wholeNames.find(letters)) {
        comparisons.push(typos === 0 ? compareSame(name, rarity) : compareMistyped(given, name, rarity))
      }
      const longer = given.mayBeCut ? wholeNames.beginningWith(letters) : []
      if (longer.length > sameBeginningMax) isComplete = false
      else for (const listed of longer) comparisons.push(compareCut(given, listed, rarity))

      const found = budget < 0 ? [] : candidates.find(given, isStrict ? 'same' : 'similar')
      budget -= found.length * given.words.length
      if (budget < 0) isComplete = false
      else for (const listed of found) comparisons.push(...compareWords(given, listed, rarity))
    }
    return { matches: bestMatches(isStrict ? comparisons.filter(soundsTheSame) : comparisons, query), isComplete }
  }

  return { examine, search: (query) => examine(query).matches }
}

function bestMatches(comparisons: Comparison[], { type, birthDate, country }: Query): Match[] {
  if (comparisons.length === 0) return []
  const best = new Map<ListEntry, Match>()
  for (const comparison of comparisons) {
    const { list, entry, source } = comparison.listed
    const born = compareBirthDate(birthDate, entry.birthDates)
    // A birth date that fits the entry's outweighs a country that does not.
    const datesFit = birthDate !== undefined && entry.birthDates.length > 0
    const isElsewhere = !datesFit && !!country && !!entry.countries?.length && !entry.countries.includes(country)
    const score = scoreOf(comparison, { hasSameBirthDate: born === 'same', isElsewhere })
    if (born !== 'different' && score >= threshold && score > (best.get(entry)?.score ?? 0)) {
      best.set(entry, { list, entryId: entry.id, name: source.name, score })
    }
  }
  return [...best]
    .sort(
      ([entryA, a], [entryB, b]) => b.score - a.score || Number(entryB.type === type) - Number(entryA.type === type),
    )
    .map(([, match]) => match)
}
