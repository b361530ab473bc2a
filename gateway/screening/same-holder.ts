import anyAscii from 'any-ascii'
import { distance } from 'fastest-levenshtein'

const notNames = new Set(
  'mr mrs ms miss dr prof engr barr chief alhaji alhaja hajia pastor rev ltd limited plc and the'.split(' '),
)
/** Shorter names that differ by a letter are other names: Aminu is not Amina. */
const respelledLengthMin = 7

const wordsOf = (name: string): string[] =>
  anyAscii(name)
    .toLowerCase()
    .replace(/['`]/g, '')
    .split(/[^a-z0-9]+/)
    .filter((word) => word.length > 1 && !notNames.has(word))

/** A name's last letter often tells a brother from a sister. */
const isSameWord = (a: string, b: string): boolean =>
  a === b || (Math.min(a.length, b.length) >= respelledLengthMin && a.at(-1) === b.at(-1) && distance(a, b) === 1)

/**
 * Whether a typed name is that of an account's holder: in any order, with or without titles and middle names.
 * In doubt it says no, because that only makes someone look.
 */
export function isSameHolder(typed: string, held: string): boolean {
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
