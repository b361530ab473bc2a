import type { ParsedName } from './parse-name.ts'

/** How much a shared word says: 1 if at most one entry has it, falling towards 0 for a word that all of them have. */
export type Rarity = (sound: string) => number

// Weights are on the scale of a full list, so that one threshold suits a list of any size.
const fullListSize = 14_000

/**
 * Takes each entry's names, list by list, and gives the rarity of each sound for which that is under 1. An entry counts
 * once, however many aliases repeat a word. The lists name many of the same parties, so a word is as common as it is on
 * the one list that has most of it.
 */
export function measureRarity(lists: readonly ParsedName[][][]): Map<string, number> {
  const size = Math.max(fullListSize, ...lists.map((entries) => entries.length))
  const weights = new Map<string, number>()
  for (const entries of lists) {
    const counts = new Map<string, number>()
    for (const names of entries) {
      for (const sound of new Set(names.flatMap(({ words }) => words.map((word) => word.sound)))) {
        const count = (counts.get(sound) ?? 0) + 1
        counts.set(sound, count)
        if (count > 1) weights.set(sound, Math.min(weights.get(sound) ?? 1, 1 - Math.log(count) / Math.log(size + 1)))
      }
    }
  }
  return weights
}

/** A short word is shared by chance more often than its count on a list suggests. */
export function evidenceOf(sound: string, rarity: Rarity): number {
  return Math.min(rarity(sound), 0.1 + 0.2 * sound.length)
}
