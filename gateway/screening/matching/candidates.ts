import { LRUCache } from 'lru-cache'
import type { IndexedName } from './listed-name.ts'
import { type HashTable, numbersAt, type PackedMap, packMap, textAt, valueOfKey } from './packed.ts'
import type { GivenName, Term } from './parse-name.ts'
import { evidenceOf, type Rarity } from './rarity.ts'
import { indexShortForms, mayBeLegalForm, type ShortForms, shortFormFinder } from './short-forms.ts'
import { indexSimilarSounds, similarSounds } from './similar-sounds.ts'
import { type Outlines, outlinesOf, Tallies } from './tallies.ts'

/**
 * Where each sound occurs in the listed names. A list of places holds a name's position, then its words there as bits,
 * and so on.
 */
export interface Postings {
  words: PackedMap
  /** Of neighbouring words, as if written as one. */
  joined: PackedMap
  similar: HashTable
  shortForms: ShortForms
  outlines: Outlines
}

export function indexPostings(names: readonly IndexedName[]): Postings {
  const words = new Map<string, number[]>()
  const joined = new Map<string, number[]>()
  const firmWords = new Map<string, number[]>()
  for (const [at, name] of names.entries()) {
    for (const word of name.words) {
      if (word.role === 'core') post(words, word.sound, at, word)
      if (name.isFirm && (word.role === 'core' || word.role === 'title')) post(firmWords, word.text, at, word)
    }
    for (const term of name.joined) post(joined, term.sound, at, term)
  }
  return {
    words: packMap(words),
    joined: packMap(joined),
    similar: indexSimilarSounds([...words.keys()]),
    shortForms: indexShortForms(firmWords),
    outlines: outlinesOf(names),
  }
}

function post(placesByKey: Map<string, number[]>, key: string, at: number, { words }: Term): void {
  const places = placesByKey.get(key)
  if (places === undefined) placesByKey.set(key, [at, words])
  else places.push(at, words)
}

/** Gives the positions of the few listed names that share enough words with a given one to be worth scoring. */
type FindCandidates = (given: GivenName, sounds: 'same' | 'similar') => number[]

/** What the postings hold for one given word. */
interface WordPostings {
  sound: string
  weight: number
  similar: { isSame: boolean; places: Int32Array }[]
  joined: Int32Array | undefined
  spelledOut: Int32Array[]
  mayBeForm: boolean
}

const wordsRememberedMax = 25_000

export function candidateFinder(postings: Postings, rarity: Rarity): FindCandidates {
  const { words, joined } = postings
  const shortFor = shortFormFinder(postings.shortForms)
  const tallies = new Tallies(postings.outlines)

  // Looking a word up is the dearest part of a search. Whole names seldom repeat, but their words do.
  const known = new LRUCache<string, WordPostings, string>({
    max: wordsRememberedMax,
    memoMethod: (text, _stale, { context: sound }) => ({
      sound,
      weight: evidenceOf(sound, rarity),
      similar: similarSounds(postings.similar, words.keys, sound).map((at) => ({
        isSame: textAt(words.keys, at) === sound,
        places: numbersAt(words.values, at),
      })),
      joined: valueOfKey(joined, sound),
      spelledOut: shortFor(text),
      mayBeForm: mayBeLegalForm(text),
    }),
  })

  return (given, sounds) => {
    for (const term of given.joined) {
      const places = valueOfKey(words, term.sound)
      if (places) tallies.add(term.words, places, evidenceOf(term.sound, rarity))
    }
    const core: { bit: number; found: WordPostings }[] = []
    let forms = 0
    for (const word of given.words) {
      if (word.role !== 'core') continue
      const found = known.memo(word.text, { context: word.sound })
      core.push({ bit: word.words, found })
      if (found.joined) tallies.add(word.words, found.joined, found.weight)
      if (sounds === 'same') continue
      for (const places of found.spelledOut) tallies.add(word.words, places, 0)
      if (found.mayBeForm) forms |= word.words
    }
    // The commonest word comes last, where it costs least. A word that is repeated is evidence once.
    core.sort((a, b) => b.found.weight - a.found.weight)
    core.forEach(({ bit, found }, at) => {
      const weight = found.sound === core[at - 1]?.found.sound ? 0 : found.weight
      for (const { isSame, places } of found.similar) {
        if (isSame || sounds === 'similar') tallies.add(bit, places, isSame ? weight : 0, at === core.length - 1)
      }
    })
    return tallies.drain(given, forms)
  }
}
