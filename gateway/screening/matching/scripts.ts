import anyAscii from 'any-ascii'
import { hasUnknownDisguise, undisguised } from './look-alikes.ts'
import { romanise } from './romanise.ts'

const plainAscii = /^[ -~]*$/
const invisible = /\p{Default_Ignorable_Code_Point}/gu
const apostrophes = /['`´‘’ʹʺʻʼʽʾʿˈ′]/g
const syllables = /[\p{sc=Han}\p{sc=Hangul}]/gu

// These alphabets write every vowel, so a transliteration comes close to the spelling on a list.
const unreliableLetter = /(?![\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Armenian}\p{sc=Georgian}])\p{L}/u
// Letters lost in decoding, characters with no agreed meaning, and overrides that show a name backwards.
const unreadable = /[\ufffd\p{Co}\p{Cs}\p{Cn}\u202d\u202e]/u

/** Whether every letter can be turned into the Latin one that a list would have. */
export function isInReliableScript(name: string): boolean {
  if (plainAscii.test(name)) return true
  const text = visible(name)
  return !unreadable.test(name) && !unreliableLetter.test(text) && !hasUnknownDisguise(text)
}

/** Whether the name has Chinese characters or Hangul, where each syllable becomes a word. */
export function isSyllabic(name: string): boolean {
  return name.search(syllables) >= 0
}

/** The ways to read a name in lower-case ASCII, the most literal first. */
export function readings(name: string): string[] {
  if (plainAscii.test(name)) return [name.replace(apostrophes, '').toLowerCase()]
  const text = visible(name).replace(syllables, ' $& ')
  const found = new Set<string>()
  for (const written of new Set([text, ...undisguised(text)])) {
    for (const reading of romanise(written)) found.add(reading.replace(apostrophes, ''))
  }
  return [...found]
}

function visible(name: string): string {
  return name
    .replace(apostrophes, '')
    .normalize('NFKC')
    .replace(invisible, '')
    .replace(/\p{So}/gu, letterInSymbol)
}

/** Boxed and circled letters are symbols. Any other symbol would be spelled out, as a word that is not in the name. */
function letterInSymbol(symbol: string): string {
  const ascii = anyAscii(symbol)
  return ascii.length === 1 ? ascii : ' '
}

export const askForLatin =
  'This name cannot be compared reliably with the sanctions list. Give its Latin spelling, as in a passport.'
