import type { GivenName, ParsedName } from './parse-name.ts'

const fieldCount = 4
const givenFound = 0
const listedLeft = 1
const evidence = 2
const core = 3
const evidenceScale = 1000
// With less evidence than this from its other words, a name cannot afford an initial or a distant spelling.
const tellingEvidence = 0.65 * evidenceScale
const initialsWidth = 32

const hasSeveral = (words: number): boolean => (words & (words - 1)) !== 0

/** The first letters of some of a name's words, as a bit for each letter of the alphabet. */
function initialsOf(initials: Uint8Array, from: number, words: number): number {
  let letters = 0
  for (let at = from, rest = words; rest !== 0; at++, rest >>= 1) letters |= (rest & 1) << (initials[at] ?? 0)
  return letters
}

function writeInitials({ words }: ParsedName, initials: Uint8Array, from: number): void {
  words.forEach(({ text }, at) => {
    initials[from + at] = text.charCodeAt(0) & 31
  })
}

/**
 * What one search has found of each listed name, by its position. A common word touches thousands of names,
 * so each name's numbers sit side by side in one array that every search reuses.
 */
export class Tallies {
  readonly #fields: Int32Array
  readonly #touched: Int32Array
  readonly #initials: Uint8Array
  readonly #givenInitials = new Uint8Array(initialsWidth)
  /** 0 for a name of several words that this search has not touched. A byte each keeps this in the processor's cache. */
  readonly #matters: Uint8Array
  #touchedCount = 0

  constructor(names: readonly ParsedName[]) {
    this.#fields = new Int32Array(fieldCount * names.length)
    this.#touched = new Int32Array(names.length)
    this.#initials = new Uint8Array(initialsWidth * names.length)
    this.#matters = Uint8Array.from(names, (name) => Number(!hasSeveral(name.core)))
    names.forEach((name, at) => {
      this.#fields[at * fieldCount + core] = name.core
      writeInitials(name, this.#initials, at * initialsWidth)
    })
  }

  /**
   * Records that these given words were found at these places: a name, its words as bits, and so on.
   * The last word to be added may skip the names that it alone could not make worth scoring, which is most of them.
   */
  add(givenWords: number, places: readonly number[], weight: number, isLast = false): void {
    const fields = this.#fields
    const matters = this.#matters
    const scaledWeight = Math.round(weight * evidenceScale)
    const skipsOthers = isLast && scaledWeight < tellingEvidence
    for (let next = 0; next < places.length; next += 2) {
      const name = places[next] ?? 0
      if (skipsOthers && matters[name] === 0) continue
      const at = name * fieldCount
      if (fields[at + givenFound] === 0) {
        matters[name] = 1
        this.#touched[this.#touchedCount++] = name
        fields[at + listedLeft] = fields[at + core] ?? 0
        fields[at + evidence] = 0
      }
      fields[at + givenFound] = (fields[at + givenFound] ?? 0) | givenWords
      fields[at + listedLeft] = (fields[at + listedLeft] ?? 0) & ~(places[next + 1] ?? 0)
      fields[at + evidence] = (fields[at + evidence] ?? 0) + scaledWeight
    }
  }

  /** Starts afresh, and returns the names that are worth scoring. `forms` are given words that may be a legal form. */
  drain(given: GivenName, forms: number): number[] {
    const fields = this.#fields
    const worthScoring: number[] = []
    writeInitials(given, this.#givenInitials, 0)
    for (let next = 0; next < this.#touchedCount; next++) {
      const name = this.#touched[next] ?? 0
      if (this.#isWorthScoring(name, given, forms)) worthScoring.push(name)
      fields[name * fieldCount + givenFound] = 0
      this.#matters[name] = Number(!hasSeveral(fields[name * fieldCount + core] ?? 0))
    }
    this.#touchedCount = 0
    return worthScoring
  }

  #isWorthScoring(name: number, given: GivenName, forms: number): boolean {
    const fields = this.#fields
    const at = name * fieldCount
    const found = fields[at + givenFound] ?? 0
    const left = fields[at + listedLeft] ?? 0
    const givenLeft = given.core & ~found
    const lacksNothing = (givenLeft & ~forms) === 0
    if (left === 0 && (lacksNothing || hasSeveral(found) || given.branch !== 0)) return true
    // Two given words may both have found one listed word, as in Mohamed Muhammad.
    if (lacksNothing && hasSeveral(found) && hasSeveral((fields[at + core] ?? 0) & ~left)) return true
    if ((fields[at + evidence] ?? 0) < tellingEvidence) return false
    // What is left may be an initial, a short form or a distant spelling, which the index does not find.
    const ours = initialsOf(this.#givenInitials, 0, givenLeft)
    const theirs = initialsOf(this.#initials, name * initialsWidth, left)
    if ((theirs & ~ours) === 0 || (ours & ~theirs) === 0) return true
    return (givenLeft & forms) !== 0 && (initialsOf(this.#givenInitials, 0, givenLeft & ~forms) & ~theirs) === 0
  }
}
