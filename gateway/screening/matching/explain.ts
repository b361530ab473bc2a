import { align } from './align.ts'
import type { ListEntry } from './entry.ts'
import { indexedNames } from './listed-name.ts'
import { type ParsedName, parseName } from './parse-name.ts'
import { readings } from './scripts.ts'

/** A word of each name, as the matcher read it. One side is null for a word that the other name lacks. */
export interface WordPair {
  given: string | null
  listed: string | null
}

const textOf = ({ words }: ParsedName, bits: number): string =>
  words.flatMap((word) => (word.words & bits ? word.text : [])).join(' ')

/** Which words of a name stand for which of a listed one, for a reviewer. The pairs come first. */
export function pairWords(name: string, listedName: string, entry: ListEntry): WordPair[] {
  const listedReadings = indexedNames({ ...entry, list: '' }, [{ name: listedName, kind: 'primary' }])
  const [best] = readings(name)
    .map(parseName)
    .flatMap((given) => listedReadings.map((listed) => ({ given, listed, links: align(given, listed) })))
    .sort((a, b) => b.links.length - a.links.length)
  if (!best) return []
  const { given, listed, links } = best
  const left = (side: 'given' | 'listed'): string[] =>
    best[side].words.flatMap((word) => (links.some((link) => link[side].words & word.words) ? [] : word.text))
  return [
    ...links
      .sort((a, b) => a.given.words - b.given.words)
      .map((link) => ({ given: textOf(given, link.given.words), listed: textOf(listed, link.listed.words) })),
    ...left('given').map((word) => ({ given: word, listed: null })),
    ...left('listed').map((word) => ({ given: null, listed: word })),
  ]
}
