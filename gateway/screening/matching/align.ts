import { distance } from 'fastest-levenshtein'
import type { ParsedName, Term, Word } from './parse-name.ts'
import { shortens } from './short-forms.ts'
import { soundGap } from './sound-gap.ts'

/** Words of the two names that stand for each other. */
export interface Link {
  given: Term
  listed: Term
  /** 0 for the same spelling, and more the less alike they are. */
  gap: number
  /** Where one word stands for the other, the length of the short one. Otherwise 0. */
  shortLength: number
}

// Just over 0, so that words which agree letter for letter are paired first.
export const respellingGap = 0.01
const abbreviationGap = 0.17
// Firms' names are shortened as a matter of course.
const shortFormGap = 0.04
const joinedGapMax = 0.1

/** Pairs off the words of two names in any order, closest first, using each word once. */
export function align(given: ParsedName, listed: ParsedName & { isFirm: boolean }): Link[] {
  const links: Link[] = []
  for (const a of given.words) {
    for (const b of listed.words) linkWords(a, b, listed.isFirm, links)
    for (const b of listed.joined) linkJoined(a, b, links)
  }
  for (const a of given.joined) for (const b of listed.words) linkJoined(a, b, links)

  let givenUsed = 0
  let listedUsed = 0
  return links.sort(closestFirst).filter((link) => {
    if (link.given.words & givenUsed || link.listed.words & listedUsed) return false
    givenUsed |= link.given.words
    listedUsed |= link.listed.words
    return true
  })
}

function linkWords(given: Word, listed: Word, isFirm: boolean, links: Link[]): void {
  const gap = wordGap(given, listed)
  if (gap < Infinity) links.push({ given, listed, gap, shortLength: 0 })
  if (gap <= shortFormGap || given.text[0] !== listed.text[0]) return
  const [short, long] = given.text.length < listed.text.length ? [given, listed] : [listed, given]
  const shortLength = short.text.length
  if (
    isFirm &&
    mayBeShortForm(short, short === listed) &&
    long.role !== 'particle' &&
    shortens(short.text, long.text)
  ) {
    // Of two words that it could stand for, take the one that the name cannot do without.
    links.push({ given, listed, gap: shortFormGap + (long.role === 'core' ? 0 : respellingGap), shortLength })
  } else if (gap === Infinity && abbreviates(short, long)) {
    links.push({ given, listed, gap: abbreviationGap, shortLength })
  }
}

/** A list gives names in full, so a short word there is an acronym or a name, unless it is a run of consonants. */
function mayBeShortForm({ text, role }: Word, isListed: boolean): boolean {
  return (role === 'core' || role === 'title') && (!isListed || /^.[^aeiouy]{3,}$/.test(text))
}

function linkJoined(given: Term, listed: Term, links: Link[]): void {
  if (given.sound[0] !== listed.sound[0]) return
  const gap = soundGap(given.sound, listed.sound)
  if (gap <= joinedGapMax) links.push({ given, listed, gap: gap + respellingGap, shortLength: 0 })
}

function wordGap(a: Word, b: Word): number {
  if (a.sound === b.sound) return a.text === b.text ? 0 : respellingGap
  // A particle is too short and too common to be taken for a misspelt name.
  if (a.role === 'particle' || b.role === 'particle') return Infinity
  const gap = soundGap(a.sound, b.sound)
  return gap < Infinity ? gap : typingGap(a.text, b.text)
}

/** Up to two slips of the finger after the first letter, which may well change how a word sounds. */
function typingGap(a: string, b: string): number {
  if (a[0] !== b[0] || a < 'a' || Math.min(a.length, b.length) < 4 || Math.abs(a.length - b.length) > 2) return Infinity
  const typos = distance(a, b)
  return typos <= 2 ? typos / Math.max(a.length, b.length) : Infinity
}

/** An initial, or the first three letters or more of a much longer word. Numbers have no short forms. */
function abbreviates(short: Word, long: Word): boolean {
  const { length } = short.text
  const isShortEnough = length === 1 || (length >= 3 && long.text.length >= length + 3)
  return (
    isShortEnough &&
    long.role === 'core' &&
    short.role !== 'form' &&
    long.text >= 'a' &&
    long.text.startsWith(short.text)
  )
}

function closestFirst(a: Link, b: Link): number {
  return a.gap - b.gap
}
