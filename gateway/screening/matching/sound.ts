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

function isVowel(letter: string | undefined): boolean {
  return letter !== undefined && 'aeiou'.includes(letter)
}
