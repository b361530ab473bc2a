import { type Packed, packTexts } from './packed.ts'
import type { GivenName, ParsedName } from './parse-name.ts'

/** What is known of each listed name without unpacking it: its core words as bits, and the first letter of each word. */
export interface Outlines {
  cores: Int32Array
  initials: Packed<string>
}

const initialsOf = ({ words }: ParsedName): string => words.map(({ text }) => text[0]).join('')

export const outlinesOf = (names: readonly ParsedName[]): Outlines => ({
  cores: Int32Array.from(names, ({ core }) => core),
  initials: packTexts(names.map(initialsOf)),
})

/** Evidence is summed in thousandths, so that the order of the words cannot change the sum. */
const evidenceScale = 1000
/** With less evidence than this from its other words, a name cannot afford an initial or a distant spelling. */
const tellingEvidence = 0.65 * evidenceScale

const hasSeveral = (words: number): boolean => (words & (words - 1)) !== 0

/** The first letters of some of a name's words, as a bit for each letter of the alphabet. Its initials begin at `from`. */
function letterBits(initials: string, from: number, words: number): number {
  let letters = 0
  for (let at = from, rest = words; rest !== 0; at++, rest >>= 1) letters |= (rest & 1) << initials.charCodeAt(at)
  return letters
}

/**
 * What one search has found of each listed name, by its position. A common word touches thousands of names, so these
 * are arrays that every search reuses: with a Map, a person's name takes some 20 µs longer.
 */
export class Tallies {
  readonly #outlines: Outlines
  readonly #touched: number[] = []
  /** As bits: the given words that were found in the name, and the name's core words that were not. */
  readonly #givenFound: Int32Array
  readonly #listedLeft: Int32Array
  readonly #evidence: Int32Array

  constructor(outlines: Outlines) {
    this.#outlines = outlines
    this.#givenFound = new Int32Array(outlines.cores.length)
    this.#listedLeft = new Int32Array(outlines.cores.length)
    this.#evidence = new Int32Array(outlines.cores.length)
  }

  /**
   * Records that these given words were found at these places.
   * The last word to be added skips the names that it alone could not make worth scoring, which is most of them.
   */
  add(givenWords: number, places: Int32Array, weight: number, isLast = false): void {
    const [found, left, evidence] = [this.#givenFound, this.#listedLeft, this.#evidence]
    const scaledWeight = Math.round(weight * evidenceScale)
    const skipsOthers = isLast && scaledWeight < tellingEvidence
    for (let next = 0; next < places.length; next += 2) {
      const name = places[next] ?? 0
      if (found[name] === 0) {
        const core = this.#outlines.cores[name] ?? 0
        if (skipsOthers && hasSeveral(core)) continue
        this.#touched.push(name)
        left[name] = core
        evidence[name] = 0
      }
      found[name] = (found[name] ?? 0) | givenWords
      left[name] = (left[name] ?? 0) & ~(places[next + 1] ?? 0)
      evidence[name] = (evidence[name] ?? 0) + scaledWeight
    }
  }

  /** Starts afresh, and gives the names that are worth scoring. `forms` are the given words that may be a legal form. */
  drain(given: GivenName, forms: number): number[] {
    const givenInitials = initialsOf(given)
    return this.#touched.splice(0).filter((name) => {
      const isWorthScoring = this.#isWorthScoring(name, given, givenInitials, forms)
      this.#givenFound[name] = 0
      return isWorthScoring
    })
  }

  #isWorthScoring(name: number, given: GivenName, givenInitials: string, forms: number): boolean {
    const { cores, initials } = this.#outlines
    const found = this.#givenFound[name] ?? 0
    const left = this.#listedLeft[name] ?? 0
    const givenLeft = given.core & ~found
    const lacksNothing = (givenLeft & ~forms) === 0
    if (left === 0 && (lacksNothing || hasSeveral(found) || given.branch !== 0)) return true
    // Two given words may both have found one listed word, as in Mohamed Muhammad.
    if (lacksNothing && hasSeveral(found) && hasSeveral((cores[name] ?? 0) & ~left)) return true
    if ((this.#evidence[name] ?? 0) < tellingEvidence) return false
    // What is left may be an initial, a short form or a distant spelling, which the index does not find.
    const ours = letterBits(givenInitials, 0, givenLeft)
    const theirs = letterBits(initials.items, initials.starts[name] ?? 0, left)
    if ((theirs & ~ours) === 0 || (ours & ~theirs) === 0) return true
    return (givenLeft & forms) !== 0 && (letterBits(givenInitials, 0, givenLeft & ~forms) & ~theirs) === 0
  }
}
