import type { IndexedName } from './listed-name.ts'

/** What speaks for a name being this listed one, and what against. A shared word that only one entry has is worth 1. */
export interface Comparison {
  listed: IndexedName
  evidence: number
  doubt: number
  /** The evidence of the rarest word that the names share. */
  rarest: number
  /** A person's first name and surname as listed, with only other parts left out: the way most people sign. */
  isUsualForm?: boolean
}

export const threshold = 0.8

/** The doubt that each difference between two names adds. One rare shared word outweighs a doubt of up to 0.25. */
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
  /** For the end of a name that a form has cut off, and for the place of a branch. */
  cutOff: 0.04,
  branch: 0.06,
  longerPlace: 0.2,
  missingSurname: 0.25,
  /** Someone with two surnames may drop the second, and seldom the first. */
  missingFirstSurname: 0.2,
  /** A first name that the entry lacks, before two words that it has. */
  otherFirstName: 0.3,
  /** The least doubt for a word that is a different name, however like the listed one it is spelled. */
  otherName: 0.45,
}

// Two rare words say far more than twice as much as two common ones.
const evidenceExponent = 1.7
const sameBirthDateEvidence = 1

/** The evidence of a word that only one entry has. */
const uniqueEvidence = 0.98
/** A name with a unique word and any second word has this much evidence, and is allowed more differences. */
const twoWordsEvidence = 1.25
const uniqueNameFactor = 0.7
/** Two fairly common words are worth more than this. A name with less evidence is one that thousands of people have. */
const commonNameEvidence = 1.5
const commonNameElsewhereFactor = 8

interface PartyFacts {
  hasSameBirthDate: boolean
  /** The list ties the entry to some countries, and the party's is not one of them. */
  isElsewhere: boolean
}

/** Evidence as a share of evidence and doubt together: 1 when nothing speaks against a match, however common the name. */
export function scoreOf(comparison: Comparison, { hasSameBirthDate, isElsewhere }: PartyFacts): number {
  const { listed, evidence, doubt } = comparison
  const pro = (evidence + (hasSameBirthDate ? sameBirthDateEvidence : 0)) ** evidenceExponent
  const factor = doubtFactor(comparison, isElsewhere)
  const contra = listed.source.kind === 'weak' ? 2 * Math.max(factor, 1) * doubt + doubts.weakAlias : factor * doubt
  return contra === 0 ? 1 : Math.floor((1000 * pro) / (pro + contra)) / 1000
}

/** A country only multiplies doubt, so a name that is written as it is listed hits wherever it is paid. */
function doubtFactor({ listed, evidence, rarest, isUsualForm }: Comparison, isElsewhere: boolean): number {
  if (listed.isFirm || isUsualForm) return 1
  if (rarest >= uniqueEvidence) return evidence >= twoWordsEvidence ? uniqueNameFactor : 1
  return isElsewhere && evidence < commonNameEvidence ? commonNameElsewhereFactor : 1
}

export function soundsTheSame({ doubt }: Comparison): boolean {
  return doubt < doubts.typo / 2
}
