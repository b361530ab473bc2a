import { LRUCache } from 'lru-cache'
import { compareBirthDate } from './birth-dates.ts'
import type { PackedIndex } from './build.ts'
import { candidateFinder } from './candidates.ts'
import { compareCut, compareMistyped, compareSame, compareWords } from './compare.ts'
import type { ListedName } from './entry.ts'
import { type IndexedName, indexedName, lettersOf } from './listed-name.ts'
import { textAt } from './packed.ts'
import { parseName, splitWords, wordCountMax } from './parse-name.ts'
import type { Rarity } from './rarity.ts'
import { type Comparison, scoreOf, soundsTheSame, threshold } from './score.ts'
import { isInReliableScript, isSyllabic, readings } from './scripts.ts'
import { namesBeginningWith, namesSpelled } from './whole-names.ts'

export type { ListEntry } from './entry.ts'
export { threshold } from './score.ts'

export interface Query {
  name: string
  /** The sender states this and could be wrong, so it only orders equal matches and never removes one. */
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

export type Examine = (query: Query) => Examination

/** Bounds the cost of one name: its words, times the listed names that they are compared with. */
const wordComparisonsMax = 6_000
/** If more listed names than this begin with a given one, it is a bare legal form, and says nothing of who is meant. */
const sameBeginningMax = 60
/** Bounds the listed names that are kept unpacked, by their words, dates and countries. That is about 30 MB. */
const unpackedPartsMax = 150_000

/** Whether finding no match for this name means anything. If not, ask for its Latin spelling. */
export function isComparable(name: string): boolean {
  // Most names are short and plain, and each transfer asks several times.
  if (name.length <= wordCountMax && /^[a-z][a-z ]*$/i.test(name)) return true
  if (!isInReliableScript(name)) return false
  const [reading = ''] = readings(name)
  return /[a-z]/.test(reading) && splitWords(reading).length <= wordCountMax
}

/** Makes an index ready for searching. This is quick, because a listed name is unpacked only when a search needs it. */
export function openIndex(index: PackedIndex): Examine {
  const rarity: Rarity = (sound) => index.rarities.get(sound) ?? 1
  const findCandidates = candidateFinder(index.postings, rarity)
  const unpacked = new LRUCache<number, IndexedName>({
    maxSize: unpackedPartsMax,
    sizeCalculation: ({ words, entry }) => 1 + words.length + entry.birthDates.length + (entry.countries?.length ?? 0),
    memoMethod(at) {
      const [entryAt, source, reading]: [number, ListedName, string] = JSON.parse(textAt(index.names, at))
      return indexedName(JSON.parse(textAt(index.entries, entryAt)), source, reading)
    },
  })
  const nameAt = (at: number): IndexedName => unpacked.memo(at)

  return (query) => {
    // There are so few syllables that any run of them nearly matches some listed name.
    const isStrict = isSyllabic(query.name)
    const comparisons: Comparison[] = []
    let isComplete = true
    let budget = wordComparisonsMax
    for (const reading of readings(query.name)) {
      const given = parseName(reading)
      const letters = lettersOf(reading)
      for (const listed of namesSpelled(index.wholeNames, letters).map(nameAt)) {
        const isSame = listed.spellings.includes(letters)
        comparisons.push(isSame ? compareSame(listed, rarity) : compareMistyped(given, listed, rarity))
      }
      const longer = given.mayBeCut ? namesBeginningWith(index.wholeNames, letters) : []
      if (longer.length > sameBeginningMax) isComplete = false
      else for (const at of longer) comparisons.push(compareCut(given, nameAt(at), rarity))

      const found = budget < 0 ? [] : findCandidates(given, isStrict ? 'same' : 'similar')
      budget -= found.length * given.words.length
      if (budget < 0) isComplete = false
      else for (const at of found) comparisons.push(...compareWords(given, nameAt(at), rarity))
    }
    return { matches: bestMatches(isStrict ? comparisons.filter(soundsTheSame) : comparisons, query), isComplete }
  }
}

function bestMatches(comparisons: Comparison[], { type, birthDate, country }: Query): Match[] {
  if (comparisons.length === 0) return []
  const best = new Map<string, { match: Match; isOfType: boolean }>()
  for (const comparison of comparisons) {
    const { entry, source } = comparison.listed
    const { list, id: entryId } = entry
    const key = `${list} ${entryId}`
    const born = compareBirthDate(birthDate, entry.birthDates)
    // A birth date that fits the entry's outweighs a country that does not.
    const datesFit = birthDate !== undefined && entry.birthDates.length > 0
    const isElsewhere = !datesFit && !!country && !!entry.countries?.length && !entry.countries.includes(country)
    const score = scoreOf(comparison, { hasSameBirthDate: born === 'same', isElsewhere })
    if (born !== 'different' && score >= threshold && score > (best.get(key)?.match.score ?? 0)) {
      best.set(key, { match: { list, entryId, name: source.name, score }, isOfType: entry.type === type })
    }
  }
  return [...best.values()]
    .sort((a, b) => b.match.score - a.match.score || Number(b.isOfType) - Number(a.isOfType))
    .map(({ match }) => match)
}
