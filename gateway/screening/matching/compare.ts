import { align, type Link, respellingGap } from './align.ts'
import type { IndexedName } from './listed-name.ts'
import { countWords, type GivenName, type ParsedName, type Term, type Word } from './parse-name.ts'
import { evidenceOf, type Rarity } from './rarity.ts'
import { type Comparison, doubts } from './score.ts'
import { areTwoNames } from './sound.ts'

const minorEvidence = 0.1
/** What each letter of a firm's shortened word is worth. */
const evidencePerLetter = 0.12
const rareWordEvidence = 0.9

/** For a name with the very letters of a listed one. */
export function compareSame(listed: IndexedName, rarity: Rarity): Comparison {
  return { listed, evidence: wholeEvidence(listed, rarity), doubt: 0, rarest: rarestIn(listed, rarity) }
}

/** For a name one typo from a listed one. If that makes it a common name, it was probably no typo. */
export function compareMistyped(given: ParsedName, listed: IndexedName, rarity: Rarity): Comparison {
  // A name that is only a legal form or a title is one letter from many acronyms, so it is no evidence.
  const evidence = given.core === 0 ? 0 : Math.min(wholeEvidence(given, rarity), wholeEvidence(listed, rarity))
  return {
    listed,
    evidence,
    doubt: Math.max(doubts.typo, doubts.spelling / (listed.spellings[0]?.length ?? 1)),
    rarest: Math.max(...given.words.map((word) => rarity(word.sound))),
  }
}

/** For a name with the very letters that a longer listed one begins with. Its last word may be any part of one. */
export function compareCut(given: ParsedName, listed: IndexedName, rarity: Rarity): Comparison {
  const lastLength = given.words.at(-1)?.text.length ?? 0
  const evidence = wholeEvidence({ ...given, words: given.words.slice(0, -1) }, rarity) + lastLength * evidencePerLetter
  return { listed, evidence, doubt: doubts.cutOff, rarest: rarestIn(listed, rarity) }
}

/** Compares two names word by word. Gives no comparison if they cannot be the same party's. */
export function compareWords(given: GivenName, listed: IndexedName, rarity: Rarity): Comparison[] {
  let evidence = 0
  let rarest = 0
  let misspelling = 0
  let soundsAlike = true
  let givenFound = 0
  let listedFound = 0
  for (const link of align(given, listed)) {
    const worth = linkEvidence(link, given, listed, rarity)
    evidence += worth
    rarest = Math.max(rarest, worth / (1 - link.gap))
    misspelling += Math.max(
      link.gap * doubts.spelling,
      !listed.isFirm && isOtherName(link, rarity) ? doubts.otherName : 0,
    )
    soundsAlike &&= link.gap <= respellingGap
    givenFound |= link.given.words
    listedFound |= link.listed.words
  }
  const omissions = Math.min(
    omissionDoubt(given, givenFound, listed, listedFound),
    listed.isFirm ? formDoubt(given, givenFound, listed, listedFound) : Infinity,
  )
  if (omissions === Infinity) return []
  const usual = listed.firstName | firstOf(listed.surname)
  const isUsualForm = usual !== 0 && !(usual & ~listedFound) && !(given.core & ~givenFound) && soundsAlike
  // A respelling and an omission are both everyday things, so together they cost less than their sum.
  return [{ listed, evidence, doubt: Math.hypot(misspelling, omissions), rarest, isUsualForm }]
}

/**
 * Whether two words are more likely two names than two spellings of one. A word that several entries have is known to
 * be a name.
 */
function isOtherName({ given, listed, gap, shortLength }: Link, rarity: Rarity): boolean {
  if (gap <= respellingGap || shortLength > 0) return false
  return areTwoNames(given.sound, listed.sound, Math.max(rarity(given.sound), rarity(listed.sound)) < 1)
}

const firstOf = (words: number): number => words & -words
const lastOf = (words: number): number => (words === 0 ? 0 : 1 << (31 - Math.clz32(words)))

/** A firm's name with the place of its branch added: `Rosbank Moscow branch`, or `Rosbank branch in Moscow`. */
function branchDoubt(given: GivenName, givenLeft: number): number {
  const from = Math.log2(firstOf(givenLeft))
  const between = given.words.slice(from, Math.log2(lastOf(givenLeft)) + 1)
  const isPlace =
    (givenLeft & given.branch) !== 0 && between.every((word) => word.words & givenLeft || word.role === 'particle')
  // A second word may be the rest of the place, but is as likely the rest of another firm's name.
  return isPlace ? doubts.branch + doubts.longerPlace * Math.max(countWords(givenLeft) - 2, 0) : Infinity
}

/** What bank forms do to a firm's name: they add the place of its branch, and cut off its end. */
function formDoubt(given: GivenName, givenFound: number, listed: IndexedName, listedFound: number): number {
  const givenLeft = given.core & ~givenFound
  const listedLeft = listed.core & ~listedFound
  if (given.branch && givenLeft !== 0 && listedLeft === 0) return branchDoubt(given, givenLeft)
  const last = given.words.at(-1) as Word
  const isCut = given.mayBeCut && ((last.words & givenFound) !== 0 || last.text.length <= 2)
  const lacksOnlyItsEnd = givenLeft === 0 && firstOf(listedLeft) > lastOf(listedFound & listed.core)
  return isCut && lacksOnlyItsEnd && countWords(given.core) > 1 ? doubts.cutOff : Infinity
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
  const lacksSurname = listed.surname !== 0 && (listed.surname & listedFound) === 0
  if (shared > 2) return lacksSurname ? doubt + doubts.missingSurname : doubt
  if (lacksSurname) return Infinity
  if (!listed.isFirm && givenLeft & firstOf(given.core)) return doubt + doubts.otherFirstName
  if (listed.firstName & listedLeft) return doubt + doubts.missingFirstName
  return firstOf(listed.surname) & listedLeft ? doubt + doubts.missingFirstSurname : doubt
}

function isNotIn(words: number): (term: Term) => boolean {
  return (term) => (term.words & words) === 0
}

function linkEvidence(link: Link, given: ParsedName, listed: IndexedName, rarity: Rarity): number {
  const isCore = (link.given.words & given.core) !== 0 || (link.listed.words & listed.core) !== 0
  if (!isCore || link.shortLength === 1 || (link.shortLength > 0 && !listed.isFirm)) return minorEvidence
  if (link.shortLength > 0) {
    const worth = evidenceOf(link.listed.sound, rarity)
    // The mere beginning of a rare word may be a name of its own, as Lind is beside Lindemann.
    const mayBeName = worth > rareWordEvidence && link.listed.sound.startsWith(link.given.sound)
    return mayBeName ? minorEvidence : Math.min(worth, link.shortLength * evidencePerLetter)
  }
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

function rarestIn({ words }: ParsedName, rarity: Rarity): number {
  return Math.max(...words.map((word) => evidenceOf(word.sound, rarity)))
}
