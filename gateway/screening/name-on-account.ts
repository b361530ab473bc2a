import anyAscii from 'any-ascii'
import { distance } from 'fastest-levenshtein'

const notNames = new Set(
  'mr mrs ms miss dr prof engr barr chief alhaji alhaja hajia pastor rev ltd limited plc and the'.split(' '),
)
/** Words shorter than this that differ by one letter are different names: Aminu is not Amina. */
const respelledLengthMin = 7

const wordsOf = (name: string): string[] =>
  anyAscii(name)
    .toLowerCase()
    .replace(/['`]/g, '')
    .split(/[^a-z0-9]+/)
    .filter((word) => word.length > 1 && !notNames.has(word))

/** Long words may differ by one letter, but not by the last, which often tells a man's name from a woman's. */
const isSameWord = (a: string, b: string): boolean =>
  a === b || (Math.min(a.length, b.length) >= respelledLengthMin && a.at(-1) === b.at(-1) && distance(a, b) === 1)

/**
 * Whether a typed name is the one that the provider has for an account: in any order, with or without titles and middle names.
 * When in doubt this says no, because a no only gives a warning.
 */
export function isNameOnAccount(typed: string, held: string): boolean {
  const [fewer, more] = [wordsOf(typed), wordsOf(held)].sort((a, b) => a.length - b.length) as [string[], string[]]
  if (fewer.length > 0 && fewer.join('') === more.join('')) return true
  return (
    fewer.length >= 2 &&
    fewer.every((word) => {
      const index = more.findIndex((other) => isSameWord(word, other))
      return index >= 0 && more.splice(index, 1)
    })
  )
}
