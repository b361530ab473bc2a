import { align, type Link } from './align.ts'
import type { IndexedName } from './listed-name.ts'
import { countWords, type ParsedName, type Span } from './parse-name.ts'
import { evidenceOf, type Rarity } from './rarity.ts'
import { type Comparison, doubts } from './score.ts'

const minorEvidence = 0.1

/** For a name with the very letters of a listed one. */
export function compareSame(listed: IndexedName, rarity: Rarity): Comparison {
  return { listed, evidence: wholeEvidence(listed, rarity), doubt: 0 }
}

/** For a name one typo from a listed one. If that makes it a common name, it was probably no typo. */
export function compareMistyped(given: ParsedName, listed: IndexedName, rarity: Rarity): Comparison {
  // A bare legal form or title is one letter from many an acronym.
  const evidence = given.core === 0 ? 0 : Math.min(wholeEvidence(given, rarity), wholeEvidence(listed, rarity))
  return { listed, evidence, doubt: Math.max(doubts.typo, doubts.spelling / (listed.spellings[0]?.length ?? 1)) }
}

/** Undefined if the names cannot be one. */
export function compareWords(given: ParsedName, listed: IndexedName, rarity: Rarity): Comparison | undefined {
  let evidence = 0
  let gaps = 0
  let givenFound = 0
  let listedFound = 0
  for (const link of align(given, listed)) {
    evidence += linkEvidence(link, given, listed, rarity)
    gaps += link.gap
    givenFound |= link.given.words
    listedFound |= link.listed.words
  }
  const omissions = omissionDoubt(given, givenFound, listed, listedFound)
  // A respelling and an omission are both everyday things, so together they cost less than their sum.
  return omissions < Infinity ? { listed, evidence, doubt: Math.hypot(gaps * doubts.spelling, omissions) } : undefined
}

function omissionDoubt(given: ParsedName, givenFound: number, listed: IndexedName, listedFound: number): number {
  const givenLeft = given.core & ~givenFound
  const listedLeft = listed.core & ~listedFound
  // Either name may lack words. When each has one that the other lacks, it is a relative or a sister firm.
  if (givenLeft !== 0 && listedLeft !== 0) return Infinity

  const shared = Math.max(countWords(given.core & givenFound), countWords(listed.core & listedFound))
  const missing = countWords(givenLeft) + countWords(listedLeft)
  if (missing === 0) {
    const minor = [...given.words.filter(isNotIn(givenFound)), ...listed.words.filter(isNotIn(listedFound))]
    if (minor.length === 0) return 0
    return shared < 2 && minor.some((word) => word.role !== 'form') ? doubts.minorWordBesideLoneWord : doubts.minorWord
  }
  if (shared < 2) {
    const hasTitle = given.words.some((word) => word.role === 'title')
    const surname = listed.surname || (listed.words.at(-1)?.words ?? 0)
    return hasTitle && givenLeft === 0 && surname & listedFound ? doubts.titleForFirstName : Infinity
  }

  const doubt = (doubts.missingWord * Math.cbrt(missing)) / shared
  if (shared > 2) return doubt
  if (listed.surname !== 0 && (listed.surname & listedFound) === 0) return Infinity
  return listed.firstName & listedLeft ? doubt + doubts.missingFirstName : doubt
}

function isNotIn(words: number): (span: Span) => boolean {
  return (span) => (span.words & words) === 0
}

function linkEvidence(link: Link, given: ParsedName, listed: ParsedName, rarity: Rarity): number {
  const isCore = (link.given.words & given.core) !== 0 || (link.listed.words & listed.core) !== 0
  if (link.isAbbreviation || !isCore) return minorEvidence
  // An unlisted word that is two listed ones run together says as much as they do.
  const parts = listed.words.filter((word) => word.words & link.listed.words & listed.core)
  if (parts.length > 1 && rarity(link.given.sound) === 1) {
    return (1 - link.gap) * parts.reduce((sum, word) => sum + evidenceOf(word.sound, rarity), 0)
  }
  // A rare spelling of a common word is still the common word.
  return (1 - link.gap) * Math.min(evidenceOf(link.given.sound, rarity), evidenceOf(link.listed.sound, rarity))
}

function wholeEvidence({ words, core }: ParsedName, rarity: Rarity): number {
  // A nickname may be nothing but a title, which then has to stand as a name.
  return words.reduce((sum, word) => sum + (core === 0 || word.words & core ? rarity(word.sound) : minorEvidence), 0)
}
