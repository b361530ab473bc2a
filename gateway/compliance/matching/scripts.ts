import anyAscii from 'any-ascii'

const plainAscii = /^[ -~]*$/
const invisible = /\p{Default_Ignorable_Code_Point}/gu
const apostrophes = /['`´‘’ʹʺʻʼʽʾʿ′]/g
const directionOverride = /[\u202d\u202e]/
const unreliableLetter =
  /(?![\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Armenian}\p{sc=Georgian}\p{sc=Common}])\p{L}|[\p{Co}\p{Cs}\ufffd]/u

const cyrillicTwins = 'АВЕЅІЈКМНОРСТХУԚԜӀаеѕіјкорсхуԛԝһԁӏ'
const cyrillicLooks = 'ABESIJKMHOPCTXYQWIaesijkopcxyqwhdl'
const otherTwins = 'ΑΒΕΖΗΙΚΜΝΟΡΤΥΧαικνορυχγηωϳօսոհցզՕՍՏԼгпмтнвь'
const otherLooks = 'ABEZHIKMNOPTYXaikvopuxynwjounhgqOUSLrnmthbb'
const latinByTwin = letterMap(cyrillicTwins + otherTwins, cyrillicLooks + otherLooks)
const cyrillicByLatin = letterMap('ABEKMHOPCTXYaekopcxy', 'АВЕКМНОРСТХУаекорсху')

/** Whether every letter is in a script whose transliteration comes close to the spelling on a list. */
export function isInReliableScript(name: string): boolean {
  // An override shows letters in the opposite order to the one in which they are compared.
  return plainAscii.test(name) || !(directionOverride.test(name) || unreliableLetter.test(visible(name)))
}

/**
 * The ways to read a name in lower-case ASCII. There is more than one when it may hold look-alike letters:
 * the Cyrillic `Р` sounds like R and looks like P.
 */
export function readings(name: string): string[] {
  if (plainAscii.test(name)) return [name.replace(apostrophes, '').toLowerCase()]
  const text = visible(name)
  const found = [text]
  const byLook = swapLetters(text, latinByTwin)
  const hasLatin = /[a-z]/i.test(text)
  if (byLook !== text && (hasLatin || plainAscii.test(byLook))) found.push(byLook)
  if (hasLatin && /\p{sc=Cyrillic}/u.test(text)) found.push(swapLetters(text, cyrillicByLatin))
  return [...new Set(found.map(transliterate))]
}

function visible(name: string): string {
  return name.replace(apostrophes, '').normalize('NFKC').replace(invisible, '')
}

function transliterate(text: string): string {
  const spaced = text
    // Boxed and circled letters are symbols too, but any other symbol would be spelled out as a word.
    .replace(/\p{So}/gu, (symbol) => (anyAscii(symbol).length === 1 ? symbol : ' '))
    .replace(/[\p{sc=Han}\p{sc=Hangul}]/gu, ' $& ')
  return anyAscii(spaced).replace(apostrophes, '').toLowerCase()
}

function swapLetters(text: string, twins: ReadonlyMap<string, string>): string {
  let swapped = ''
  for (const letter of text) swapped += twins.get(letter) ?? letter
  return swapped
}

function letterMap(from: string, to: string): Map<string, string> {
  return new Map([...from].map((letter, at) => [letter, to.charAt(at)]))
}
