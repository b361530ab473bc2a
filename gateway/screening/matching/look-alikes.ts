// Each letter in the first string looks like the one at the same place in the second.
const latinByLookAlike = letterMap(
  ['АВЕЅІЈКМНОРСТХУҮԚԜӀ', 'ABESIJKMHOPCTXYYQWI'],
  ['аеѕіјкорсхуүԛԝһԁӏѵгпмтнвь', 'aesijkopcxyyqwhdlvrnmthbb'],
  ['ΑΒΕΖΗΙΚΜΝΟΡΤΥΧ', 'ABEZHIKMNOPTYX'],
  ['αεικνορςυχγηωϳ', 'aeikvopcuxynwj'],
  ['օսոհցզՕՍՏԼ', 'ounhgqOUSL'],
)
const cyrillicByLatin = letterMap(['ABEIKMHOPCTXYaeikopcxy', 'АВЕІКМНОРСТХУаеікорсху'])

const latin = /\p{sc=Latin}/u
const notLatin = /(?!\p{sc=Latin})\p{L}/u
const cyrillic = /\p{sc=Cyrillic}/u
const mixedWord = /\p{sc=Latin}\p{M}*(?!\p{sc=Latin})\p{L}|(?!\p{sc=Latin})\p{L}\p{M}*\p{sc=Latin}/u

/** What else a name may be if some letters were chosen for their looks: the Cyrillic `Р` sounds like R but shows as P. */
export function undisguised(text: string): string[] {
  if (!notLatin.test(text)) return []
  const asLatin = swapLetters(text, latinByLookAlike)
  if (!latin.test(text)) return notLatin.test(asLatin) ? [] : [asLatin]
  return cyrillic.test(text) ? [asLatin, swapLetters(text, cyrillicByLatin)] : [asLatin]
}

/** Whether a word mixes scripts in a way that the known look-alikes do not explain. */
export function hasUnknownDisguise(text: string): boolean {
  return mixedWord.test(text) && undisguised(text).every((reading) => mixedWord.test(reading))
}

function swapLetters(text: string, lookAlikes: ReadonlyMap<string, string>): string {
  let swapped = ''
  for (const letter of text) swapped += lookAlikes.get(letter) ?? letter
  return swapped
}

function letterMap(...rows: [from: string, to: string][]): Map<string, string> {
  return new Map(rows.flatMap(([from, to]) => [...from].map((letter, at) => [letter, to.charAt(at)])))
}
