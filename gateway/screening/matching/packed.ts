// An index is built in one process and used in another. A few long strings and typed arrays cross in milliseconds,
// where the same data as Maps and objects would stop the receiver for about as long as building them.

/** Many texts, or many lists of numbers, joined into one. The nth runs from `starts[n]` to `starts[n + 1]`. */
export interface Packed<Items extends string | Int32Array> {
  items: Items
  starts: Int32Array
}

function startsOf(parts: readonly { length: number }[]): Int32Array {
  const starts = new Int32Array(parts.length + 1)
  for (const [at, { length }] of parts.entries()) starts[at + 1] = (starts[at] ?? 0) + length
  return starts
}

export const packTexts = (texts: string[]): Packed<string> => ({ items: texts.join(''), starts: startsOf(texts) })

export const packNumbers = (lists: number[][]): Packed<Int32Array> => ({
  items: Int32Array.from(lists.flat()),
  starts: startsOf(lists),
})

export const textAt = ({ items, starts }: Packed<string>, at: number): string => items.slice(starts[at], starts[at + 1])

export const numbersAt = ({ items, starts }: Packed<Int32Array>, at: number): Int32Array =>
  items.subarray(starts[at], starts[at + 1])

/** Finds positions by 32-bit hashes. Each slot lists a hash, then its position, and so on. */
export type HashTable = Packed<Int32Array>

/** Takes the hashes to file each position under. */
export function hashTableOf(hashes: readonly number[][]): HashTable {
  const count = hashes.reduce((sum, { length }) => sum + length, 0)
  const slotMask = 2 ** Math.ceil(Math.log2(count + 1)) - 1
  const starts = new Int32Array(slotMask + 2)
  const items = new Int32Array(2 * count)
  const move = (slot: number, by: number): number => {
    starts[slot] = (starts[slot] ?? 0) + by
    return starts[slot]
  }

  // A counting sort: size each slot, find where it ends, then fill it backwards.
  for (const own of hashes) for (const hash of own) move(hash & slotMask, 2)
  for (let slot = 1; slot < starts.length; slot++) move(slot, starts[slot - 1] ?? 0)
  for (const [position, own] of hashes.entries()) {
    for (const hash of own) {
      const at = move(hash & slotMask, -2)
      items[at] = hash
      items[at + 1] = position
    }
  }
  return { items, starts }
}

/** The positions under any of these hashes, each once. Different keys may share a hash, so the caller checks them. */
export function positionsUnder({ items, starts }: HashTable, hashes: readonly number[]): number[] {
  const found: number[] = []
  for (const hash of hashes) {
    const slot = hash & (starts.length - 2)
    for (let at = starts[slot] ?? 0; at < (starts[slot + 1] ?? 0); at += 2) {
      if (items[at] === hash) found.push(items[at + 1] ?? 0)
    }
  }
  return found.length > 1 ? [...new Set(found)] : found
}

/** Hashes part of a text, carrying on from `seed`. */
export function hashOf(text: string, from = 0, to = text.length, seed = 1): number {
  let hash = seed
  for (let at = from; at < to; at++) hash = mix(hash, text.charCodeAt(at))
  return hash
}

export function mix(hash: number, letter: number): number {
  const product = Math.imul(hash ^ letter, 0x5bd1e995)
  return product ^ (product >>> 15)
}

/** A `Map<string, number[]>`, packed. */
export interface PackedMap {
  keys: Packed<string>
  values: Packed<Int32Array>
  byHash: HashTable
}

export const packMap = (map: ReadonlyMap<string, number[]>): PackedMap => ({
  keys: packTexts([...map.keys()]),
  values: packNumbers([...map.values()]),
  byHash: hashTableOf([...map.keys()].map((key) => [hashOf(key)])),
})

export function valueOfKey({ keys, values, byHash }: PackedMap, key: string): Int32Array | undefined {
  const at = positionsUnder(byHash, [hashOf(key)]).find((each) => textAt(keys, each) === key)
  return at === undefined ? undefined : numbersAt(values, at)
}
