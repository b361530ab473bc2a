import { soundOf } from './sound.ts'
import { branchWords, expansions, type WordRole, wordsByRole } from './vocabulary.ts'

/** A word, or neighbouring words written as one. Bit n of `words` is set if it covers the name's nth word. */
export interface Term {
  sound: string
  words: number
}

export interface Word extends Term {
  text: string
  role: WordRole
}

export interface ParsedName {
  words: Word[]
  /** Bit n is set if the nth word identifies its bearer. */
  core: number
  /** Each pair of neighbouring words, as if written as one. */
  joined: Term[]
}

export interface GivenName extends ParsedName {
  /** Whether it is long enough to have filled a form's field. */
  mayBeCut: boolean
  /** The bit of a word such as `branch`, beside which other words are a place. Otherwise 0. */
  branch: number
}

// Fields of 30 characters and more are usual, and a name loses a space or a comma at its end.
const cutLengthMin = 28

/** Sets of words are kept as the bits of one small integer. */
export const wordCountMax = 30

const roleByText = new Map(wordsByRole.flatMap(([role, words]) => words.map((word) => [word, role] as const)))
// Long legal forms are transliterated in many ways; short ones sound like too many names to be known by ear.
const roleBySound = new Map(
  [...roleByText].filter(([word]) => word.length >= 9).map(([word, role]) => [outline(soundOf(word)), role]),
)
const lettersByDigit = 'oizeasgtbg'

/** Splits one lower-case ASCII reading of a name into words. */
export function parseName(reading: string): GivenName {
  const words = splitWords(reading).slice(0, wordCountMax).map(toWord)
  const core = words.reduce((bits, word) => (word.role === 'core' ? bits | word.words : bits), 0)
  return {
    words,
    core,
    joined: joinedTerms(words, core),
    mayBeCut: reading.length >= cutLengthMin,
    branch: words.findLast((word) => branchWords.has(word.text))?.words ?? 0,
  }
}

export function splitWords(reading: string): string[] {
  const undotted = reading.includes('.') ? reading.replace(/\b[a-z](?:\.[a-z]\b)+/g, joinAcronym) : reading
  const words: string[] = []
  for (const written of undotted.match(/[a-z0-9]+/g) ?? []) {
    words.push(...splitServant(expansions.get(written) ?? restoreLetters(written)))
  }
  return words
}

export function joinWords(first: Term, second: Term): Term {
  const isDoubled = first.sound.at(-1) === second.sound[0] && second.sound >= 'a'
  return { sound: first.sound + second.sound.slice(isDoubled ? 1 : 0), words: first.words | second.words }
}

export function countWords(words: number): number {
  let count = 0
  for (let rest = words; rest !== 0; rest &= rest - 1) count++
  return count
}

function joinedTerms(words: Word[], core: number): Term[] {
  const terms: Term[] = []
  let previous: Word | undefined
  for (const word of words) {
    if (previous !== undefined && (previous.words | word.words) & core) terms.push(joinWords(previous, word))
    previous = word
  }
  return terms
}

function toWord(text: string, at: number): Word {
  const sound = soundOf(text)
  const role = roleByText.get(text) ?? (text.length >= 9 ? roleBySound.get(outline(sound)) : undefined)
  return { text, sound, words: 1 << at, role: role ?? 'core' }
}

/** Two dotted letters are more often a person's initials than an acronym. */
function joinAcronym(dotted: string): string {
  const joined = dotted.replaceAll('.', '')
  return joined.length > 2 || roleByText.get(joined) === 'form' ? joined : dotted
}

/** The Arabic "servant of" is written apart from the next word or joined to it, with its article in any spelling. */
function splitServant(word: string): string[] {
  const parts = /^abd(?:[aeiou]{1,2}(?:l(?!l?ah?$)|([rsz])(?=\1))(.{3,})?)?$/.exec(word)
  if (parts === null) return [word]
  return parts[2] === undefined ? ['abd'] : ['abd', parts[2]]
}

/** Reads a digit inside a word as the letter it resembles. */
function restoreLetters(word: string): string {
  if (!/\d/.test(word)) return word
  return word.replace(/(?<=[a-z])\d(?=[a-z])|(?<=[a-z]{3})0$|^0(?=[a-z]{3})/g, (digit) =>
    lettersByDigit.charAt(Number(digit)),
  )
}

/** A sound's consonants, with a dot for each run of vowels. */
function outline(sound: string): string {
  return sound.replace(/[aeiouj]+/g, '.')
}
