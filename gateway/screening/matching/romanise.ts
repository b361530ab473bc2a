import anyAscii from 'any-ascii'

/** A language's own way of writing some letters in Latin, and the letters that give the language away. */
interface Convention {
  sign: RegExp
  rules: [letters: RegExp, latin: string][]
}

const conventions: Convention[] = [
  // Ukrainian and Belarusian.
  { sign: /[іїєґў]/, rules: [[/г/g, 'h']] },
  // Serbian and Macedonian, whose Latin spellings reach a list without their accents.
  {
    sign: /[ђјљњћџѓќ]/,
    rules: [
      [/[цчћ]/g, 'c'],
      [/ш/g, 's'],
      [/ж/g, 'z'],
    ],
  },
  // Greek, where pairs of letters make one sound.
  {
    sign: /\p{sc=Greek}/u,
    rules: [
      [/[οό][υύ]/g, 'ou'],
      [/(?<=[αεη])[υύ]/g, 'v'],
      [/γγ/g, 'ng'],
      [/(?<!\p{L})μπ/gu, 'b'],
      [/(?<!\p{L})ντ/gu, 'd'],
      [/(?<!\p{L})γκ/gu, 'g'],
    ],
  },
]

/** The text in lower-case ASCII: letter by letter, and again by the convention of each language that it may be in. */
export function romanise(text: string): string[] {
  const lower = text.toLowerCase()
  const conventional = conventions
    .filter(({ sign }) => sign.test(lower))
    .map(({ rules }) => rules.reduce((written, [letters, latin]) => written.replace(letters, latin), lower))
  return [lower, ...conventional].map((written) => anyAscii(written).toLowerCase())
}
