import { HashTable, hashOf } from './hash-table.ts'

export interface WholeMatch<Name> {
  name: Name
  typos: 0 | 1
}

/**
 * Finds names by their letters alone, to within one typo. This catches what comparing words cannot:
 * a name run together, or a slip in a space, a legal form or a word of two letters.
 */
export class WholeNames<Name extends { spellings: string[] }> {
  readonly #byHalf: HashTable<Name>

  constructor(names: readonly Name[]) {
    this.#byHalf = new HashTable(names, (name) => name.spellings.flatMap((letters) => halves(letters, letters.length)))
  }

  find(letters: string): WholeMatch<Name>[] {
    if (letters === '') return []
    const { length } = letters
    const hashes = [...halves(letters, length - 1), ...halves(letters, length), ...halves(letters, length + 1)]
    const found: WholeMatch<Name>[] = []
    for (const name of this.#byHalf.find(hashes)) {
      if (name.spellings.includes(letters)) found.push({ name, typos: 0 })
      else if (name.spellings.some((listed) => isOneTypoApart(letters, listed))) found.push({ name, typos: 1 })
    }
    return found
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
