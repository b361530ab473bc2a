import { soundOf } from './sound.ts'
import { expansions, type Role, wordsByRole } from './vocabulary.ts'

/** A word, or neighbouring words written as one. Bit n of `words` is set if it covers the name's nth word. */
export interface Span {
  sound: string
  words: number
}

export interface Word extends Span {
  text: string
  role: Role
}

export interface ParsedName {
  words: Word[]
  /** Bit n is set if the nth word identifies its bearer. */
  core: number
  /** Each pair of neighbouring words, as if written as one. */
  joined: Span[]
}

/** Sets of words are kept as the bits of one small integer. */
export const wordCountMax = 30

const roleByText = new Map(wordsByRole.flatMap(([role, words]) => words.map((word) => [word, role] as const)))
// Long legal forms are transliterated in many ways; short ones sound like too many names to be known by ear.
const roleBySound = new Map(
  [...roleByText].filter(([word]) => word.length >= 9).map(([word, role]) => [outline(soundOf(word)), role]),
)
const lettersByDigit = 'oizeasgtbg'

/** Splits one lower-case ASCII reading of a name into words. */
export function parseName(reading: string): ParsedName {
  const words = splitWords(reading).slice(0, wordCountMax).map(toWord)
  const core = words.reduce((bits, word) => (word.role === 'core' ? bits | word.words : bits), 0)
  return { words, core, joined: joinedSpans(words, core) }
}

export function splitWords(reading: string): string[] {
  const undotted = reading.includes('.') ? reading.replace(/\b[a-z](?:\.[a-z]\b)+/g, joinAcronym) : reading
  const words: string[] = []
  for (const written of undotted.match(/[a-z0-9]+/g) ?? []) {
    const word = expansions.get(written) ?? restoreLetters(written)
    // The Arabic "servant of" is written apart from or joined to the next word, with its article in any spelling.
    const servant = word.startsWith('abd')
      ? /^abd(?:[aeiou]{1,2}(?:l(?!l?ah?$)|([rsz])(?=\1))(.{3,})?)?$/.exec(word)
      : null
    if (servant === null) words.push(word)
    else words.push('abd', ...(servant[2] ? [servant[2]] : []))
  }
  return words
}

function joinedSpans(words: Word[], core: number): Span[] {
  const spans: Span[] = []
  words.forEach((word, at) => {
    const next = words[at + 1]
    const pair = 3 << at
    if (next === undefined || (core & pair) === 0) return
    const isDoubled = word.sound.at(-1) === next.sound[0] && next.sound >= 'a'
    spans.push({ sound: word.sound + (isDoubled ? next.sound.slice(1) : next.sound), words: pair })
  })
  return spans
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

/** Reads a digit that has letters on both sides as the letter it resembles. */
function restoreLetters(word: string): string {
  if (!/\d/.test(word)) return word
  return word.replace(/(?<=[a-z])\d(?=[a-z])|(?<=[a-z]{3})0$|^0(?=[a-z]{3})/g, (digit) =>
    lettersByDigit.charAt(Number(digit)),
  )
}

function outline(sound: string): string {
  return sound.replace(/[aeiouj]+/g, '.')
}
