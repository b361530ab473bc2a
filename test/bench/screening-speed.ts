import type { EntriesByList } from '../../gateway/screening/matching/build.ts'
import type { ListEntry } from '../../gateway/screening/matching/entry.ts'
import { indexOfLists, type NameIndex } from '../support/name-index.ts'
import { wordsOf } from './screening-variants.ts'

/** CPU time, not wall time, so that a busy machine does not change the result. It includes garbage collection. */
function cpuSeconds(work: () => void): number {
  const before = process.cpuUsage()
  work()
  const { user, system } = process.cpuUsage(before)
  return (user + system) / 1e6
}

export function namesPerSecond(index: NameIndex, names: string[]): number {
  return (
    names.length /
    cpuSeconds(() => {
      for (const name of names) index.search({ name })
    })
  )
}

export function measureBuild(lists: EntriesByList): { index: NameIndex; seconds: number; megabytesNow: () => number } {
  const before = bytesInUse()
  let index!: NameIndex
  const seconds = cpuSeconds(() => {
    index = indexOfLists(lists)
  })
  return { index, seconds, megabytesNow: () => (bytesInUse() - before) / 1e6 }
}

function bytesInUse(): number {
  if (globalThis.gc === undefined) throw new Error('Run this with `npm run bench:screening`, which passes --expose-gc.')
  globalThis.gc()
  const { heapUsed, arrayBuffers } = process.memoryUsage()
  return heapUsed + arrayBuffers
}

/** The slowest of some 200-character names that are made to touch as much of the list as they can. */
export function slowestSearchMs(index: NameIndex, entries: ListEntry[]): number {
  const counts = new Map<string, number>()
  for (const word of entries.flatMap((entry) => entry.names.flatMap(({ name }) => wordsOf(name.toLowerCase())))) {
    counts.set(word, (counts.get(word) ?? 0) + 1)
  }
  const commonest = [...counts]
    .sort((a, b) => b[1] - a[1])
    .slice(0, 60)
    .map(([word]) => word)
  const short = commonest.filter((word) => word.length < 7).join(' ')
  const names = [commonest.join(' '), short, `ђії Σα ${short}`, ...commonest.map((word) => `${word} `.repeat(100))]
  return Math.max(...names.map((name) => 1000 / namesPerSecond(index, Array(5).fill(name.slice(0, 200)))))
}
