import type { Work } from '../pace.ts'
import { filing, hashOf } from './hash-table.ts'

export interface WholeMatch<Name> {
  name: Name
  typos: 0 | 1
}

/**
 * Finds names by their letters alone, to within one typo. This catches what comparing words cannot:
 * a name run together, or a slip in a space, a legal form or a word of two letters.
 */
export interface WholeNames<Name> {
  find(letters: string): WholeMatch<Name>[]
  /** The longer names that a form may have cut down to these letters. */
  beginningWith(letters: string): Name[]
}

const beginningLength = 18
const beginnings = (letters: string): number[] =>
  letters.length < beginningLength ? [] : [hashOf(letters, 0, beginningLength, 1)]

export function* findingWholeNames<Name extends { spellings: string[] }>(
  names: readonly Name[],
): Work<WholeNames<Name>> {
  const byHalf = yield* filing(names, (name) => name.spellings.flatMap((letters) => halves(letters, letters.length)))
  const byBeginning = yield* filing(names, (name) => name.spellings.flatMap(beginnings))
  return {
    find(letters) {
      if (letters === '') return []
      const { length } = letters
      const hashes = [...halves(letters, length - 1), ...halves(letters, length), ...halves(letters, length + 1)]
      const found: WholeMatch<Name>[] = []
      for (const name of byHalf.find(hashes)) {
        if (name.spellings.includes(letters)) found.push({ name, typos: 0 })
        else if (name.spellings.some((listed) => isOneTypoApart(letters, listed))) found.push({ name, typos: 1 })
      }
      return found
    },
    beginningWith: (letters) =>
      [...byBeginning.find(beginnings(letters))].filter(({ spellings }) =>
        spellings.some((listed) => listed.startsWith(letters)),
      ),
  }
}

/** One typo leaves one end of a name as it was. A letter is left out between the ends, for a swap in the middle. */
function halves(letters: string, listedLength: number): [number, number] {
  const half = (listedLength - 1) >> 1
  return [
    hashOf(letters, 0, half, listedLength << 8),
    hashOf(letters, letters.length - half, letters.length, ~listedLength << 8),
  ]
}

/** One letter added, lost, changed, or swapped with its neighbour. */
function isOneTypoApart(a: string, b: string): boolean {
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
