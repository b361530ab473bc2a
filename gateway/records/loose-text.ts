// Text as people type it, in any case and with or without its accents. The patterns are for Postgres. They list each
// letter's forms, so they need no extension and mean the same in every locale.

import anyAscii from 'any-ascii'

const strokes: Record<string, string> = { ø: 'o', ł: 'l', đ: 'd', ı: 'i' }

const plain = (text: string): string =>
  text
    .toLowerCase()
    .normalize('NFD')
    .replace(/[\u0300-\u036f]/g, '')
    .replace(/[øłđı]/g, (letter) => strokes[letter] as string)
    .normalize('NFC')

function listForms(): ReadonlyMap<string, string> {
  const forms = new Map<string, string>()
  for (let code = 0x41; code < 0x2000; code++) {
    const letter = String.fromCodePoint(code)
    if (!/\p{Cased_Letter}/u.test(letter)) continue
    const ascii = code < 0x500 ? anyAscii(letter).toLowerCase() : ''
    const keys = new Set([plain(letter), ...(/^[a-z]+$/.test(ascii) ? [ascii] : [])])
    for (const key of keys) forms.set(key, (forms.get(key) ?? '') + letter)
  }
  return forms
}

/** Every form of each Latin, Greek and Cyrillic letter, by its plain form and by how a rail that lacks it spells it. */
const formsOf = listForms()

const apostrophes = "'’‘ʼ`´"
/** A rail spells these with an apostrophe, which is seldom typed. */
const signs = 'ьЬъЪ'

function patternOfCharacter(character: string): string {
  if (apostrophes.includes(character)) return `[${apostrophes}]`
  if (character === ' ') return '\\s+'
  const forms = formsOf.get(character)
  // Text may have been stored with its accents as characters of their own, or with an apostrophe that was not typed.
  return forms ? `[${forms}][\u0300-\u036f${apostrophes}${signs}]*` : character.replace(/[\\^$.*+?()[\]{}|]/, '\\$&')
}

const patternOfLetters = (text: string): string => [...plain(text)].map(patternOfCharacter).join('')

/** Letters that are written as two where a keyboard or a bank lacks them. */
const spelledOut: Record<string, string> = {
  ä: 'ae',
  æ: 'ae',
  å: 'aa',
  ö: 'oe',
  ø: 'oe',
  œ: 'oe',
  ü: 'ue',
  ß: 'ss',
  þ: 'th',
}
const severalForOne = [...Object.values(spelledOut), ...[...formsOf.keys()].filter((key) => /^[a-z]{2,}$/.test(key))]
const letterOrPair = new RegExp(`${severalForOne.sort((a, b) => b.length - a.length).join('|')}|.`, 'gsu')

/** `ü` also finds `u` and `ue`. `ue` finds `ü` but not `u`, or Joe would find every John. */
function patternOfPiece(piece: string): string {
  const letters = Object.keys(spelledOut).filter((letter) => spelledOut[letter] === piece)
  const exact = letters
    .flatMap((letter) => [letter, letter.toUpperCase()])
    .flatMap((form) => [form, form.normalize('NFD')])
  if (piece.length > 1 && formsOf.has(piece)) exact.push(`[${formsOf.get(piece)}]`)
  const pair = spelledOut[piece]
  const choices = new Set([patternOfLetters(piece), ...exact, ...(pair ? [patternOfLetters(pair)] : [])])
  return choices.size === 1 ? patternOfLetters(piece) : `(?:${[...choices].join('|')})`
}

export const loosePattern = (text: string): string =>
  (text.toLowerCase().normalize('NFC').replace(/\s+/g, ' ').match(letterOrPair) ?? []).map(patternOfPiece).join('')

/** For an id, which matches whole, in either case. */
export const wholePattern = (text: string): string => `^${patternOfLetters(text)}$`

/** Postgres keeps 32 patterns compiled, and would compile any more again for every row. */
const wordsMax = 12

/** A name matches if it holds all of these, in any order. */
export function wordPatterns(text: string): string[] {
  const words = text.split(/[\s,]+/).filter(Boolean)
  return (words.length > 0 && words.length <= wordsMax ? words : [text]).map(loosePattern)
}

/** A name's words in one order, with and without its umlauts spelled out: Müller is Mueller and Muller. Joe is not Jo. */
export function spellingsOf(name: string): string[] {
  const letters = [...name.toLowerCase().normalize('NFC')]
  return [letters, letters.map((letter) => spelledOut[letter] ?? letter)].map((spelling) =>
    anyAscii(spelling.join(''))
      .toLowerCase()
      .replace(/[^a-z\d\s]/g, '')
      .split(/\s+/)
      .sort()
      .join(''),
  )
}

/** A receipt or a bank's reference, in the form in which two are compared. People type them in any case, and with spaces. */
export const comparable = (reference: string): string => reference.replace(/\s/g, '').toUpperCase()
