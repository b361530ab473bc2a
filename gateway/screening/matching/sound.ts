// Each sound gets one letter. `x` is free for the sound of sh and ch, because a written x becomes ks.
const spellingsBySound = {
  x: ['shch', 'tsch', 'sch', 'tch', 'sh', 'ch', 'cz'],
  j: ['dzh', 'dj', 'zh'],
  k: ['ck', 'c', 'q'],
  kr: ['chr'],
  ks: ['x'],
  s: ['sz'],
  se: ['ce'],
  si: ['ci', 'cy'],
  ts: ['tz'],
  d: ['dh'],
  f: ['ph'],
  g: ['gh'],
  h: ['kh'],
  t: ['th'],
  v: ['w'],
  i: ['ee', 'y'],
  u: ['oo', 'ou'],
}

const soundBySpelling = new Map(
  Object.entries(spellingsBySound).flatMap(([sound, spellings]) => spellings.map((letters) => [letters, sound])),
)
const longestFirst = [...soundBySpelling.keys()].sort((a, b) => b.length - a.length)
const anySpelling = new RegExp(longestFirst.join('|'), 'g')
const respell = (letters: string): string => soundBySpelling.get(letters) ?? letters

/** One spelling for the ways in which English, French and German write the same sounds. Numbers are left alone. */
export function soundOf(word: string): string {
  if (word.length === 1 || /\d/.test(word)) return word
  const respelled = word.replace(anySpelling, respell)
  let sound = ''
  for (let at = 0, previous = ''; at < respelled.length; at++) {
    // With no vowel after it, j is the German and Slavic way to write y.
    const letter = respelled[at] === 'j' && !isVowel(respelled[at + 1]) ? 'i' : respelled.charAt(at)
    if (letter !== previous) sound += letter
    previous = letter
  }
  return sound
}

const kindByLetter: Record<string, string> = {
  p: 'b',
  t: 'd',
  v: 'f',
  g: 'k',
  x: 's',
  z: 's',
  h: '',
  e: 'i',
  j: 'i',
  o: 'u',
}

/** What all the spellings of a name keep: its kinds of consonant, and the vowel that it ends in. */
const frameOf = (sound: string): string =>
  sound
    .replace(/(?<=[aeiou])h$/, '')
    .replace(/[aeiouj]+(?=.)/g, '')
    .replace(/./g, (letter) => kindByLetter[letter] ?? letter)

/** Lucia and Lucio are two names. So are Amin and Amina, or Adan and Adnan, once both are known to be names. */
export function areTwoNames(a: string, b: string, areBothKnown: boolean): boolean {
  const endings = a.slice(-1) + b.slice(-1)
  return endings === 'ao' || endings === 'oa' || (areBothKnown && frameOf(a) !== frameOf(b))
}

function isVowel(letter: string | undefined): boolean {
  return letter !== undefined && 'aeiou'.includes(letter)
}
