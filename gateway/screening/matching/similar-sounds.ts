import { type HashTable, hashOf, hashTableOf, mix, type Packed, positionsUnder, textAt } from './packed.ts'
import { soundGap } from './sound-gap.ts'

const seed = 0x2f6b4a1d
const lengthMax = 24

export const indexSimilarSounds = (sounds: string[]): HashTable => hashTableOf(sounds.map(keysOf))

/** The positions of the known sounds that are like this one, found without comparing it with them all. */
export const similarSounds = (table: HashTable, known: Packed<string>, sound: string): number[] =>
  positionsUnder(table, keysOf(sound)).filter((at) => soundGap(sound, textAt(known, at)) < Infinity)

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
