import type { ParsedName, Span, Word } from './parse-name.ts'
import type { Rarity } from './rarity.ts'
import { soundGap } from './sound.ts'

/** Words of the two names that stand for each other, as bits. */
export interface Link {
  given: number
  listed: number
  /** 0 for the same sound, and more the less alike they are. */
  gap: number
  evidence: number
  isAbbreviation: boolean
}

const abbreviationGap = 0.17
const joinedGapMax = 0.1
const minorEvidence = 0.1

/** Pairs off the words of two names in any order, closest first, using each word once. */
export function align(given: ParsedName, listed: ParsedName, rarity: Rarity): Link[] {
  const links: Link[] = []
  const link = (a: Span, b: Span, gap: number): void => {
    const isCore = (a.words & given.core) !== 0 || (b.words & listed.core) !== 0
    const weight = isCore ? Math.min(rarity(a.sound), rarity(b.sound)) : minorEvidence
    links.push({ given: a.words, listed: b.words, gap, evidence: weight * (1 - gap), isAbbreviation: false })
  }
  const linkJoined = (a: Span, b: Span): void => {
    if (a.sound[0] !== b.sound[0]) return
    const gap = soundGap(a.sound, b.sound)
    // A little over the gap, so that words which agree one by one are paired that way.
    if (gap <= joinedGapMax) link(a, b, gap + 0.01)
  }

  for (const a of given.words) {
    for (const b of listed.words) {
      const gap = wordGap(a, b)
      if (gap < Infinity) link(a, b, gap)
      else if (abbreviates(a, b) || abbreviates(b, a)) {
        links.push({
          given: a.words,
          listed: b.words,
          gap: abbreviationGap,
          evidence: minorEvidence,
          isAbbreviation: true,
        })
      }
    }
    for (const b of listed.joined) linkJoined(a, b)
  }
  for (const a of given.joined) for (const b of listed.words) linkJoined(a, b)
  return withoutOverlaps(links)
}

function wordGap(a: Word, b: Word): number {
  if (a.sound === b.sound) return a.text === b.text ? 0 : 0.01
  // A particle is too short and too common to be taken for a misspelt name.
  if (a.role === 'particle' || b.role === 'particle') return Infinity
  return soundGap(a.sound, b.sound)
}

function abbreviates(short: Word, long: Word): boolean {
  if (long.role !== 'core' || short.role === 'form' || long.text < 'a') return false
  if (short.text.length === 1) return long.text.startsWith(short.text)
  return short.text.length >= 3 && long.text.length >= short.text.length + 3 && long.text.startsWith(short.text)
}

function withoutOverlaps(links: Link[]): Link[] {
  let given = 0
  let listed = 0
  return links
    .sort((a, b) => a.gap - b.gap)
    .filter((link) => {
      if (link.given & given || link.listed & listed) return false
      given |= link.given
      listed |= link.listed
      return true
    })
}
