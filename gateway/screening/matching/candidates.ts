import type { IndexedName } from './listed-name.ts'
import { countWords, type ParsedName, type Span } from './parse-name.ts'
import { evidenceOf, type Rarity } from './rarity.ts'
import { SimilarSounds } from './similar-sounds.ts'
import { Tallies, type Tally } from './tallies.ts'

interface Postings {
  sound: string
  /** Where the sound occurs: a name's position, then its words there as bits, and so on. */
  places: number[]
}

// With less evidence than this from its other words, a name cannot afford an initial or a distant spelling.
const tellingEvidence = 0.65

/** Picks the few listed names that share enough words with a given one to be worth scoring. */
export class Candidates {
  readonly #names: readonly IndexedName[]
  readonly #rarity: Rarity
  readonly #words = new Map<string, Postings>()
  readonly #joined = new Map<string, Postings>()
  readonly #similarSounds: SimilarSounds<Postings>
  readonly #tallies: Tallies

  constructor(names: readonly IndexedName[], rarity: Rarity) {
    names.forEach((name, at) => {
      for (const word of name.words) if (word.role === 'core') post(this.#words, word, at)
      for (const span of name.joined) post(this.#joined, span, at)
    })
    this.#names = names
    this.#rarity = rarity
    this.#similarSounds = new SimilarSounds([...this.#words.values()])
    this.#tallies = new Tallies(names.map((name) => name.core))
  }

  find(given: ParsedName, sounds: 'same' | 'similar'): IndexedName[] {
    for (const word of given.words) {
      if (word.role !== 'core') continue
      if (sounds === 'same') this.#tally(word, this.#words.get(word.sound))
      else for (const postings of this.#similarSounds.find(word.sound)) this.#tally(word, postings)
      this.#tally(word, this.#joined.get(word.sound))
    }
    for (const span of given.joined) this.#tally(span, this.#words.get(span.sound))

    const found: IndexedName[] = []
    for (const tally of this.#tallies.drain(tellingEvidence)) {
      const listed = this.#names[tally.name] as IndexedName
      if (isWorthScoring(given, listed, tally)) found.push(listed)
    }
    return found
  }

  #tally(span: Span, postings: Postings | undefined): void {
    if (postings === undefined) return
    const evidence = postings.sound === span.sound ? evidenceOf(span.sound, this.#rarity) : 0
    this.#tallies.add(span.words, postings.places, evidence)
  }
}

function isWorthScoring(given: ParsedName, listed: IndexedName, { givenFound, listedLeft, isTelling }: Tally): boolean {
  const givenLeft = given.core & ~givenFound
  if (givenLeft === 0 && listedLeft === 0) return true
  if ((givenLeft === 0 || listedLeft === 0) && countWords(givenFound) > 1) return true
  if (!isTelling) return false
  // What is left may be an initial, a short form or a distant spelling, which the index does not find.
  const givenInitials = initialsOf(given, givenLeft)
  const listedInitials = initialsOf(listed, listedLeft)
  return (givenInitials & ~listedInitials) === 0 || (listedInitials & ~givenInitials) === 0
}

/** The first letters of some of a name's words, as a bit for each letter of the alphabet. */
function initialsOf({ initials }: ParsedName, words: number): number {
  let letters = 0
  for (let at = 0; at < initials.length; at++) if (words & (1 << at)) letters |= 1 << (initials.charCodeAt(at) & 31)
  return letters
}

function post(postingsBySound: Map<string, Postings>, { sound, words }: Span, at: number): void {
  const postings = postingsBySound.get(sound)
  if (postings === undefined) postingsBySound.set(sound, { sound, places: [at, words] })
  else postings.places.push(at, words)
}
