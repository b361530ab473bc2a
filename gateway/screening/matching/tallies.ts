const fieldCount = 4
const givenFound = 0
const listedLeft = 1
const evidence = 2
const core = 3
const evidenceScale = 1000

/**
 * What one search has found of each listed name, by its position. A common word touches thousands of names,
 * so each name's numbers sit side by side in one array that every search reuses.
 */
export class Tallies {
  readonly #fields: Int32Array
  readonly #touched: Int32Array
  #touchedCount = 0

  constructor(cores: readonly number[]) {
    this.#fields = new Int32Array(fieldCount * cores.length)
    this.#touched = new Int32Array(cores.length)
    cores.forEach((words, name) => {
      this.#fields[name * fieldCount + core] = words
    })
  }

  /** Records that these given words were found at these places: a name, its words as bits, and so on. */
  add(givenWords: number, places: readonly number[], weight: number): void {
    const fields = this.#fields
    const scaledWeight = Math.round(weight * evidenceScale)
    for (let next = 0; next < places.length; next += 2) {
      const name = places[next] ?? 0
      const at = name * fieldCount
      if (fields[at + givenFound] === 0) {
        this.#touched[this.#touchedCount++] = name
        fields[at + listedLeft] = fields[at + core] ?? 0
        fields[at + evidence] = 0
      }
      fields[at + givenFound] = (fields[at + givenFound] ?? 0) | givenWords
      fields[at + listedLeft] = (fields[at + listedLeft] ?? 0) & ~(places[next + 1] ?? 0)
      fields[at + evidence] = (fields[at + evidence] ?? 0) + scaledWeight
    }
  }

  /** Starts afresh, and returns the names that have all their words found, or several, or a telling one. */
  drain(tellingEvidence: number): Tally[] {
    const fields = this.#fields
    const tallies: Tally[] = []
    for (let next = 0; next < this.#touchedCount; next++) {
      const name = this.#touched[next] ?? 0
      const at = name * fieldCount
      const found = fields[at + givenFound] ?? 0
      const left = fields[at + listedLeft] ?? 0
      const isTelling = (fields[at + evidence] ?? 0) >= tellingEvidence * evidenceScale
      const hasSeveral = (found & (found - 1)) !== 0
      if (left === 0 || hasSeveral || isTelling) tallies.push({ name, givenFound: found, listedLeft: left, isTelling })
      fields[at + givenFound] = 0
    }
    this.#touchedCount = 0
    return tallies
  }
}

export interface Tally {
  name: number
  givenFound: number
  listedLeft: number
  isTelling: boolean
}
