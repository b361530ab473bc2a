// `x` stands for the sound of sh and ch, which leaves one letter for each sound.
const spellings: Record<string, string> = {
  shch: 'x',
  tsch: 'x',
  sch: 'x',
  tch: 'x',
  sh: 'x',
  ch: 'x',
  cz: 'x',
  sz: 's',
  chr: 'kr',
  dzh: 'j',
  dj: 'j',
  zh: 'j',
  kh: 'h',
  gh: 'g',
  ph: 'f',
  th: 't',
  dh: 'd',
  ck: 'k',
  q: 'k',
  x: 'ks',
  w: 'v',
  tz: 'ts',
  ce: 'se',
  ci: 'si',
  cy: 'si',
  c: 'k',
  ou: 'u',
  oo: 'u',
  ee: 'i',
  y: 'i',
}
const spelling = new RegExp(
  Object.keys(spellings)
    .sort((a, b) => b.length - a.length)
    .join('|'),
  'g',
)

/** One spelling for the ways in which English, French and German write the same sounds. Numbers are left alone. */
export function soundOf(word: string): string {
  if (word.length === 1 || /\d/.test(word)) return word
  return word
    .replace(spelling, (letters) => spellings[letters] ?? letters)
    .replace(/j(?![aeiou])/g, 'i')
    .replace(/([a-z])\1+/g, '$1')
}

const vowels = 'aeiou'
const keptApart = 1
const swapCosts = new Float32Array(128 * 128).fill(keptApart)
const gapCosts = new Float32Array(128).fill(keptApart)

function setSwapCost(groups: string, cost: number): void {
  for (const group of groups.split(' ')) {
    for (const a of Buffer.from(group)) for (const b of Buffer.from(group)) swapCosts[a * 128 + b] = cost
  }
}
setSwapCost('gk gh kh kx hx sx sz jz jg ji jh jx dt bp bv fv fp uv', 0.6)
setSwapCost(vowels, 0.5)
setSwapCost('ae ei ou', 0.35)
for (const letter of Buffer.from(`${vowels}h`)) gapCosts[letter] = 0.5

const wordLengthMax = 40
const stride = wordLengthMax + 1
const table = new Float32Array(stride * stride)

/**
 * The edit distance between two sounds, where what transliteration changes (a vowel, an h, a consonant for its
 * neighbour) costs less than a whole edit. Infinity once it is known to exceed `limit`.
 */
export function soundDistance(a: string, b: string, limit: number): number {
  if (a === b) return 0
  if (Math.abs(a.length - b.length) > 2 * limit || Math.max(a.length, b.length) > wordLengthMax) return Infinity
  for (let j = 1; j <= b.length; j++) table[j] = cell(j - 1) + gap(b.charCodeAt(j - 1))
  for (let i = 1; i <= a.length; i++) {
    const x = a.charCodeAt(i - 1)
    let least = cell((i - 1) * stride) + gap(x)
    table[i * stride] = least
    for (let j = 1, at = i * stride + 1; j <= b.length; j++, at++) {
      const y = b.charCodeAt(j - 1)
      let cost = cell(at - stride - 1) + (x === y ? 0 : (swapCosts[x * 128 + y] ?? keptApart))
      cost = Math.min(cost, cell(at - stride) + gap(x), cell(at - 1) + gap(y))
      const isTransposed = i > 1 && j > 1 && x === b.charCodeAt(j - 2) && y === a.charCodeAt(i - 2)
      if (isTransposed) cost = Math.min(cost, cell(at - 2 * stride - 2) + keptApart)
      table[at] = cost
      least = Math.min(least, cost)
    }
    if (least > limit) return Infinity
  }
  const distance = cell(a.length * stride + b.length)
  return distance > limit ? Infinity : distance
}

const cell = (at: number): number => table[at] ?? 0
const gap = (letter: number): number => gapCosts[letter] ?? keptApart

/** How unlike two sounds are, as a share of their length, or Infinity if they are different words. */
export function soundGap(a: string, b: string): number {
  const length = Math.max(a.length, b.length)
  const limit = length <= 2 ? 0 : length === 3 ? 0.5 : length <= 5 ? 1 : length <= 8 ? 1.25 : 1.75
  return soundDistance(a, b, limit) / length
}
