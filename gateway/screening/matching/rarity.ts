/** How much a shared word says: 1 if at most one entry has it, falling towards 0 for a word that all of them have. */
export type Rarity = (sound: string) => number

// Weights are on the scale of a full list, so that one threshold suits a list of any size.
const fullListSize = 14_000

/** Takes the sounds in each entry's names. An entry counts once, however many aliases repeat a word. */
export function measureRarity(soundsByEntry: readonly ReadonlySet<string>[]): Rarity {
  const counts = new Map<string, number>()
  for (const sounds of soundsByEntry) for (const sound of sounds) counts.set(sound, (counts.get(sound) ?? 0) + 1)

  const size = Math.max(soundsByEntry.length, fullListSize)
  const weights = new Map<string, number>()
  for (const [sound, count] of counts) weights.set(sound, 1 - Math.log(count) / Math.log(size + 1))

  return (sound) => weights.get(sound) ?? 1
}

/** A short word is shared by chance more often than its count on a list suggests. */
export function evidenceOf(sound: string, rarity: Rarity): number {
  return Math.min(rarity(sound), 0.1 + 0.2 * sound.length)
}
