/** Values filed under 32-bit hashes. Different keys may share a hash, so whoever looks one up checks what comes back. */
export class HashTable<Value> {
  readonly #buckets = new Map<number, Value[]>()

  add(hash: number, value: Value): void {
    const bucket = this.#buckets.get(smallInteger(hash))
    if (bucket === undefined) this.#buckets.set(smallInteger(hash), [value])
    else if (bucket.at(-1) !== value) bucket.push(value)
  }

  get(hash: number): readonly Value[] {
    return this.#buckets.get(smallInteger(hash)) ?? none
  }
}

const none: readonly never[] = []
const smallInteger = (hash: number): number => hash >> 1

/** Hashes part of a text, carrying on from `seed`, without making a string of it. */
export function hashOf(text: string, from: number, to: number, seed: number): number {
  let hash = seed
  for (let at = from; at < to; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193) ^ (hash >>> 15)
  return hash
}
