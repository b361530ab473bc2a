import { mapping, type Work } from '../pace.ts'

/**
 * Items filed under several 32-bit hashes each, packed in typed arrays: a Map of arrays takes several times the memory.
 * Different keys may share a hash, so the caller checks what comes back.
 */
class HashTable<Item> {
  readonly #items: readonly Item[]
  readonly #slotMask: number
  /** Where each slot's run starts in `#filed`. */
  readonly #starts: Int32Array
  /** A hash, then its item's position, and so on. */
  readonly #filed: Int32Array

  constructor(items: readonly Item[], hashes: readonly number[][]) {
    const count = hashes.reduce((sum, { length }) => sum + length, 0)
    const slotMask = 2 ** Math.ceil(Math.log2(count + 1)) - 1
    const starts = new Int32Array(slotMask + 2)
    const filed = new Int32Array(2 * count)
    const move = (slot: number, by: number): number => {
      starts[slot] = (starts[slot] ?? 0) + by
      return starts[slot]
    }

    // A counting sort: size each run, find where it ends, then fill it backwards.
    for (const own of hashes) for (const hash of own) move(hash & slotMask, 2)
    for (let slot = 1; slot < starts.length; slot++) move(slot, starts[slot - 1] ?? 0)
    hashes.forEach((own, position) => {
      for (const hash of own) {
        const at = move(hash & slotMask, -2)
        filed[at] = hash
        filed[at + 1] = position
      }
    })

    this.#items = items
    this.#slotMask = slotMask
    this.#starts = starts
    this.#filed = filed
  }

  /** The items filed under any of these hashes, each once. */
  find(hashes: readonly number[]): Set<Item> {
    const found = new Set<Item>()
    for (const hash of hashes) {
      const slot = hash & this.#slotMask
      const end = this.#starts[slot + 1] ?? 0
      for (let at = this.#starts[slot] ?? 0; at < end; at += 2) {
        if (this.#filed[at] === hash) found.add(this.#items[this.#filed[at + 1] ?? 0] as Item)
      }
    }
    return found
  }
}

export function* filing<Item>(items: readonly Item[], hashesOf: (item: Item) => number[]): Work<HashTable<Item>> {
  return new HashTable(items, yield* mapping(items, hashesOf))
}

/** Hashes part of a text, carrying on from `seed`, without making a string of it. */
export function hashOf(text: string, from: number, to: number, seed: number): number {
  let hash = seed
  for (let at = from; at < to; at++) hash = mix(hash, text.charCodeAt(at))
  return hash
}

export function mix(hash: number, letter: number): number {
  const product = Math.imul(hash ^ letter, 0x5bd1e995)
  return product ^ (product >>> 15)
}
