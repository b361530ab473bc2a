import { HashTable, hashOf } from './hash-table.ts'
import { soundGap } from './sound.ts'

const seed = 0x811c9dc5 | 0
const lengthMax = 24

/** Finds the known words that sound like a given one, without comparing it with them all. */
export class SimilarSounds<Item extends { sound: string }> {
  readonly #table = new HashTable<Item>()

  add(item: Item): void {
    for (const hash of keysOf(item.sound)) this.#table.add(hash, item)
  }

  find(sound: string): Item[] {
    const found: Item[] = []
    for (const hash of keysOf(sound)) {
      for (const item of this.#table.get(hash)) {
        if (soundGap(sound, item.sound) < Infinity && !found.includes(item)) found.push(item)
      }
    }
    return found
  }
}

/** Two words share a key if they are one edit apart, or differ only in their vowels and in related consonants. */
function keysOf(sound: string): number[] {
  const keys = [hashOf(sound, 0, sound.length, seed)]
  if (sound.length < 3 || sound.length > lengthMax) return keys
  for (let lost = 0; sound.length > 3 && lost < sound.length; lost++) {
    keys.push(hashOf(sound, lost + 1, sound.length, hashOf(sound, 0, lost, seed)))
  }
  keys.push(outlineOf(sound))
  return keys
}

//                   abcdefghijklmnopqrstuvwxyz
const soundClasses = 'abkdafkhaaklmnabkrsdafvsas'

function outlineOf(sound: string): number {
  let hash = ~seed
  let previous = ''
  for (let at = 0; at < sound.length; at++) {
    const soundClass = soundClasses[sound.charCodeAt(at) - 97] ?? sound.charAt(at)
    if (soundClass === previous || soundClass === 'h') continue
    hash = hashOf(soundClass, 0, 1, hash)
    previous = soundClass
  }
  return hash
}
