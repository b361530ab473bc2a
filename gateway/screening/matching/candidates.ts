import type { Work } from '../pace.ts'
import type { IndexedName } from './listed-name.ts'
import type { GivenName, Span } from './parse-name.ts'
import { evidenceOf, type Rarity } from './rarity.ts'
import { remembered } from './remembered.ts'
import { mayBeLegalForm, shortFormFinder } from './short-forms.ts'
import { findingSimilar } from './similar-sounds.ts'
import { Tallies } from './tallies.ts'

interface Postings {
  sound: string
  /** Where the sound occurs: a name's position, then its words there as bits, and so on. */
  places: number[]
}

/** Picks the few listed names that share enough words with a given one to be worth scoring. */
export interface Candidates {
  find(given: GivenName, sounds: 'same' | 'similar'): IndexedName[]
}

export function* findingCandidates(names: readonly IndexedName[], rarity: Rarity): Work<Candidates> {
  const words = new Map<string, number[]>()
  const joined = new Map<string, number[]>()
  const firmWords = new Map<string, number[]>()
  for (const [at, name] of names.entries()) {
    for (const word of name.words) {
      if (word.role === 'core') post(words, word.sound, at, word)
      if (name.isFirm && (word.role === 'core' || word.role === 'title')) post(firmWords, word.text, at, word)
    }
    for (const span of name.joined) post(joined, span.sound, at, span)
    if (at % 64 === 0) yield
  }
  const similarTo = yield* findingSimilar([...words].map(([sound, places]): Postings => ({ sound, places })))
  const shortFor = shortFormFinder(firmWords)
  const tallies = new Tallies(names)

  // This is the dearest part of a search.
  const lookUp = remembered((text, sound: string) => ({
    sound,
    weight: evidenceOf(sound, rarity),
    similar: similarTo(sound),
    joined: joined.get(sound),
    spelledOut: shortFor(text),
    mayBeForm: mayBeLegalForm(text),
  }))

  return {
    find(given, sounds) {
      for (const span of given.joined) {
        const places = words.get(span.sound)
        if (places) tallies.add(span.words, places, evidenceOf(span.sound, rarity))
      }
      const core: { bit: number; found: ReturnType<typeof lookUp> }[] = []
      let forms = 0
      for (const word of given.words) {
        if (word.role !== 'core') continue
        const found = lookUp(word.text, word.sound)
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
        for (const { sound, places } of found.similar) {
          const isSame = sound === found.sound
          if (isSame || sounds === 'similar') tallies.add(bit, places, isSame ? weight : 0, at === core.length - 1)
        }
      })
      return tallies.drain(given, forms).map((at) => names[at] as IndexedName)
    },
  }
}

function post(placesByKey: Map<string, number[]>, key: string, at: number, { words }: Span): void {
  const places = placesByKey.get(key)
  if (places === undefined) placesByKey.set(key, [at, words])
  else places.push(at, words)
}
