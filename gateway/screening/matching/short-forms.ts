import { numbersAt, type Packed, type PackedMap, packMap, packNumbers, valueOfKey } from './packed.ts'
import { wordsByRole } from './vocabulary.ts'

const secondLetterWithin = 6

const isVowel = (letter: string): boolean => 'aeiou'.includes(letter)
/** Whether there is a vowel after the first letter. */
const hasVowel = (word: string): boolean => /.[aeiou]/.test(word)

/**
 * Whether one word is another as a clerk would shorten it: its beginning, and then only some of its consonants.
 * That covers `comp`, `trdg`, `bk`, `engg` and `agcy` without a table of them.
 */
export function shortens(short: string, long: string): boolean {
  if (short[0] !== long[0] || short < 'a' || short.length < 2) return false
  let shared = 1
  while (shared < short.length && short[shared] === long[shared]) shared++
  for (let at = shared, from = shared; at < short.length; at++) {
    const letter = short.charAt(at)
    from = long.indexOf(letter, from) + 1
    if (from === 0 || isVowel(letter)) return false
    // An initial and an ending alone are no short form: `ent` is not `equipment`.
    if (at === 1 && from > secondLetterWithin) return false
  }
  // A short form that has a vowel and saves only a letter or two is a word of its own, as `unity` is beside `unitary`.
  const savedMin = short.length > 4 ? 3 : 2
  return long.length - short.length >= (hasVowel(short) ? savedMin : 1)
}

/** The letters of a word, as a bit for each. */
function lettersIn(text: string): number {
  let letters = 0
  for (let at = 0; at < text.length; at++) letters |= 1 << (text.charCodeAt(at) & 31)
  return letters
}

const vowels = lettersIn('aeiou')

/** Finds the positions of the words that a given one may be short for. */
function expander(words: string[]): (short: string) => number[] {
  // Grouped by their first letter, and again by their first two.
  const groups = Array.from({ length: 32 * 32 }, (): { long: string; letters: number; at: number }[] => [])
  const groupOf = (word: string, byTwo: boolean): (typeof groups)[number] =>
    groups[(word.charCodeAt(0) & 31) * 32 + (byTwo ? word.charCodeAt(1) & 31 : 0)] ?? []
  for (const [at, long] of words.entries()) {
    for (const byTwo of [false, true]) groupOf(long, byTwo).push({ long, letters: lettersIn(long), at })
  }
  return (short) => {
    const wanted = lettersIn(short)
    const found: number[] = []
    // A short form's vowels are all in the beginning that it shares with its word.
    for (const { long, letters, at } of groupOf(short, (lettersIn(short.slice(1)) & vowels) !== 0)) {
      if ((wanted & ~letters) === 0 && shortens(short, long)) found.push(at)
    }
    return found
  }
}

const legalFormsFor = expander(wordsByRole.flatMap(([role, words]) => (role === 'form' ? words : [])))

export const mayBeLegalForm = (short: string): boolean => legalFormsFor(short).length > 0

// A word in fewer names than this is not searched by its short forms, since such a name is found by its other words.
const namesMin = 6

/** The places of the words in firms' names that a clerk may shorten. */
export interface ShortForms {
  everyday: { words: string[]; places: Packed<Int32Array> }
  /** Every word is found by its consonants, since a run of consonants is nobody's name. */
  byConsonants: PackedMap
}

export function indexShortForms(placesByText: ReadonlyMap<string, number[]>): ShortForms {
  const everyday = new Map([...placesByText].filter(([, places]) => places.length >= 2 * namesMin))
  const byConsonants = new Map<string, number[]>()
  for (const [text, places] of placesByText) {
    const consonants = text.replace(/(?<=.)[aeiou]/g, '')
    if (consonants.length >= 4) byConsonants.set(consonants, places.concat(byConsonants.get(consonants) ?? []))
  }
  return {
    everyday: { words: [...everyday.keys()], places: packNumbers([...everyday.values()]) },
    byConsonants: packMap(byConsonants),
  }
}

/** Finds the places of the words that a given one may be short for. */
export function shortFormFinder({ everyday, byConsonants }: ShortForms): (short: string) => Int32Array[] {
  const expand = expander(everyday.words)
  return (short) => {
    const found = expand(short).map((at) => numbersAt(everyday.places, at))
    const spelledOut = valueOfKey(byConsonants, short)
    return spelledOut ? [...found, spelledOut] : found
  }
}
