// Finds names by their letters alone, to within one typo. This catches what comparing words cannot:
// a name run together, or a slip in a space, a legal form or a word of two letters.
import { type HashTable, hashOf, hashTableOf, type Packed, packTexts, positionsUnder, textAt } from './packed.ts'

export interface WholeNames {
  /** Each name's spellings, with a space between them. */
  spellings: Packed<string>
  byHalf: HashTable
  byBeginning: HashTable
}

const beginningLength = 18
const beginnings = (letters: string): number[] =>
  letters.length < beginningLength ? [] : [hashOf(letters, 0, beginningLength)]

export const indexWholeNames = (names: readonly { spellings: string[] }[]): WholeNames => ({
  spellings: packTexts(names.map(({ spellings }) => spellings.join(' '))),
  byHalf: hashTableOf(names.map(({ spellings }) => spellings.flatMap((letters) => halves(letters, letters.length)))),
  byBeginning: hashTableOf(names.map(({ spellings }) => spellings.flatMap(beginnings))),
})

const spellingsAt = (index: WholeNames, at: number): string[] => textAt(index.spellings, at).split(' ')

/** The positions of the names that have these letters, or are one typo from them. */
export function namesSpelled(index: WholeNames, letters: string): number[] {
  if (letters === '') return []
  const { length } = letters
  const hashes = [...halves(letters, length - 1), ...halves(letters, length), ...halves(letters, length + 1)]
  return positionsUnder(index.byHalf, hashes).filter((at) =>
    spellingsAt(index, at).some((listed) => isWithinOneTypo(letters, listed)),
  )
}

/** The positions of the longer names that a form may have cut down to these letters. */
export const namesBeginningWith = (index: WholeNames, letters: string): number[] =>
  positionsUnder(index.byBeginning, beginnings(letters)).filter((at) =>
    spellingsAt(index, at).some((listed) => listed.startsWith(letters)),
  )

/** One typo leaves one end of a name as it was. A letter is left out between the ends, for a swap in the middle. */
function halves(letters: string, listedLength: number): [number, number] {
  const half = (listedLength - 1) >> 1
  return [
    hashOf(letters, 0, half, listedLength << 8),
    hashOf(letters, letters.length - half, letters.length, ~listedLength << 8),
  ]
}

/** A typo is one letter added, lost, changed, or swapped with its neighbour. */
function isWithinOneTypo(a: string, b: string): boolean {
  let start = 0
  let endA = a.length
  let endB = b.length
  while (start < endA && start < endB && a.charCodeAt(start) === b.charCodeAt(start)) start++
  while (endA > start && endB > start && a.charCodeAt(endA - 1) === b.charCodeAt(endB - 1)) {
    endA--
    endB--
  }
  if (endA - start <= 1 && endB - start <= 1) return true
  return endA === endB && endA - start === 2 && a[start] === b[start + 1] && a[start + 1] === b[start]
}
