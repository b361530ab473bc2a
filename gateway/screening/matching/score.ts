import type { IndexedName } from './listed-name.ts'

/** What speaks for a name being this listed one, and what against. A shared word that only one entry has is worth 1. */
export interface Comparison {
  listed: IndexedName
  evidence: number
  doubt: number
}

export const threshold = 0.8

/** What each difference between two names costs. A quarter is as much as one rare word can carry. */
export const doubts = {
  /** For each edit, divided by the length of what it is in. */
  spelling: 1.1,
  typo: 0.17,
  /** Divided by the number of words shared. */
  missingWord: 0.7,
  missingFirstName: 0.4,
  titleForFirstName: 0.18,
  minorWord: 0.01,
  /** Beside a single shared word, what looks like a title or a particle may be the other half of the name. */
  minorWordBesideLoneWord: 0.17,
  weakAlias: 0.13,
}

// Two rare words say far more than twice as much as two common ones.
const evidenceExponent = 1.7
const sameBirthDateEvidence = 1

/** Evidence as a share of evidence and doubt together: 1 when nothing speaks against a match, however common the name. */
export function scoreOf({ listed, evidence, doubt }: Comparison, hasSameBirthDate: boolean): number {
  const pro = (evidence + (hasSameBirthDate ? sameBirthDateEvidence : 0)) ** evidenceExponent
  const contra = listed.source.kind === 'weak' ? 2 * doubt + doubts.weakAlias : doubt
  return contra === 0 ? 1 : Math.floor((1000 * pro) / (pro + contra)) / 1000
}

export function soundsTheSame({ doubt }: Comparison): boolean {
  return doubt < doubts.typo / 2
}
