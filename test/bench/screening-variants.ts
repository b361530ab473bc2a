/** A whole number from 0 up to, but not including, the bound. */
export type Random = (bound: number) => number

export function seededRandom(seed: number): Random {
  let state = seed
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    return Math.floor((state / 2 ** 32) * bound)
  }
}

/** `SURNAME, Given` as a sender would write it. */
export function spoken(name: string): string {
  const [surname, ...given] = name.split(', ')
  return [...given, surname].join(' ')
}

/** One letter or digit changed, lost, added or swapped with the next, anywhere in the name. */
export function withTypo(name: string, random: Random): string {
  const places = [...name.matchAll(/[a-z0-9]/gi)].map((found) => found.index)
  const at = places[random(places.length)] ?? 0
  const letter = String.fromCharCode(97 + random(26))
  const [before, here, after] = [name.slice(0, at), name.charAt(at), name.slice(at + 1)]
  const typos = [letter + after, after, letter + here + after, after.charAt(0) + here + after.slice(1)]
  const changed = before + typos[random(typos.length)]
  return changed.toLowerCase() === name.toLowerCase() ? withTypo(name, random) : changed
}

export function reordered(name: string, random: Random): string {
  const words = wordsOf(name)
  const left = [...words]
  const shuffled = words.flatMap(() => left.splice(random(left.length), 1))
  return (shuffled.join() === words.join() ? words.reverse() : shuffled).join(' ')
}

export function withoutMiddlePart(name: string, random: Random): string {
  const words = wordsOf(name)
  return words.toSpliced(1 + random(words.length - 2), 1).join(' ')
}

export function wordsOf(name: string): string[] {
  return name.split(/[\s,]+/).filter(Boolean)
}

/** Distinct names of two or three parts, each part from a different one of the sources. */
export function recombined(sources: string[], count: number, random: Random): string[] {
  const parts = sources.map(wordsOf)
  const pick = (at: number): string => parts[random(parts.length)]?.at(at) ?? ''
  const names = new Set<string>()
  while (names.size < count) names.add([pick(0), ...(random(2) ? [pick(0)] : []), pick(-1)].join(' '))
  return [...names]
}
