import { countBits } from './bits.ts'
import type { IndexedName } from './listed-name.ts'
import type { ParsedName, Span } from './parse-name.ts'
import type { Rarity } from './rarity.ts'
import { SimilarSounds } from './similar-sounds.ts'

/** Where a sound occurs: a name's position in the list, then the words it covers there, and so on. */
interface Postings {
  sound: string
  places: number[]
}

const tellingEvidence = 0.65

/** Picks the few listed names that share enough words with a given one to be worth scoring. */
export class Candidates {
  readonly #names: readonly IndexedName[]
  readonly #rarity: Rarity
  readonly #words = new Map<string, Postings>()
  readonly #joined = new Map<string, Postings>()
  readonly #similar = new SimilarSounds<Postings>()
  readonly #cores: Int32Array
  // Tallies for one search, by name. They are zero again when it returns.
  readonly #givenFound: Int32Array
  readonly #listedFound: Int32Array
  readonly #evidence: Float32Array

  constructor(names: readonly IndexedName[], rarity: Rarity) {
    this.#names = names
    this.#rarity = rarity
    this.#cores = Int32Array.from(names, (name) => name.core)
    this.#givenFound = new Int32Array(names.length)
    this.#listedFound = new Int32Array(names.length)
    this.#evidence = new Float32Array(names.length)
    names.forEach((name, at) => {
      for (const word of name.words) if (word.role === 'core') post(this.#words, word, at)
      for (const span of name.joined) post(this.#joined, span, at)
    })
    for (const postings of this.#words.values()) this.#similar.add(postings)
  }

  find(given: ParsedName): IndexedName[] {
    const touched: number[] = []
    for (const word of given.words) {
      if (word.role !== 'core') continue
      for (const postings of this.#similar.find(word.sound)) this.#tally(word, postings, touched)
      this.#tally(word, this.#joined.get(word.sound), touched)
    }
    for (const span of given.joined) this.#tally(span, this.#words.get(span.sound), touched)

    const found: IndexedName[] = []
    for (const at of touched) {
      if (this.#isWorthScoring(given, at)) found.push(this.#names[at] as IndexedName)
      this.#givenFound[at] = 0
      this.#listedFound[at] = 0
      this.#evidence[at] = 0
    }
    return found
  }

  #tally(span: Span, postings: Postings | undefined, touched: number[]): void {
    if (postings === undefined) return
    const { sound, places } = postings
    const evidence = sound === span.sound ? this.#rarity(sound) : 0
    for (let next = 0; next < places.length; next += 2) {
      const at = places[next] ?? 0
      const before = this.#givenFound[at] ?? 0
      if (before === 0) touched.push(at)
      this.#givenFound[at] = before | span.words
      this.#listedFound[at] = (this.#listedFound[at] ?? 0) | (places[next + 1] ?? 0)
      this.#evidence[at] = (this.#evidence[at] ?? 0) + evidence
    }
  }

  #isWorthScoring(given: ParsedName, at: number): boolean {
    const givenFound = this.#givenFound[at] ?? 0
    const givenLeft = given.core & ~givenFound
    const listedLeft = (this.#cores[at] ?? 0) & ~(this.#listedFound[at] ?? 0)
    if (givenLeft === 0 && listedLeft === 0) return true
    if ((givenLeft === 0 || listedLeft === 0) && countBits(givenFound) > 1) return true
    if ((this.#evidence[at] ?? 0) < tellingEvidence) return false
    // What is left may be an initial, a short form or a distant spelling, which the index does not find.
    const listed = this.#names[at] as IndexedName
    const givenInitials = initialsOf(given, givenLeft)
    const listedInitials = initialsOf(listed, listedLeft)
    return (givenInitials & ~listedInitials) === 0 || (listedInitials & ~givenInitials) === 0
  }
}

function post(postingsBySound: Map<string, Postings>, { sound, words }: Span, at: number): void {
  const postings = postingsBySound.get(sound)
  if (postings === undefined) postingsBySound.set(sound, { sound, places: [at, words] })
  else postings.places.push(at, words)
}

function initialsOf(name: ParsedName, words: number): number {
  let initials = 0
  for (const word of name.words) if (word.words & words) initials |= 1 << (word.text.charCodeAt(0) & 31)
  return initials
}
