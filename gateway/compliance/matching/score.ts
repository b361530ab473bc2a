import { align } from './align.ts'
import { countBits } from './bits.ts'
import type { IndexedName } from './listed-name.ts'
import type { ParsedName } from './parse-name.ts'
import type { Rarity } from './rarity.ts'

/** What speaks for two names being one, and what against. A word that only one entry has is worth 1. */
export interface Comparison {
  evidence: number
  doubt: number
}

/** A hit has at least four times as much evidence as doubt. */
export const threshold = 0.8

const spellingDoubt = 1.1
const missingWordDoubt = 0.6
const minorWordDoubt = 0.01
const weakAliasDoubt = 0.15
const sameBirthDateEvidence = 1

export function scoreOf({ evidence, doubt }: Comparison, listed: IndexedName, hasSameBirthDate: boolean): number {
  const pro = evidence + (hasSameBirthDate ? sameBirthDateEvidence : 0)
  const contra = listed.source.kind === 'weak' ? 2 * doubt + weakAliasDoubt : doubt
  return pro / (pro + contra)
}

/** For names that have the same letters, or would have but for one typo. */
export function compareLetters(listed: IndexedName, typos: number, rarity: Rarity): Comparison {
  const evidence = listed.words.reduce((sum, word) => sum + (word.role === 'core' ? rarity(word.sound) : 0.1), 0)
  const length = listed.spellings[0]?.length ?? 1
  return { evidence, doubt: (typos * 1.1) / length }
}

/** Undefined if the names cannot be one: each has a word that the other lacks, or they share a single word. */
export function compareWords(given: ParsedName, listed: IndexedName, rarity: Rarity): Comparison | undefined {
  let [evidence, doubt, givenFound, listedFound, shared] = [0, 0, 0, 0, 0]
  for (const link of align(given, listed, rarity)) {
    evidence += link.evidence
    doubt += link.gap * spellingDoubt
    givenFound |= link.given
    listedFound |= link.listed
    if (link.given & given.core || link.listed & listed.core) shared++
  }
  const givenLeft = given.core & ~givenFound
  const listedLeft = listed.core & ~listedFound
  if (shared === 0 || (givenLeft !== 0 && listedLeft !== 0)) return undefined

  const missing = countBits(givenLeft) + countBits(listedLeft)
  if (missing > 0) {
    if (shared < 2) return undefined
    if (shared === 2 && listed.surname !== 0 && (listed.surname & listedFound) === 0) return undefined
    doubt += (missingWordDoubt * missing ** 0.35) / shared
    if (shared === 2 && listed.firstName & listedLeft) doubt += 0.08
  }
  const unpaired = given.words.length - countBits(givenFound) + listed.words.length - countBits(listedFound)
  return { evidence, doubt: doubt + (unpaired > missing ? minorWordDoubt : 0) }
}
