import { LRUCache } from 'lru-cache'
import { HashTable, hashOf, mix } from './hash-table.ts'
import { soundGap } from './sound-gap.ts'

const seed = 0x2f6b4a1d
const lengthMax = 24
const recentWordsMax = 30_000

/** Finds the known words that sound like a given one, without comparing it with them all. */
export class SimilarSounds<Item extends { sound: string }> {
  readonly #table: HashTable<Item>
  // Whole names seldom repeat but their words do, and this look-up is the dearest part of a search.
  readonly #recent = new LRUCache<string, Item[]>({ max: recentWordsMax })

  constructor(items: readonly Item[]) {
    this.#table = new HashTable(items, (item) => keysOf(item.sound))
  }

  find(sound: string): readonly Item[] {
    let found = this.#recent.get(sound)
    if (found === undefined) {
      found = [...this.#table.find(keysOf(sound))].filter((item) => soundGap(sound, item.sound) < Infinity)
      this.#recent.set(sound, found)
    }
    return found
  }
}

/**
 * Two words share a key if they are one edit apart, if they differ only in vowels and related consonants,
 * or if they are long and differ only in the middle.
 */
function keysOf(sound: string): number[] {
  const keys = [hashOf(sound, 0, sound.length, seed)]
  if (sound.length < 3 || sound.length > lengthMax) return keys
  for (let lost = 0; sound.length > 3 && lost < sound.length; lost++) {
    keys.push(hashOf(sound, lost + 1, sound.length, hashOf(sound, 0, lost, seed)))
  }
  keys.push(outlineOf(sound))
  if (sound.length >= 8) keys.push(hashOf(sound, sound.length - 3, sound.length, hashOf(sound, 0, 4, ~seed)))
  return keys
}

const silent = 'h'.charCodeAt(0)
const classByLetter = Uint8Array.from({ length: 128 }, (_, letter) => letter)
for (const related of ['aeiouj', 'bp', 'dt', 'fv', 'gk', 'sxz']) {
  for (const letter of Buffer.from(related)) classByLetter[letter] = related.charCodeAt(0)
}

function outlineOf(sound: string): number {
  let hash = ~seed
  let previous = 0
  for (let at = 0; at < sound.length; at++) {
    const soundClass = classByLetter[sound.charCodeAt(at)] ?? 0
    if (soundClass === previous || soundClass === silent) continue
    hash = mix(hash, soundClass)
    previous = soundClass
  }
  return hash
}
