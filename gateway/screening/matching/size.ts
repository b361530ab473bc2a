import type { ListEntry } from './entry.ts'
import { splitWords } from './parse-name.ts'
import { readings } from './scripts.ts'

/** Leaves room, in a heap of 512 MB, for the lists as JSON and for what building throws away. */
const buildBytesMax = 180_000_000

/** What each part of a list adds to the heap, as measured on OFAC's list and on lists of random words. */
const bytesFor = { entry: 300, detail: 40, reading: 250, word: 250, newWord: 400, letter: 6 }

/** Whether an index of these entries can be built, by an estimate of the heap that it takes. */
export function fitsInMemory(entries: readonly ListEntry[]): boolean {
  const known = new Set<string>()
  let bytes = 0
  for (const { names, birthDates, programs, countries = [], nationalities = [] } of entries) {
    bytes += bytesFor.entry
    for (const detail of [birthDates, programs, countries, nationalities].flat())
      bytes += bytesFor.detail + 2 * detail.length
    for (const { name } of names) {
      bytes += 2 * name.length
      for (const reading of readings(name)) {
        bytes += bytesFor.reading + bytesFor.letter * reading.length
        for (const word of splitWords(reading)) {
          bytes += bytesFor.word + (known.has(word) ? 0 : bytesFor.newWord)
          known.add(word)
        }
      }
      if (bytes > buildBytesMax) return false
    }
  }
  return true
}
