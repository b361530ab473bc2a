import { HashTable, hashOf } from './hash-table.ts'

export interface WholeMatch<Name> {
  name: Name
  typos: 0 | 1
}

/**
 * Finds names by their letters alone, to within one typo. This catches what comparing words cannot:
 * a name run together, or a slip in a space, a legal form or a word of two letters.
 */
export class WholeNames<Name> {
  readonly #byHalf = new HashTable<{ letters: string; name: Name }>()

  add(letters: string, name: Name): void {
    const filed = { letters, name }
    for (const hash of halves(letters, letters.length)) this.#byHalf.add(hash, filed)
  }

  find(letters: string): WholeMatch<Name>[] {
    const found: WholeMatch<Name>[] = []
    for (let length = Math.max(1, letters.length - 1); length <= letters.length + 1; length++) {
      for (const hash of halves(letters, length)) {
        for (const filed of this.#byHalf.get(hash)) {
          if (filed.letters === letters) found.push({ name: filed.name, typos: 0 })
          else if (isOneTypoApart(letters, filed.letters)) found.push({ name: filed.name, typos: 1 })
        }
      }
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
